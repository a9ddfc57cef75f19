"""The folders that an import fills, and who may read them."""

from collections.abc import Iterable

from django.contrib.auth.models import Group, User
from django.forms import model_to_dict
from django.utils.translation import gettext as _

from knowledge.access import grants_on, require
from knowledge.actions.folders import check_depth, save_folder, set_grant
from knowledge.changes.editions import plain
from knowledge.errors import Refused
from knowledge.models import Document, Folder, Level
from knowledge.transactions import write_transaction

Path = tuple[str, ...]


def folders(
    user: User | None, start: Folder | None, paths: Iterable[Path], restricted: Path | None
) -> tuple[dict[Path, Folder], list[Folder]]:
    """The folder at each path below `start`, and those of them that had to be made.

    They are made a level at a time, in bulk: one file can name thousands, too many for `save_folder`.
    """
    tidy = {path: tuple(name.strip()[:255] for name in path if name.strip()) for path in dict.fromkeys(paths)}
    if deepest := max(map(len, tidy.values()), default=0):
        check_depth(start.pk if start else None, deepest)
    restricted = tidy[restricted] if restricted else None
    found: dict[Path, Folder] = {(): start} if start else {}
    made: list[Folder] = []
    with write_transaction(user) as write:
        for depth in range(1, deepest + 1):
            level = {path[:depth]: found.get(path[: depth - 1]) for path in tidy.values() if len(path) >= depth}
            parents = {parent.pk for parent in level.values() if parent}
            existing = list(
                Folder.objects.filter(parent__any=parents) if parents else Folder.objects.filter(parent=None)
            )
            exact = {(each.parent_id, each.name): each for each in existing}
            # "hr" must not become an open folder beside a restricted "HR".
            lookalikes = {(each.parent_id, plain(each.name)): each for each in existing if each.restricted}
            for path, parent in level.items():
                above, name = parent.pk if parent else None, path[-1]
                found[path] = (
                    exact.get((above, name))
                    or lookalikes.get((above, plain(name)))
                    or Folder(name=name, parent=parent, restricted=starts_restricted(path, restricted))
                )
            new = [found[path] for path in level if found[path].pk is None]
            require(user, Level.EDIT, *{folder.parent_id for folder in new})
            made += Folder.objects.bulk_create(new)  # The tree gives them nodes when their documents arrive.
        for folder in made:
            write.log("folder.saved", folder=folder.pk, before=None, now=model_to_dict(folder))
    return {path: found[steps] for path, steps in tidy.items()}, made


def starts_restricted(path: Path, restricted: Path | None) -> bool:
    """A folder that is made open and restricted afterwards would erase its parent's guides."""
    return path == restricted


def restrict(user: User | None, folder: Folder, readers: str) -> list[str]:
    """Leave the folder to one group alone. Returns the names of the groups that lose it."""
    if not readers.strip() or len(readers) > 150:
        raise Refused(_("A group needs a name of up to 150 characters."))
    group, _created = Group.objects.get_or_create(name=readers)
    grants = grants_on([folder.pk])[folder.pk]
    if not folder.restricted:
        folder.restricted = True
        save_folder(user, folder)
    for grant in folder.grants.exclude(group=group):
        set_grant(user, folder, grant.group, None)
    set_grant(user, folder, group, max([Level.READ, *(Level(grant.level) for grant in grants if grant.group == group)]))
    return sorted({grant.group.name for grant in grants} - {readers})


def check_readers(top: Folder, readers: str, documents: list[Document]) -> None:
    """Refuse if a document lies where another group may read: in a subfolder with grants, or moved elsewhere."""
    for folder, grants in grants_on({document.folder_id for document in documents} - {top.pk}).items():
        if others := [grant.group.name for grant in grants if grant.group.name != readers]:
            raise Refused(
                _("It would go into “%(folder)s”, which the group %(group)s may also read. Remove that grant first.")
                % {"folder": Folder.objects.get(pk=folder).name, "group": others[0]}
            )
