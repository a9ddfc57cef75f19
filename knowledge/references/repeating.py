"""Finding the sections that still state an amount which an article has dropped, on the same subject."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from django.db.models import F, QuerySet

from knowledge.models import Revision, Section
from knowledge.models.references import Figure
from knowledge.references.extracting.figures import COMMON, Stated, figures, is_money, terms
from knowledge.references.meanings import Row


def repeated(
    changed: Iterable[tuple[Section, Section | None]], wordings: QuerySet[Revision]
) -> Iterator[tuple[Row, Section]]:
    """Each figure in these wordings that repeats one of an old section, with that section."""
    # Looked up by figure and word, so that the work does not grow with changes times candidates.
    whole: dict[tuple[str, str], dict[int, Section]] = defaultdict(dict)
    partial: dict[tuple[str, str], dict[int, Section]] = defaultdict(dict)
    for old, new in changed:
        for figure in _dropped(old, new):
            # A sum of money is seldom shared by chance, so the regulation's subject is enough. 3日 is everywhere.
            for word in figure.subject + (terms(old.revision.title) if is_money(figure.key) else []):
                _note(whole[figure.key, word], old)
                for part in _parts(word):
                    _note(partial[figure.key, part], old)
    rows = Figure.objects.filter(key__in={key for key, _word in whole}, section__revision__in=wordings)
    rows = rows.annotate(document=F("section__revision__document"), section_key=F("section__key"))
    for row in rows.values_list("document", "section_key", "key", "text", "subject", named=True) if whole else ():
        causes: dict[int, Section] = {}
        for word in row.subject.split():
            causes |= partial.get((row.key, word), {})
            for part in _parts(word):
                causes |= whole.get((row.key, part), {})
        yield from ((row, old) for old in causes.values() if old.key != row.section_key)


def _note(causes: dict[int, Section], old: Section) -> None:
    """One for each folder. A second cause there would say nothing new, but not everyone reads every folder."""
    causes.setdefault(old.revision.document.folder_id, old)


def _dropped(old: Section, new: Section | None) -> list[Stated]:
    before = list(figures(old.label, old.paragraphs, whole=old.label == old.revision.title))
    after = list(figures(new.label, new.paragraphs)) if new else []
    fewer = Counter(each.key for each in before) - Counter(each.key for each in after)
    kept = {each.sentence for each in after}
    return [each for each in before if each.key in fewer and each.sentence not in kept]


@lru_cache(maxsize=10_000)
def _parts(word: str) -> frozenset[str]:
    """A Japanese compound and the words that may be in it: an FAQ says 有給 for 年次有給休暇."""
    if word.isascii():
        return frozenset([word])
    return frozenset(word[start:end] for end in range(2, len(word) + 1) for start in range(end - 1)) - COMMON
