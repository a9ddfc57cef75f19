"""Looking at a stored walk. What it took from folders that the viewer may not read now is masked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, Self
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.db.models import BigIntegerField, Exists, Func, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast, TruncDate
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from agent.history.announced import Amendment, amendments
from agent.models import Ending, Origin, Record, Status, Walk
from knowledge.access import Reader, folder_ids, hidden_wordings
from knowledge.actions import originals
from knowledge.actions.originals import Original
from knowledge.database import array
from knowledge.errors import NotFound
from knowledge.models import ContentMove, Document, Folder, Level, Revision

TESTS = Q(origin__in=(Origin.EVALUATION, Origin.TRIAL))
# Nobody was told a rule by these: they are tests, or an editor's look at a day to come.
REHEARSALS = TESTS | Q(as_of__isnull=False, as_of__gt=TruncDate("started"))


def is_reviewer(user: User) -> bool:
    """Asked afresh, where `has_perm` would remember its answer for the length of a stream or an export."""
    return User.objects.with_perm("agent.review_walks").filter(pk=user.pk).exists()


def own_walks(user: User) -> QuerySet[Walk]:
    """Without trials, which are shown on their change set's page and cannot be followed up."""
    return Walk.objects.filter(user=user, trial__isnull=True)


def reviewable_walks(user: User) -> QuerySet[Walk]:
    """Even the question and the outcome of a trial tell of a draft, so it is there only for that draft's editors."""
    if not is_reviewer(user):
        raise NotFound
    if user.is_superuser:
        return Walk.objects.all()
    return Walk.objects.filter(trial_folders__contained_by=_keys(folder_ids(user, Level.EDIT)))


def readable_by(user: User) -> Q:
    """The walks whose answers a reviewer may see: `WalkVisibility.sees_answer`, as a filter."""
    folders = folder_ids(user)
    since = ContentMove.objects.filter(at__gt=OuterRef("started"), ancestor_folders__overlap=OuterRef("folders"))
    open_wordings = Q(coming=[]) | ~Q(coming__overlap=ArraySubquery(hidden_wordings(user).applied().values("pk")))
    return Q(_sources_readable(folders), ~Exists(since.exclude(_sources_readable(folders))), open_wordings)


def unreadable(documents: Iterable[int], folders: frozenset[int]) -> QuerySet[Document]:
    """Those of the documents that are withdrawn, or lie outside these folders."""
    return Document.objects.filter(Q(withdrawn=True) | ~Q(folder__any=folders), pk__any=documents)


def _sources_readable(folders: frozenset[int]) -> Q:
    """For a walk or a move: all that it holds is in these folders now, wherever it was then."""
    moved = ContentMove.objects.filter(folders=[]).values(key=Func("documents", function="unnest"))
    elsewhere = Document.objects.filter(pk__in=moved).exclude(folder__any=folders).values("pk")
    return Q(folders__contained_by=_keys(folders)) & ~Q(documents__overlap=ArraySubquery(elsewhere))


def _keys(folders: frozenset[int]) -> Cast:
    return Cast(Value(array(folders)), ArrayField(BigIntegerField()))  # A list would be compiled item by item.


def _closed(viewer: User, walks: list[Walk]) -> dict[UUID, frozenset[int]]:
    """The walks that were shown a draft or a coming wording that is hidden from the viewer, with their documents."""
    if not (walks := [walk for walk in walks if walk.coming or walk.trial]):
        return {}
    coming, editable = {key for walk in walks for key in walk.coming}, folder_ids(viewer, Level.EDIT)
    hidden = set(hidden_wordings(viewer).filter(pk__any=coming).values_list("pk", flat=True))

    def is_open(walk: Walk) -> bool:
        proposed = walk.trial and walk.trial["author"] and walk.user_id == viewer.pk
        return hidden.isdisjoint(walk.coming) and bool(proposed or editable.issuperset(walk.trial_folders))

    return {walk.pk: frozenset(walk.documents) for walk in walks if not (viewer.is_superuser or is_open(walk))}


