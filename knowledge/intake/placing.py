"""The folders that an import fills, and who may read them."""

import unicodedata
from collections.abc import Sequence

from django.contrib.auth.models import Group, User
from django.utils.translation import gettext as _

from knowledge.access import groups_on
from knowledge.actions.folders import save_folder, set_grant
from knowledge.errors import Refused
from knowledge.models import Document, Folder, Grant, Level


class Places:
    """Finds or creates folders by name, within one transaction."""

    def __init__(self, user: User | None) -> None:
        self.user = user
        self.made: set[Folder] = set()
        self.children: dict[Folder | None, dict[str, Folder]] = {}
        self.known: dict[tuple[Folder | None, Sequence[str]], Folder] = {}

    def folder(self, start: Folder | None, names: tuple[str, ...]) -> Folder:
        if (start, names) not in self.known:
            folder = start
            for name in filter(None, (" ".join(filter(None, name.strip().split(" ")))[:255] for name in names)):
                folder = self._child(folder, name)
            if folder is None:
                raise Refused(_("Name the folder to import into, such as Rules/Travel."))
            self.known[start, names] = folder
        return self.known[start, names]

    def _child(self, parent: Folder | None, name: str) -> Folder:
        if parent not in self.children:
            self.children[parent] = {folder.name: folder for folder in Folder.objects.filter(parent=parent)}
        siblings = self.children[parent]
        if name not in siblings:
            # "hr" must not become an open twin beside a restricted "HR".
            twins = (each for each in siblings.values() if each.restricted and _fold(each.name) == _fold(name))
            if twin := next(twins, None):
                return twin
            siblings[name] = save_folder(self.user, Folder(name=name, parent=parent))
            self.children[siblings[name]] = {}
            self.made.add(siblings[name])
        return siblings[name]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def restrict(user: User | None, folder: Folder, readers: str) -> list[str]:
    """Leave the folder to one group alone. Returns the names of the groups that lose it."""
    if not readers.strip() or len(readers) > 150:
        raise Refused(_("A group needs a name of up to 150 characters."))
    group, _created = Group.objects.get_or_create(name=readers)
    levels = groups_on(folder)
    if not folder.restricted:
        folder.restricted = True
        save_folder(user, folder)
    for grant in folder.grants.exclude(group=group):
        set_grant(user, folder, grant.group, None)
    set_grant(user, folder, group, levels.get(group, Level.READ))
    return sorted(other.name for other in levels if other != group)


def check_readers(top: Folder, readers: str, documents: list[Document]) -> None:
    """Refuse if a document lies where another group may read: in a subfolder with grants, or moved elsewhere."""
    places = {document.folder_id for document in documents} - {top.pk}
    if not places:
        return
    granted = dict(Grant.objects.exclude(group__name=readers).values_list("folder", "group__name"))
    inherits = dict(Folder.objects.filter(restricted=False).values_list("pk", "parent"))
    for pk in places:
        above: int | None = pk
        while above and above not in granted:
            above = inherits.get(above)
        if above:
            raise Refused(
                _("It would go into “%(folder)s”, which the group %(group)s may also read. Remove that grant first.")
                % {"folder": Folder.objects.get(pk=pk).name, "group": granted[above]}
            )
