"""Which stored document each draft of a file continues, if any. Where that is unclear, it raises a Question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from knowledge.changes import editions
from knowledge.changes.likeness import ALIKE, Likeness, Verdict, Version
from knowledge.changes.missing_rows import to_withdraw
from knowledge.changes.origins import Origin, Place, file_of, row_of
from knowledge.changes.questions import Choices, Question
from knowledge.errors import NotFound, Refused
from knowledge.models import Document, Folder, Revision
from knowledge.models.documents import State
from knowledge.parsing.drafts import Draft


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
    top: Folder  # Of the import.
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
        earlier = self._earlier(rows=bool(matches[0].origin.row))
        self._by_id([match for match in matches if match.draft.id])
        self._by_origin([match for match in matches if not match.draft.id], earlier)
        if not (matches[0].document or matches[0].origin.row):
            self._by_former_file(matches[0])
        else:
            self._by_similarity([match for match in matches if not match.document], matches)
        found = {match.document.pk for match in matches if match.document}
        self._make_documents([match for match in matches if not match.document], {match.draft.id for match in matches})
        rows = [each for each in earlier if row_of(each) and not self._is_older_than(file_of(each))]
        missing = [
            each for each in rows if each.pk not in found and not each.withdrawn and each.key not in self.claimed
        ]
        return to_withdraw(missing, [each for each in rows if each.pk in found], self.choices, self.warnings)

    def _earlier(self, rows: bool) -> list[Document]:
        """What this file gave before. A list of rows continues its other editions too: faq_2026, then faq_2027."""
        names = {self.name[-255:]}
        if rows and not self.choices.get("new"):
            origins = self.editable.filter(origin__startswith=f"{self.file_place}/").values_list("origin", flat=True)
            names.update(filter(self._is_edition_of, {origin.split("/")[1] for origin in origins}))
        files = Q(*(("origin__startswith", str(Origin(self.file_place, name))) for name in names), _connector=Q.OR)
        return list(self.editable.filter(files).order_by("pk"))

    def _is_edition_of(self, file: str) -> bool:
        own, other = editions.stem(self.name), editions.stem(file)
        return file != self.name and editions.words(own) == editions.words(other) and not editions.names_a_month(own)

    def _is_older_than(self, file: str) -> bool:
        return file != self.name and editions.is_older(editions.stem(self.name), editions.stem(file))

    def _claimed_by(self, key: str) -> str:
        return PurePosixPath(self.claimed.get(key, "")).name

    def _has_namesake(self, document: Document) -> bool:
        """Whether another file of this very name gave it: a/rules.md and b/rules.md are two documents."""
        return self._claimed_by(document.key) == self.name

    def _by_id(self, matches: list[Match]) -> None:
        ids = Counter(match.draft.id for match in matches)
        stored = {document.key: document for document in self.editable.filter(key__in=list(ids))}
        here, from_elsewhere = str(Origin(self.file_place, self.name)), []
        for match in matches:
            key = match.draft.id
            if ids[key] > 1:
                raise Refused(_("The ID “%s” is used twice in this file. Give each row its own.") % key)
            match.document = stored.get(key) or _new_document(key, match)
            if key in self.claimed and not (match.draft.effective or self._is_edition_of(self._claimed_by(key))):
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
            by_origin[row_of(document)].append(document)
        for match in matches:
            known = by_origin[match.origin.row]
            if len(known) == 1 and known[0].title == match.draft.title and not self._has_namesake(known[0]):
                match.document = known[0]
            elif known:
                match.document = self._best(match, known)

    def _best(self, match: Match, known: list[Document]) -> Document | None:
        draft, texts = match.draft, _texts(known, imported=True)
        titles = set(Revision.objects.filter(document__in=known, title=draft.title).values_list("document", flat=True))
        for document in sorted(known, key=lambda each: -editions.overlap(texts[each.pk], draft.text)):
            text = texts[document.pk]
            alike = document.pk in titles or editions.overlap(text, draft.text) >= ALIKE
            if text == draft.text or (alike and not self._has_namesake(document)):
                return document
        if not match.origin.row and (others := [each for each in known if not self._has_namesake(each)]):
            self._ask(others[-1])
        self.warnings.append(_("Another file of this name is already here, so this one is a separate document."))
        return None

    def _by_former_file(self, match: Match) -> None:
        """A file of this name may have given a document that has since had another file, or is in another subfolder."""
        below = self.editable.filter(folder__in=Folder.objects.below([self.top.pk]), folder__search_only=False)
        former = Revision.objects.filter(source__name=self.name, document__in=below, title=match.draft.title)
        revisions = list(former.select_related("document__folder").order_by("-pk")[:20])
        here = [each for each in revisions if each.number and each.document.origin.startswith(f"{self.file_place}/")]
        match.document = next((each.document for each in here if each.text == match.draft.text), None)
        if not match.document:
            self._by_similarity([match], [match])
        alike = (each for each in revisions if editions.overlap(each.text, match.draft.text) >= ALIKE)
        if not match.document and (revision := next(alike, None)):
            document = revision.document
            # 規程集2026 and 規程集2027 hold editions. 東京 and 大阪 hold two offices' rules.
            folders = [*match.place.subfolders, *([document.folder.name] if document.folder != self.top else [])]
            if document.key not in self.claimed and (revision in here or any(map(editions.has_mark, folders))):
                self._ask(document)
            self._mention(document)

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
            new = Version(editions.stem(self.name), match.draft.title, match.draft.text)
            compared = {
                each: Likeness(new, Version(editions.stem(file_of(each)), each.title, texts[each.pk]))
                for each in documents
                if each.pk not in taken
            }
            verdicts = defaultdict(list)
            for each in sorted(compared, key=lambda document: -compared[document].overlap):
                verdicts[self._verdict(match, each, compared[each])].append(each)
            if verdicts["same"]:
                match.document = verdicts["same"][0]
                taken.add(match.document.pk)
            elif verdicts["unclear"]:
                self._ask(verdicts["unclear"][0])
            elif verdicts["like"] and alone:
                self._mention(verdicts["like"][0])

    def _verdict(self, match: Match, document: Document, likeness: Likeness) -> Verdict:
        if self.choices.get("new") or self._has_namesake(document):
            return likeness.when_told_apart()
        if document.key in self.claimed:
            return likeness.in_one_batch()
        return likeness.of_a_row() if match.origin.row else likeness.of_a_later_file()

    def _mention(self, document: Document) -> None:
        message = _("It is much like the document %s. If it replaces that one, withdraw the other.")
        self.warnings.append(message % document.key)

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
