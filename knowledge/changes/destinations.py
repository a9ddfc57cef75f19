"""The folders that an import fills, and who may read them."""

from collections.abc import Collection, Iterable

from django.contrib.auth.models import Group, User
from django.forms import model_to_dict
from django.utils.translation import gettext as _

from knowledge.access import grants_on
from knowledge.actions.folders import check_depth, save_folder, set_grant
from knowledge.changes.editions import plain
from knowledge.changes.origins import Place
from knowledge.errors import Refused
from knowledge.models import Folder, Level
from knowledge.transactions import Write

TOP = 0  # In a place, this stands for the top level.


def find(places: Iterable[Place]) -> dict[Place, Place]:
    """Each place from the deepest of its folders that exists. One file can name thousands, so this goes by level."""
    found = {place: Place(place.folder, tidy(place.subfolders)) for place in places}
    parents = {place.folder for place in found.values() if place.subfolders}
    while parents:
        existing = list(Folder.objects.filter(parent__any=parents - {TOP}))
        existing += Folder.objects.filter(parent=None) if TOP in parents else []
        exact = {(each.parent_id or TOP, each.name): each.pk for each in existing}
        # "hr" must not become an open folder beside a restricted "HR".
        lookalikes = {(each.parent_id or TOP, plain(each.name)): each.pk for each in existing if each.restricted}
        parents = set()
        for place, (above, names) in found.items():
            if names and (key := exact.get((above, names[0])) or lookalikes.get((above, plain(names[0])))):
                found[place] = Place(key, names[1:])
                parents.update([key] if names[1:] else [])
    for above, depth in dict(sorted((above, len(names)) for above, names in found.values() if names)).items():
        check_depth(above, depth)
    return found


def tidy(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name.strip()[:255] for name in names if name.strip())


def make(places: Collection[Place], restricted: Place | None = None) -> tuple[dict[Place, int], list[Folder]]:
    """The folder at each place that `find` gave, and those that had to be made. The caller checks rights and logs."""
    keys = {Place(place.folder): place.folder for place in places}
    made: list[Folder] = []
    for depth in range(1, max((len(place.subfolders) for place in places), default=0) + 1):
        level = {
            (step := Place(above, names[:depth])): Folder(
                name=names[depth - 1],
                parent_id=keys[Place(above, names[: depth - 1])] or None,
                restricted=starts_restricted(step, restricted),
            )
            for above, names in places
            if len(names) >= depth
        }
        made += Folder.objects.bulk_create(level.values())  # The tree gives them nodes when their documents arrive.
        keys |= {place: folder.pk for place, folder in level.items()}
    return keys, made


def log_made(write: Write, folders: list[Folder]) -> None:
    for folder in folders:
        write.log("folder.saved", folder=folder.pk, before=None, now=model_to_dict(folder))


def starts_restricted(place: Place, restricted: Place | None) -> bool:
    """A folder that is made open and restricted afterwards would erase its parent's guides."""
    return place == restricted


def restrict(user: User | None, folder: Folder, readers: str) -> list[str]:
    """Leave the folder to one group alone. Returns the names of the groups that lose it."""
    group, _created = Group.objects.get_or_create(name=readers)
    grants = grants_on([folder.pk])[folder.pk]
    if not folder.restricted:
        folder.restricted = True
        save_folder(user, folder)
    for grant in folder.grants.exclude(group=group):
        set_grant(user, folder, grant.group, None)
    set_grant(user, folder, group, max([Level.READ, *(Level(grant.level) for grant in grants if grant.group == group)]))
    return sorted({grant.group.name for grant in grants} - {readers})


def check_readers(top: Folder, readers: str, folders: Collection[int]) -> None:
    """Refuse if another group could read one of the folders even when `top` is restricted."""
    paths = Folder.objects.inheritance(folders)
    for folder, grants in grants_on(folders).items():
        replaced = paths[folder][: paths[folder].index(top) + 1] if top in paths[folder] else []
        stay = [grant for grant in grants if grant.folder_id not in {each.pk for each in replaced}]
        if others := [grant.group.name for grant in stay if grant.group.name != readers]:
            raise Refused(
                _("It would go into “%(folder)s”, which the group %(group)s may also read. Remove that grant first.")
                % {"folder": paths[folder][-1].name, "group": others[0]}
            )
