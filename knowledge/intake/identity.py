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

from knowledge.errors import Refused
from knowledge.intake import editions
from knowledge.intake.drafts import Draft
from knowledge.models import Document, Folder, Revision

ALIKE = 0.6  # The overlap from which two texts are largely the same.
NEARLY_EQUAL = 0.8  # Needed where the titles differ in a date: April's minutes are also much like May's.


@dataclass
class Entry:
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
class Identifier:
    """Finds the documents of one file."""

    editable: QuerySet[Document]
    home: Folder
    name: str
    claimed: dict[str, str]  # The IDs that earlier files of this batch gave, with those files' paths.
    warnings: list[str] = field(default_factory=list)

    def identify(self, entries: list[Entry]) -> list[Document]:
        """Give each entry a document, stored or new. Returns those that the file gave before and no longer does."""
        earlier = list(self.editable.filter(origin__startswith=origin(self.home, self.name)).order_by("pk"))
        self._by_id([entry for entry in entries if entry.draft.id])
        self._by_origin([entry for entry in entries if not entry.draft.id], earlier)
        self._by_likeness([entry for entry in entries if not entry.document], entries)
        kept = {entry.document.pk for entry in entries if entry.document}
        self._name([entry for entry in entries if not entry.document], {entry.draft.id for entry in entries})
        gone = [each for each in earlier if each.pk not in kept and not each.withdrawn and each.key not in self.claimed]
        # Only if most rows are still there is it the same list, rather than another with the same file name.
        return gone if len(gone) < sum(each.pk in kept for each in earlier) else []

    def _by_id(self, entries: list[Entry]) -> None:
        ids = Counter(entry.draft.id for entry in entries)
        stored = {document.key: document for document in self.editable.filter(key__in=list(ids))}
        here, strangers = origin(self.home, self.name), []
        for entry in entries:
            key = entry.draft.id
            if ids[key] > 1:
                raise Refused(_("The ID “%s” is used twice in this file. Give each row its own.") % key)
            entry.document = stored.get(key) or Document(key=key, folder=entry.folder, origin=entry.origin)
            if key in self.claimed and not entry.draft.effective:
                raise Refused(
                    _("The ID “%(id)s” is also used in %(file)s. Give each document its own.")
                    % {"id": key, "file": self.claimed[key]}
                )
            if key in stored and not stored[key].origin.startswith(here):
                strangers.append(entry)
        # Another file may revise a document by its ID, if it goes to the same place and is recognisably the same.
        texts = _texts(e.document for e in strangers if e.document and e.document.title != e.draft.title)
        unlike = []
        for entry in strangers:
            document = stored[entry.draft.id]
            if document.folder_id != entry.folder.pk and not document.origin.startswith(f"{self.home.pk}/"):
                raise Refused(
                    _("The ID “%s” belongs to a document in another folder. Import it there, or change the ID.")
                    % document.key
                )
            if document.pk in texts and editions.overlap(texts[document.pk], entry.draft.text) < ALIKE:
                unlike.append(document)
        if 2 * len(unlike) >= len(strangers) > 0:
            raise Refused(
                _("The ID “%(id)s” belongs to a different document, “%(title)s”. Give each document its own.")
                % {"id": unlike[0].key, "title": unlike[0].title}
            )

    def _by_origin(self, entries: list[Entry], earlier: list[Document]) -> None:
        """A file of the same name is the same document, unless neither its title nor its text agrees."""
        by_origin = defaultdict(list)
        for document in earlier:
            by_origin[document.origin].append(document)
        for entry in entries:
            known = by_origin[entry.origin]
            if len(known) == 1 and known[0].title == entry.draft.title and known[0].key not in self.claimed:
                entry.document = known[0]
            elif known:
                entry.document = self._best(entry.draft, known)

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

    def _by_likeness(self, entries: list[Entry], every: list[Entry]) -> None:
        """A renamed file is known by its title and text, so that its old and new editions never both answer."""
        taken = {entry.document.pk for entry in every if entry.document}
        by_title = defaultdict(list)
        for document in self._nearby(entries):
            # A file's document that has been moved since is still looked for where it was imported.
            folder = self.home.pk if self._came_alone(document) else document.folder_id
            if document.pk not in taken:
                by_title[folder, editions.words(document.title)].append(document)
        found = [(entry, by_title[entry.folder.pk, editions.words(entry.draft.title)][-20:]) for entry in entries]
        texts = _texts(document for _entry, documents in found for document in documents)
        for entry, documents in found:
            overlaps = {each: editions.overlap(texts[each.pk], entry.draft.text) for each in documents}
            needed = {each: ALIKE if each.title == entry.draft.title else NEARLY_EQUAL for each in documents}
            alike = [each for each in documents if overlaps[each] >= needed[each] and each.pk not in taken]
            same = [each for each in alike if self._may_be_renamed(each)]
            if same:
                entry.document = max(same, key=overlaps.__getitem__)
                taken.add(entry.document.pk)
                if len(every) == 1 and texts[entry.document.pk] != entry.draft.text:
                    self._refuse_if_ambiguous(entry.document)
            elif alike and len(every) == 1:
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

    def _nearby(self, entries: list[Entry]) -> Iterable[Document]:
        if not entries:
            return []
        place = Q(folder__any={entry.folder.pk for entry in entries}) | Q(origin__startswith=f"{self.home.pk}/")
        nearby = self.editable.filter(place, folder__search_only=False).order_by("pk")
        if len(entries) > 1:
            return nearby
        title = entries[0].draft.title  # Thousands of files must not each load the whole folder.
        return nearby.filter(Q(title=title) | Q(*(("title__icontains", word) for word in editions.words(title))))

    def _came_alone(self, document: Document) -> bool:
        return document.origin.startswith(f"{self.home.pk}/") and not row_of(document.origin)

    def _may_be_renamed(self, document: Document) -> bool:
        name, before = editions.stem(self.name), editions.stem(file_of(document))
        if document.key in self.claimed:  # Both files exist, so only their names can make them editions.
            return editions.words(name) == editions.words(before) and self.name != file_of(document)
        return not editions.are_siblings(name, before)

    def _name(self, entries: list[Entry], stated: set[str]) -> None:
        stems = [editions.slug(e.draft.title if row_of(e.origin) else editions.stem(self.name)) for e in entries]
        # A model names tree entries s12 and n3, so no document is called so.
        stems = [stem if re.fullmatch(r"(?![sn]\d+$).+", stem) else f"doc-{stem}".strip("-") for stem in stems]
        waiting, uses, taken = list(zip(entries, stems, strict=True)), Counter[str](), set(stated)
        while waiting:
            keys = []
            for _entry, stem in waiting:
                uses[stem] += 1
                keys.append(stem if uses[stem] == 1 else f"{stem}-{uses[stem]}")
            taken.update(Document.objects.filter(key__in=keys).values_list("key", flat=True))
            for (entry, _stem), key in zip(waiting, keys, strict=True):
                if key not in taken:
                    entry.document = Document(key=key, folder=entry.folder, origin=entry.origin)
                    taken.add(key)
            waiting = [(entry, stem) for entry, stem in waiting if not entry.document]


def _texts(documents: Iterable[Document], *, imported: bool = False) -> dict[int, str]:
    """The latest wording of each, or the latest that came from a file."""
    pks = {document.pk for document in documents}
    revisions = Revision.objects.filter(document__any=pks).order_by("document", "-number").distinct("document")
    if imported:
        revisions = revisions.filter(source__isnull=False)
    return defaultdict(str, revisions.values_list("document", "text") if pks else ())