def _masked_folders(folders: frozenset[int], walks: list[Walk]) -> dict[UUID, set[int]]:
    """For each walk, the folders whose guides then told of content that has since left these folders."""
    masked: dict[UUID, set[int]] = defaultdict(set)
    later = ContentMove.objects.filter(at__gt=min(walk.started for walk in walks))
    for move in later.exclude(_sources_readable(folders)).only("at", "ancestor_folders") if later.exists() else ():
        for walk in walks:
            masked[walk.pk].update(move.ancestor_folders if move.at > walk.started else ())
    return masked


@dataclass(frozen=True)
class WalkVisibility:
    """What one viewer may see of some walks."""

    reviewer: bool
    folders: frozenset[int]
    forbidden: frozenset[int]  # Those of the walks' documents that are now in other folders.
    withdrawn: frozenset[int]  # Gone for employees. Reviewers must still see what people were told.
    masked_folders: dict[UUID, set[int]]  # By walk.
    closed: dict[UUID, frozenset[int]]  # By walk, the documents whose wording there may be one that is hidden.
    viewer: User
    walks: list[Walk]

    @classmethod
    def of(cls, viewer: User, walks: list[Walk], *, for_model: bool = False) -> Self:
        """A model is given only what the viewer could read afresh."""
        reviewer, own = not for_model and is_reviewer(viewer), all(walk.user_id == viewer.pk for walk in walks)
        if not (reviewer or own):
            raise NotFound
        folders, documents = folder_ids(viewer), {key for walk in walks for key in walk.documents}
        gone = dict(unreadable(documents, folders).values_list("pk", "folder"))
        others = {key for walk in walks for key in walk.folders} - folders
        if others and not for_model and (viewer.is_superuser or own):
            # Only an empty folder can be deleted, which leaves nothing to hide from those who had it.
            folders |= others - Folder.objects.only("pk").in_bulk(others).keys()
        forbidden = frozenset(key for key, folder in gone.items() if folder not in folders)
        masking = walks and (for_model or not viewer.is_superuser)
        masked = _masked_folders(folders, walks) if masking else defaultdict(set)
        # A trial may reinstate what is withdrawn, which its editors see anyway.
        tried = {key for walk in walks for key in walk.trial_folders}
        withdrawn = frozenset(() if reviewer else (key for key, folder in gone.items() if folder not in tried))
        return cls(reviewer, folders, forbidden, withdrawn, masked, _closed(viewer, walks), viewer, walks)

    def allows(self, folder: int | None, document: int | None, walk: Walk | None = None) -> bool:
        """In this walk or, without one, in all of them."""
        closed = [self.closed.get(walk.pk, ())] if walk else self.closed.values()
        if any(document in documents for documents in closed):
            return False
        in_folder = folder is None or folder in self.folders
        return in_folder and document not in self.forbidden and document not in self.withdrawn

    def sees_all(self, walk: Walk) -> bool:
        """Whether the viewer may also see every title that the walk had listed."""
        return self.sees_answer(walk) and self.withdrawn.isdisjoint(walk.documents)

    def sees_answer(self, walk: Walk) -> bool:
        """Whether the viewer may see what the navigator wrote, which can derive from anything that it was shown."""
        return (
            walk.pk not in self.closed
            and self.folders.issuperset(walk.folders)
            and self.masked_folders[walk.pk].isdisjoint(walk.folders)
            and self.forbidden.isdisjoint(walk.documents)
            and self.withdrawn.isdisjoint(walk.documents_read)
        )

    def view(self, walk: Walk) -> "WalkView":
        if not self.sees_answer(walk):
            return WalkView(walk, masked=True)
        cited = dict.fromkeys(citation["section"] for citation in walk.citations)
        changes = [each for key in cited for each in self._amendments[key] if each.day > (walk.as_of or date.min)]
        first = [self._first_wordings[key] for key in walk.too_early if key in self._first_wordings]
        too_early = [each for each in first if each.effective > (walk.as_of or date.max)]
        files = {key: file for key in walk.cited if (file := self._originals.get(key))}
        return WalkView(walk, False, changes, too_early, files)

    @cached_property
    def _reader(self) -> Reader:
        return Reader.of(self.viewer)

    @cached_property
    def _originals(self) -> dict[str, Original | None]:
        keys = {citation["document"] for walk in self.walks for citation in walk.citations}
        return originals.latest(self._reader, keys)

    @cached_property
    def _amendments(self) -> dict[str, list[Amendment]]:
        """By section ID. They are looked up whenever an answer is shown, so an old answer warns of a new change too."""
        found = defaultdict(list)
        cited = [citation for walk in self.walks if not walk.trial for citation in walk.citations]
        if cited:
            reader = self._reader
            announced = reader.announced().filter(document__key__in={citation["document"] for citation in cited})
            wordings = list(announced.select_related("document").defer("text"))
            for each in amendments(reader, wordings, {citation["section"] for citation in cited}):
                found[each.section.key].append(each)
        return found

    @cached_property
    def _first_wordings(self) -> dict[int, Revision]:
        return self._reader.first_wordings({key for walk in self.walks for key in walk.too_early})


