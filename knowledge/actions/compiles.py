"""What admins ask of the compiler. No user means the operator."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.utils import timezone

from knowledge.access import folder_ids, require
from knowledge.models import Folder, Level
from knowledge.models.tree import GROUPS, Compile, Node, Shape
from knowledge.transactions import write_transaction
from knowledge.tree.compiling import queue_owed_guides
from knowledge.tree.nodes.documents import reshape
from knowledge.tree.nodes.staleness import mark_folders_stale


def managed_below(user: User | None, folder: Folder | None) -> Collection[int]:
    """A folder, or with None all of them, and those below it that the user manages."""
    require(user, Level.MANAGE, folder.pk if folder else None)
    below = set(folder.subtree() if folder else Folder.objects.values_list("pk", flat=True))
    return below & folder_ids(user, Level.MANAGE) if user else below


def recompile(user: User | None, folder: Folder | None) -> None:
    """Rewrite every guide, and form the topics anew in folders where none is pinned. Old guides serve until then."""
    with write_transaction(user) as write:
        folders = managed_below(user, folder)
        Node.objects.filter(folder__any=folders, section=None).update(input_hash="")
        pinned = Node.objects.filter(kind__in=GROUPS, document=None).exclude(pin="").values("folder")
        Compile.objects.filter(folder__any=folders).exclude(folder__in=pinned).update(
            needs_regroup=True, rebuild_groups=True
        )
        mark_folders_stale(folders)
        write.log("tree.recompiled", folder=folder and folder.pk)


def retry(user: User | None, folder: Folder) -> None:
    """Queue a folder's failed work without waiting for its turn."""
    with write_transaction(user) as write:
        require(user, Level.EDIT, folder.pk)
        compiles = Compile.objects.filter(folder=folder)
        compiles.exclude(error="").update(error="", due=timezone.now())
        queue_owed_guides(compiles)
        write.needs_compile = True


def set_standard_shape(**settings: int | bool) -> None:
    """Change the settings of every folder that has none of its own."""
    with write_transaction(None, changes_content=True):
        before, shape = Shape.standard(), Shape.standard()
        vars(shape).update(settings)
        shape.save()
        for folder in Folder.objects.all():
            reshape(folder, before.of(folder), shape.of(folder))
