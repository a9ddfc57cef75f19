"""Which stored document each draft of a file continues, if any.

A document's `origin` is `<folder pk>/<file name>/<row>`: where the file was imported, and which of its rows it was.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from knowledge.changes import editions
from knowledge.errors import Refused
from knowledge.models import Document, Folder, Revision
from knowledge.parsing.drafts import Draft

ALIKE = 0.6  # The overlap from which two texts are largely the same.
NEARLY_EQUAL = 0.8  # Needed where the titles differ in a date: April's minutes are also much like May's.


@dataclass
class Match:
    """A draft, the folder that its file puts it in, and the document that it turns out to be."""

    draft: Draft
    folder: Folder
    origin: str
    document: Document | None = None


def origin(folder: Folder, file_name: str, draft: Draft | None = None) -> str:
    row = "\n".join([*draft.path, "" if draft.id else draft.title]) if draft else ""
    return f"{folder.pk}/{file_name[-255:]}/" + (sha256(row.encode()).hexdigest()[:16] if draft else "")


def file_of(document: Document) -> str:
    return document.origin.partition("/")[2].rpartition("/")[0]


def row_of(origin: str) -> str:
    """Empty where the document was a whole file."""
    return origin.rpartition("/")[2]


@dataclass
class Matcher:
    """Finds the documents of one file."""

    editable: QuerySet[Document]
    file_folder: Folder
    name: str
    claimed: dict[str, str]  # The IDs that earlier files of this batch gave, with those files' paths.
    warnings: list[str] = field(default_factory=list)

    def find_documents(self, matches: list[Match]) -> list[Document]:
        """Give each match a document, stored or new. Returns those that the file gave before and no longer does."""
        earlier = list(self.editable.filter(origin__startswith=origin(self.file_folder, self.name)).order_by("pk"))
        self._by_id([match for match in matches if match.draft.id])
        self._by_origin([match for match in matches if not match.draft.id], earlier)
        self._by_similarity([match for match in matches if not match.document], matches)
        kept = {match.document.pk for match in matches if match.document}
        self._make_documents([match for match in matches if not match.document], {match.draft.id for match in matches})
        dropped = [
            each for each in earlier if each.pk not in kept and not each.withdrawn and each.key not in self.claimed
        ]
        # Only if most rows are still there is it the same list, rather than another with the same file name.
        return dropped if len(dropped) < sum(each.pk in kept for each in earlier) else []

    def _by_id(self, matches: list[Match]) -> None:
        ids = Counter(match.draft.id for match in matches)
        stored = {document.key: document for document in self.editable.filter(key__in=list(ids))}
        here, from_elsewhere = origin(self.file_folder, self.name), []
        for match in matches:
            key = match.draft.id
            if ids[key] > 1:
                raise Refused(_("The ID “%s” is used twice in this file. Give each row its own.") % key)
            match.document = stored.get(key) or Document(key=key, folder=match.folder, origin=match.origin)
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
            if document.folder_id != match.folder.pk and not document.origin.startswith(f"{self.file_folder.pk}/"):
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
            known = by_origin[match.origin]
            if len(known) == 1 and known[0].title == match.draft.title and known[0].key not in self.claimed:
                match.document = known[0]
            elif known:
                match.document = self._best(match.draft, known)

    def _best(self, draft: Draft, known: list[Document]) -> Document | None:
        texts = _texts(known, imported=True)
        titles = set(Revision.objects.filter(document__in=known, title=draft.title).values_list("document", flat=True))
        for document in sorted(known, key=lambda each: -editions.overlap(texts[each.pk], draft.text)):
            text = texts[document.pk]
            alike = document.pk in titles or editions.overlap(text, draft.text) >= ALIKE
            if text == draft.text or (alike and document.key not in self.claimed):
                return document
        self.warnings.append(_("Another file of this name is already here, so this one is a separate document."))
        return None

    def _by_similarity(self, matches: list[Match], all_matches: list[Match]) -> None:
        """A renamed file is known by its title and text, so that its old and new editions never both answer."""
        taken = {match.document.pk for match in all_matches if match.document}
        by_title = defaultdict(list)
        for document in self._nearby(matches):
            # A file's document that has been moved since is still looked for where it was imported.
            folder = self.file_folder.pk if self._is_whole_file_from_here(document) else document.folder_id
            if document.pk not in taken:
                by_title[folder, editions.words(document.title)].append(document)
        found = [(match, by_title[match.folder.pk, editions.words(match.draft.title)][-20:]) for match in matches]
        texts = _texts(document for _match, documents in found for document in documents)
        for match, documents in found:
            overlaps = {each: editions.overlap(texts[each.pk], match.draft.text) for each in documents}
            needed = {each: ALIKE if each.title == match.draft.title else NEARLY_EQUAL for each in documents}
            alike = [each for each in documents if overlaps[each] >= needed[each] and each.pk not in taken]
            same = [each for each in alike if self._may_be_renamed(each)]
            if same:
                match.document = max(same, key=overlaps.__getitem__)
                taken.add(match.document.pk)
                if len(all_matches) == 1 and texts[match.document.pk] != match.draft.text:
                    self._refuse_if_ambiguous(match.document)
            elif alike and len(all_matches) == 1:
                self.warnings.append(
                    _("It is much like the document %s. If it replaces that one, withdraw the other.") % alike[0].key
                )

    def _refuse_if_ambiguous(self, document: Document) -> None:
        """東京.docx and 大阪.docx may be two editions or two offices' rules, and either guess can mislead people."""
        if (before := file_of(document)) and editions.differ(editions.stem(self.name), editions.stem(before)):
            raise Refused(
                _(
                    "It has the title and much of the text of %s. To replace that file, give it the same name; "
                    "to keep both, give it a title of its own."
                )
                % before
            )

    def _nearby(self, matches: list[Match]) -> Iterable[Document]:
        if not matches:
            return []
        place = Q(folder__any={match.folder.pk for match in matches}) | Q(origin__startswith=f"{self.file_folder.pk}/")
        nearby = self.editable.filter(place, folder__search_only=False).order_by("pk")
        if len(matches) > 1:
            return nearby
        title = matches[0].draft.title  # Thousands of files must not each load the whole folder.
        return nearby.filter(Q(title=title) | Q(*(("title__icontains", word) for word in editions.words(title))))

    def _is_whole_file_from_here(self, document: Document) -> bool:
        return document.origin.startswith(f"{self.file_folder.pk}/") and not row_of(document.origin)

    def _may_be_renamed(self, document: Document) -> bool:
        name, before = editions.stem(self.name), editions.stem(file_of(document))
        if document.key in self.claimed:  # Both files are in this batch, so only their names are compared.
            return editions.words(name) == editions.words(before) and self.name != file_of(document)
        return not editions.are_siblings(name, before)

    def _make_documents(self, matches: list[Match], stated: set[str]) -> None:
        stems = [editions.slug(e.draft.title if row_of(e.origin) else editions.stem(self.name)) for e in matches]
        # IDs such as s12 and n3 are kept for the tree's handles.
        stems = [stem if re.fullmatch(r"(?![sn]\d+$).+", stem) else f"doc-{stem}".strip("-") for stem in stems]
        waiting, uses, taken = list(zip(matches, stems, strict=True)), Counter[str](), set(stated)
        while waiting:
            keys = []
            for _match, stem in waiting:
                uses[stem] += 1
                keys.append(stem if uses[stem] == 1 else f"{stem}-{uses[stem]}")
            taken.update(Document.objects.filter(key__in=keys).values_list("key", flat=True))
            for (match, _stem), key in zip(waiting, keys, strict=True):
                if key not in taken:
                    match.document = Document(key=key, folder=match.folder, origin=match.origin)
                    taken.add(key)
            waiting = [(match, stem) for match, stem in waiting if not match.document]


def _texts(documents: Iterable[Document], *, imported: bool = False) -> dict[int, str]:
    """The latest wording of each, or the latest that came from a file."""
    pks = {document.pk for document in documents}
    revisions = Revision.objects.filter(document__any=pks).order_by("document", "-number").distinct("document")
    if imported:
        revisions = revisions.filter(source__isnull=False)
    return defaultdict(str, revisions.values_list("document", "text") if pks else ())