@dataclass(frozen=True)
class WalkView:
    walk: Walk
    masked: bool
    amendments: list[Amendment] = field(default_factory=list)  # Of the sections that it cites.
    first_wordings: list[Revision] = field(default_factory=list)  # Of documents that came after the day asked about.
    originals: dict[str, Original] = field(default_factory=dict)  # The shared files of what it cites, by document ID.

    @property
    def answer(self) -> str:
        return "" if self.masked else self.walk.answer

    @property
    def citations(self) -> list[dict[str, Any]]:
        return [] if self.masked else self.walk.citations

    @property
    def notice(self) -> str:
        """All that goes with the answer, as text."""
        warnings = [f"{text} {settings.URL}{url}" if url else text for text, url in self.warnings]
        files = [f"{file.name}: {settings.URL}{file.url}" for file in self.originals.values()]
        return "\n".join(filter(None, [self.outcome, *warnings, *files]))

    @property
    def warnings(self) -> list[tuple[str, str]]:
        """What the asker must know about days, whatever the navigator wrote. Each may have a page to read."""
        found, early, today = [], defaultdict(list), timezone.localdate()
        for revision in self.first_wordings:
            text = _("Tadoru has no wording of “%(title)s” for that day: its first took effect on %(day)s.")
            found.append((text % {"title": revision.title, "day": date_format(revision.effective)}, ""))
        for number, citation in enumerate(self.citations if not self.walk.trial else (), 1):
            if (day := date.fromisoformat(citation["effective"])) > today:
                early[day].append(f"[{number}]")
        for day, numbers in early.items():
            text = _("Not today's rule: the wording in %(sources)s is not in force before %(day)s.")
            found.append((text % {"sources": "".join(numbers), "day": date_format(day)}, ""))
        headings = defaultdict(list)
        for each in self.amendments:
            headings[each.day, each.url].append((each.old or each.section).heading)
        for (day, url), changed in headings.items():
            text = _("An announced change to %(articles)s takes effect on %(day)s.")
            found.append((text % {"articles": ", ".join(changed), "day": date_format(day)}, url))
        return found

    @property
    def outcome(self) -> str:
        """How the walk ended, if that needs saying."""
        if self.masked:
            return _("This answer drew on documents that are not open to you, so it is hidden.")
        if self.walk.status == Status.NOT_FOUND and self.walk.ending == Ending.PASSAGES:
            nothing = _("A keyword search found nothing on this in the regulations that you can read.")
            return "" if self.first_wordings else nothing
        return str(Ending(self.walk.ending).label) if self.walk.ending else ""


def views(viewer: User, walks: Iterable[Walk]) -> list[WalkView]:
    listed = list(walks)
    return list(map(WalkVisibility.of(viewer, listed).view, listed))


def view(viewer: User, walk: Walk) -> WalkView:
    return views(viewer, [walk])[0]


def last_model_fault() -> Record | None:
    """Why the model last failed, unless it has answered since."""
    fault = Record.objects.filter(kind="restart", data__reason=Ending.MODEL_DOWN).last()
    since = Record.objects.filter(kind="model", number__gt=fault.number if fault else 0)
    return None if since.filter(data__stop_reason="end_turn").exists() else fault
