"""What admins ask of the tree: pinning guides, compiling again and changing its shape. No user means the operator."""

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import require
from knowledge.errors import NotFound, Refused
from knowledge.models import Folder, Level
from knowledge.models.tree import GROUPS, Compile, KeptPin, Node, Pin, Shape, nodes_named
from knowledge.transactions import write_transaction
from knowledge.tree.compiling import queue_missing_guides
from knowledge.tree.nodes.documents import reshape
from knowledge.tree.nodes.staleness import mark_folders_stale
from knowledge.tree.status import managed_below

LONGEST_GUIDE = 1000


def pin(user: User, id: str, text: str, version: int) -> None:
    """Put an editor's words in place of a guide, or with no words give it back to the compiler."""
    text = " ".join(text.replace("\0", "").split())
    with write_transaction(user) as write:
        if not (node := nodes_named([id]).first()):
            raise NotFound
        require(user, Level.EDIT, node.folder_id)
        if len(text) > LONGEST_GUIDE:
            raise Refused(_("A guide can have up to %d characters.") % LONGEST_GUIDE)
        if text and node.version != version:
            raise Refused(_("The text below this guide changed while you were writing: look at it again."))
        Node.objects.filter(pk=node.pk).update(pinned_text=text, pin=Pin.CURRENT if text else "")
        KeptPin.objects.filter(node=node.pk).delete()
        write.log("guide.pinned" if text else "guide.unpinned", folder=node.folder_id, node=id)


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
        queue_missing_guides(compiles)
        write.needs_compile = True


def set_standard_shape(**settings: int | bool) -> None:
    """Change the settings of every folder that has none of its own."""
    with write_transaction(None, changes_content=True):
        before, shape = Shape.standard(), Shape.standard()
        vars(shape).update(settings)
        shape.save()
        for folder in Folder.objects.all():
            reshape(folder, before.of(folder), shape.of(folder))
