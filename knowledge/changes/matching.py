"""Which stored document each draft of a file continues, if any. Where that is unclear, it raises a Question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from knowledge.changes import editions
from knowledge.changes.origins import Origin, Place, file_of, row_of
from knowledge.changes.questions import Choices, Question
from knowledge.errors import NotFound, Refused
from knowledge.models import Document, Revision
from knowledge.models.documents import State
from knowledge.parsing.drafts import Draft

ALIKE = 0.6  # The overlap from which two texts are largely the same.
NEARLY_EQUAL = 0.8  # Needed where the titles differ in a date: April's minutes are also much like May's.


@dataclass
class Match:
    """A draft, the place that its file puts it in, and the document that it turns out to be."""

    draft: Draft
    place: Place
    origin: Origin
    document: Document | None = None


@dataclass
class Matcher:
    """Finds the documents of one file."""

    existing: QuerySet[Document]  # In any folder, with the new ones of this change set.
    editable: QuerySet[Document]  # Those of them that the file may revise.
    file_place: Place
    name: str
    choices: Choices
    claimed: dict[str, str]  # The IDs that earlier files of this batch gave, with those files' paths.
    warnings: list[str] = field(default_factory=list)

    def find_documents(self, matches: list[Match]) -> list[Document]:
        """Give each match a document, stored or new. Returns those to withdraw, as the file no longer has them."""
        if key := self.choices.get("revises"):
            if len(matches) > 1:
                raise Refused(_("This file holds several documents, so it cannot be a new version of one."))
            matches[0].document = self.editable.filter(key=key).first()
            if not matches[0].document:
                raise NotFound
            return []
        here = str(Origin(self.file_place, self.name))
        earlier = list(self.editable.filter(origin__startswith=here).order_by("pk"))
        self._by_id([match for match in matches if match.draft.id])
        self._by_origin([match for match in matches if not match.draft.id], earlier)
        self._by_similarity([match for match in matches if not match.document], matches)
        kept = {match.document.pk for match in matches if match.document}
        self._make_documents([match for match in matches if not match.document], {match.draft.id for match in matches})
        return self._missing([each for each in earlier if row_of(each)], kept)

    def _missing(self, rows: list[Document], kept: set[int]) -> list[Document]:
        missing = [each for each in rows if each.pk not in kept and not each.withdrawn and each.key not in self.claimed]
        still_there, answer = sum(each.pk in kept for each in rows), self.choices.get("missing")
        if not missing or answer == "keep":
            return []
        if answer == "withdraw" or still_there >= len(missing):
            self.warnings.append(_("Withdrawn, because the file no longer has them: %s.") % listed(missing))
            return missing
        if still_there:
            raise Question(
                _("It lacks most of the rows that this file had: %s.") % listed(missing),
                {_("Withdraw them"): Choices(missing="withdraw"), _("Keep them"): Choices(missing="keep")},
            )
        self.warnings.append(
            _("It shares no row with the earlier file of this name. These stay: %s.") % listed(missing)
        )
        return []

    def _by_id(self, matches: list[Match]) -> None:
        ids = Counter(match.draft.id for match in matches)
        stored = {document.key: document for document in self.editable.filter(key__in=list(ids))}
        here, from_elsewhere = str(Origin(self.file_place, self.name)), []
        for match in matches:
            key = match.draft.id
            if ids[key] > 1:
                raise Refused(_("The ID “%s” is used twice in this file. Give each row its own.") % key)
            match.document = stored.get(key) or _new_document(key, match)
            if key in self.claimed and not match.draft.effective:
                raise Refused(
                    _("The ID “%(id)s” is also used in %(file)s. Give each document its own.")
                    % {"id": key, "file": self.claimed[key]}
                )
            if key in stored and not stored[key].origin.startswith(here):
                from_elsewhere.append(match)
        # Another file may revise a document by its ID, if it goes to the same place and is recognisably the same.
        texts = _texts(e.document for e in from_elsewhere if e.document and e.document.title != e.draft.title)
        unlike = []
        for match in from_elsewhere:
            document = stored[match.draft.id]
            if Place(document.folder_id) != match.place and not document.origin.startswith(f"{self.file_place}/"):
                raise Refused(
                    _("The ID “%s” belongs to a document in another folder. Import it there, or change the ID.")
                    % document.key
                )
            if document.pk in texts and editions.overlap(texts[document.pk], match.draft.text) < ALIKE:
                unlike.append(document)
        if 2 * len(unlike) >= len(from_elsewhere) > 0:
            raise Refused(
                _("The ID “%(id)s” belongs to a different document, “%(title)s”. Give each document its own.")
                % {"id": unlike[0].key, "title": unlike[0].title}
            )

    def _by_origin(self, matches: list[Match], earlier: list[Document]) -> None:
        """A file of the same name is the same document, unless neither its title nor its text agrees."""
        by_origin = defaultdict(list)
        for document in earlier:
            by_origin[document.origin].append(document)
        for match in matches:
            known = by_origin[str(match.origin)]
            if len(known) == 1 and known[0].title == match.draft.title and known[0].key not in self.claimed:
                match.document = known[0]
            elif known:
                match.document = self._best(match, known)

    def _best(self, match: Match, known: list[Document]) -> Document | None:
        draft, texts = match.draft, _texts(known, imported=True)
        titles = set(Revision.objects.filter(document__in=known, title=draft.title).values_list("document", flat=True))
        for document in sorted(known, key=lambda each: -editions.overlap(texts[each.pk], draft.text)):
            text = texts[document.pk]
            alike = document.pk in titles or editions.overlap(text, draft.text) >= ALIKE
            if text == draft.text or (alike and document.key not in self.claimed):
                return document
        if not match.origin.row and (others := [each for each in known if each.key not in self.claimed]):
            self._ask(others[-1])
        self.warnings.append(_("Another file of this name is already here, so this one is a separate document."))
        return None

    def _by_similarity(self, matches: list[Match], all_matches: list[Match]) -> None:
        """A renamed file is known by its title, name and text, so that its old and new editions never both answer."""
        taken, alone = {match.document.pk for match in all_matches if match.document}, len(all_matches) == 1
        by_title, by_name = defaultdict(list), defaultdict(list)
        for document in self._nearby(matches):
            # A file's document that has been moved since is still looked for where it was imported.
            from_here = document.origin.startswith(f"{self.file_place}/") and not row_of(document)
            place = self.file_place if from_here else Place(document.folder_id)
            if document.pk not in taken and (from_here or not document.draft_of_id):
                by_title[place, editions.words(document.title)].append(document)
                if from_here and alone:
                    by_name[editions.words(editions.stem(file_of(document)))].append(document)
        named = by_name[editions.words(editions.stem(self.name))][-20:]
        found = [(match, by_title[match.place, editions.words(match.draft.title)][-20:] + named) for match in matches]
        texts = _texts(document for _match, documents in found for document in documents)
        for match, documents in found:
            overlaps = {d: editions.overlap(texts[d.pk], match.draft.text) for d in documents if d.pk not in taken}
            verdicts = defaultdict(list)
            for each in sorted(overlaps, key=lambda document: -overlaps[document]):
                verdicts[self._verdict(match, each, overlaps[each], texts[each.pk] == match.draft.text)].append(each)
            if verdicts["same"]:
                match.document = verdicts["same"][0]
                taken.add(match.document.pk)
            elif alone and (like := verdicts["unclear"] or verdicts["like"]):
                if verdicts["unclear"]:
                    self._ask(like[0])
                self.warnings.append(
                    _("It is much like the document %s. If it replaces that one, withdraw the other.") % like[0].key
                )

    def _verdict(
        self, match: Match, document: Document, overlap: float, identical: bool
    ) -> Literal["same", "unclear", "like", "other"]:
        name, before = editions.stem(self.name), editions.stem(file_of(document))
        same_title = editions.same_title(document.title, match.draft.title)
        dated_title = not same_title and editions.words(document.title) == editions.words(match.draft.title)
        alike = overlap >= (NEARLY_EQUAL if dated_title else ALIKE)
        in_batch, same_name = document.key in self.claimed, editions.words(name) == editions.words(before)
        if same_title and identical:
            return "same"
        # 旅費_東京 and 旅費_大阪 are two offices' rules. So are unrelated names, if both come in one batch.
        apart = not same_name or self.name == file_of(document) if in_batch else editions.are_siblings(name, before)
        if apart or self.choices.get("new"):
            return "like" if alike or same_title else "other"
        monthly = any(map(editions.names_a_month, (name, match.draft.title)))
        if alike and (match.origin.row or not before or not editions.differ(name, before)):
            return "same"
        if same_title and same_name and not monthly and not match.origin.row:
            return "same"
        if in_batch or match.origin.row:
            return "other"
        return "unclear" if alike or same_title or (dated_title and same_name and not monthly) else "other"

    def _ask(self, document: Document) -> None:
        """東京.docx and 大阪.docx may be two editions or two offices' rules, and either guess can mislead people."""
        if not self.choices.get("new"):
            facts = {"title": document.title, "file": file_of(document) or document.key}
            raise Question(
                _("It may be a new version of “%(title)s” (%(file)s), or a different document.") % facts,
                {
                    _("It replaces “%s”") % document.title: Choices(revises=document.key),
                    _("It is a different document"): Choices(new=True),
                },
            )

    def _nearby(self, matches: list[Match]) -> Iterable[Document]:
        if not matches:
            return []
        place = Q(folder__any={match.place.folder for match in matches}) | Q(origin__startswith=f"{self.file_place}/")
        nearby = self.editable.filter(place, folder__search_only=False).order_by("pk")
        if len(matches) > 1:
            return nearby
        title = matches[0].draft.title  # Thousands of files must not each load the whole folder.
        titled = Q(title=title) | Q(*(("title__icontains", word) for word in editions.words(title)))
        named = Q(*(("origin__icontains", word) for word in editions.words(editions.stem(self.name))))
        return nearby.filter(titled | named)

    def _make_documents(self, matches: list[Match], stated: set[str]) -> None:
        stems = [editions.slug(e.draft.title if e.origin.row else editions.stem(self.name)) for e in matches]
        # IDs such as s12 and n3 are kept for the tree's handles.
        stems = [stem if re.fullmatch(r"(?![sn]\d+$).+", stem) else f"doc-{stem}".strip("-") for stem in stems]
        waiting, uses, taken = list(zip(matches, stems, strict=True)), Counter[str](), set(stated)
        while waiting:
            keys = []
            for _match, stem in waiting:
                uses[stem] += 1
                keys.append(stem if uses[stem] == 1 else f"{stem}-{uses[stem]}")
            taken.update(self.existing.filter(key__in=keys).values_list("key", flat=True))
            for (match, _stem), key in zip(waiting, keys, strict=True):
                if key not in taken:
                    match.document = _new_document(key, match)
                    taken.add(key)
            waiting = [(match, stem) for match, stem in waiting if not match.document]


def listed(documents: list[Document]) -> str:
    return ", ".join(document.key for document in documents[:10]) + (" …" if len(documents) > 10 else "")


def _new_document(key: str, match: Match) -> Document:
    return Document(key=key, folder_id=match.place.folder, origin=str(match.origin))


def _texts(documents: Iterable[Document], *, imported: bool = False) -> dict[int, str]:
    """The latest wording of each, or the latest that came from a file."""
    pks = {document.pk for document in documents}
    revisions = Revision.objects.filter(~Q(state=State.DRAFT) | Q(document__draft_of__isnull=False), document__any=pks)
    revisions = revisions.order_by("document", "-pk").distinct("document")
    if imported:
        revisions = revisions.filter(source__isnull=False)
    return defaultdict(str, revisions.values_list("document", "text") if pks else ())
