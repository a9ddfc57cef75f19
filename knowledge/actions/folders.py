"""What managers do to folders and their grants."""

from django.contrib.auth.models import Group, User
from django.forms import model_to_dict
from django.utils.translation import gettext as _

from knowledge.access import require
from knowledge.errors import Refused
from knowledge.models import Document, Folder, Grant, Level
from knowledge.models.folders import MAX_DEPTH, with_setting
from knowledge.models.tree import Shape
from knowledge.transactions import write_transaction
from knowledge.tree.nodes.documents import reshape
from knowledge.tree.nodes.folders import delete_nodes, sync_folder_node


def save_folder(user: User | None, folder: Folder) -> Folder:
    """Create, rename, move, restrict or configure a folder."""
    with write_transaction(user) as write:
        before = Folder.objects.filter(pk=folder.pk).first()
        if before is None:
            # An open subfolder changes nobody's access, so an editor may add one, as by uploading an archive.
            require(user, Level.MANAGE if folder.restricted else Level.EDIT, folder.parent_id)
        else:
            require(user, Level.MANAGE, folder.pk)
            if before.parent_id != folder.parent_id:
                require(user, Level.MANAGE, before.parent_id, folder.parent_id)
            if before.restricted != folder.restricted and folder.parent_id:
                require(user, Level.MANAGE, folder.parent_id)
            _check_approval_stays(user, before, folder)
        _check_place(folder)
        folder.save()
        folder.refresh_from_db(fields=["inherits_from"])
        if before and before.inherits_from not in (None, folder.inherits_from):
            leaving = folder.subtree("inherits_from")
            documents = Document.objects.filter(folder__any=leaving).values_list("pk", flat=True)
            write.record_move(before.inherits_from, leaving, list(documents))
        write.log("folder.saved", folder=folder.pk, before=before and model_to_dict(before), now=model_to_dict(folder))
        sync_folder_node(folder, before)
        if before:
            standard = Shape.standard()
            reshape(folder, standard.of(before), standard.of(folder))
    return folder


def delete_folder(user: User | None, folder: Folder) -> None:
    with write_transaction(user) as write:
        require(user, Level.MANAGE, folder.pk)
        if folder.documents.exists() or folder.subfolders.exists():
            raise Refused(_("Only an empty folder can be deleted: move what “%s” holds first.") % folder.name)
        if Document.with_drafts.filter(folder=folder).exists():
            raise Refused(_("A change set would add documents to “%s”: discard it first.") % folder.name)
        write.log("folder.deleted", folder=folder.pk, name=folder.name)
        delete_nodes(folder)
        folder.delete()


def set_grant(user: User | None, folder: Folder, group: Group, level: Level | None) -> None:
    """Give a group a level in a folder, or with None take its grant away."""
    with write_transaction(user) as write:
        require(user, Level.MANAGE, folder.pk)
        grant = Grant.objects.filter(folder=folder, group=group)
        if grant.values_list("level", flat=True).first() == level:
            return
        if level is None:
            grant.delete()
        else:
            Grant.objects.update_or_create(folder=folder, group=group, defaults={"level": level})
        write.log("grant.set", folder=folder.pk, group=group.name, level=level and Level(level).name.lower())


def _check_approval_stays(user: User | None, before: Folder, folder: Folder) -> None:
    """Else a manager could publish unapproved: by switching approval off for a moment, or by moving a folder."""
    guarded = with_setting("needs_approval", {before.parent_id or 0, folder.parent_id or 0})
    crosses = before.parent_id != folder.parent_id and guarded
    if user and not user.is_superuser and (crosses or before.needs_approval > folder.needs_approval):
        raise Refused(_("Only a superuser can turn approval off, or move a folder to or from one that needs it."))


def _check_place(folder: Folder) -> None:
    if not folder.name.strip() or len(folder.name) > 255 or "\0" in folder.name:
        raise Refused(_("A folder needs a name of up to 255 characters."))
    if Folder.objects.filter(parent=folder.parent_id, name=folder.name).exclude(pk=folder.pk).exists():
        raise Refused(_("The folder name “%s” is not available here: choose another.") % folder.name)
    subtree = folder.subtree() if folder.pk else []
    if folder.parent_id in subtree:
        raise Refused(_("A folder cannot be moved into itself."))
    levels = max(map(len, Folder.objects.filter(pk__any=subtree).paths(subtree).values()), default=1)
    check_depth(folder.parent_id, levels)


def check_depth(parent: int | None, levels: int) -> None:
    """Refuse unless so many levels of folders fit below this one."""
    if levels + Folder.objects.above([parent] if parent else []).count() > MAX_DEPTH:
        raise Refused(_("Folders can be nested at most %d deep.") % MAX_DEPTH)
