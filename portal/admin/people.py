"""Users and groups. They decide who holds every grant, so they are for superusers alone."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth
from django.contrib.auth.forms import AdminPasswordChangeForm
from django.contrib.auth.models import Group, Permission, User
from django.db.models import Count, QuerySet
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from knowledge.actions.folders import set_grant
from knowledge.models import Grant
from knowledge.transactions import write_transaction
from portal.admin.base import SuperuserAdmin
from portal.templatetags.wording import full_name

HELP = {
    "is_staff": _("Can open this admin, and work in the folders that their groups may edit or manage."),
    "is_superuser": _("Can read and change everything, users and groups included."),
    "is_active": _("Switch this off when someone leaves: it ends their access at once."),
}


class Roles(forms.ModelMultipleChoiceField[Permission]):
    """Reviewing is the only permission that means anything here: all else follows from grants."""

    def __init__(self) -> None:
        reviewing = Permission.objects.filter(codename="review_walks")
        super().__init__(reviewing, required=False, widget=forms.CheckboxSelectMultiple, label=_("Role"))

    def label_from_instance(self, obj: Permission) -> str:
        return str(_("Compliance reviewer: can look through everyone's questions"))


class PasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    # Django's own text is English in every language.
    usable_password_help_text = _("Disabling it erases the password. Single sign-on still works.")  # type: ignore[assignment]


def _grant_links(grants: QuerySet[Grant]) -> str:
    rows = [
        (reverse("admin:knowledge_folder_detail", args=[grant.folder_id]), grant.folder.name, grant)
        for grant in grants.select_related("folder", "group").order_by("folder")
    ]
    return format_html_join("", '<div><a href="{}">{}</a> ({})</div>', rows) or str(_("None yet."))


admin.site.unregister([User, Group])


@admin.register(User)
class UserAdmin(SuperuserAdmin[User], auth.UserAdmin):  # type: ignore[type-arg]
    list_display = ("username", "full_name", "member_of", "standing")
    list_filter = ("groups", "is_staff", "is_active")
    filter_horizontal = ()
    readonly_fields = ("secret", "folders", "last_login")
    actions = None
    add_form_template = None
    change_password_form = PasswordForm
    fieldsets = (
        (None, {"fields": ("username", "secret", "first_name", "last_name", "email", "last_login")}),
        (_("Access"), {"fields": ("groups", "folders", "user_permissions", "is_active", "is_staff", "is_superuser")}),
    )
    add_fieldsets = (
        (None, {"fields": ("username", "password1", "password2")}),
        (_("Access"), {"fields": ("groups", "user_permissions", "is_staff")}),
    )

    def get_queryset(self, request: Any) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("groups")

    def get_readonly_fields(self, request: Any, obj: User | None = None) -> tuple[str, ...]:
        # So that the last superuser cannot lock everyone out.
        return (*self.readonly_fields, *(HELP if obj == request.user else ()))

    def has_delete_permission(self, request: Any, obj: object = None) -> bool:
        return super().has_delete_permission(request) and obj != request.user

    def get_deleted_objects(self, objs: Any, request: Any) -> Any:
        listed, counts, _forbidden, protected = super().get_deleted_objects(objs, request)
        return listed, counts, set(), protected  # Their uploads go with them, though nobody may delete one by itself.

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> forms.Field | None:
        if db_field.name == "user_permissions":
            return Roles()
        if db_field.name == "groups":
            return forms.ModelMultipleChoiceField(
                Group.objects.order_by("name"),
                required=False,
                widget=forms.CheckboxSelectMultiple,
                label=_("Groups"),
                help_text=_("A person can read the folders that their groups can."),
            )
        if db_field.name in HELP:
            kwargs["help_text"] = HELP[db_field.name]
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    @admin.display(description=_("Password"))
    def secret(self, user: User) -> str:
        address = reverse("admin:auth_user_password_change", args=[user.pk])
        return format_html('<a href="{}">{}</a>', address, _("Set a new password"))

    @admin.display(description=_("Status"))
    def standing(self, user: User) -> str:
        marks = {_("Superuser"): user.is_superuser, _("Staff"): user.is_staff, _("Inactive"): not user.is_active}
        return format_html_join(" ", '<span class="badge">{}</span>', [(mark,) for mark in marks if marks[mark]])

    @admin.display(description=_("Name"))
    def full_name(self, user: User) -> str:
        return full_name(user)

    @admin.display(description=_("Groups"))
    def member_of(self, user: User) -> str:
        return ", ".join(sorted(group.name for group in user.groups.all()))

    @admin.display(description=_("Folders"))
    def folders(self, user: User) -> str:
        return _grant_links(Grant.objects.filter(group__user=user))


@admin.register(Group)
class GroupAdmin(SuperuserAdmin[Group]):
    list_display = ("name", "members")
    search_fields = ordering = ("name",)
    readonly_fields = ("members", "folders")
    actions = None

    def get_fields(self, request: Any, obj: Group | None = None) -> tuple[str, ...]:
        return ("name", "permissions", *(self.readonly_fields if obj else ()))

    def get_queryset(self, request: Any) -> QuerySet[Group]:
        return super().get_queryset(request).annotate(size=Count("user"))

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> forms.Field | None:
        return Roles() if db_field.name == "permissions" else super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_deleted_objects(self, objs: Any, request: Any) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Django would list every membership row by its key."""
        [group] = objs
        grants = [_("Its access to “%s”") % name for name in group.grants.values_list("folder__name", flat=True)]
        return grants, {str(_("memberships")): group.size, str(_("grants")): len(grants)}, set(), []

    def delete_model(self, request: Any, obj: Group) -> None:
        with write_transaction(request.user):  # A cascade would take the grants away without a record.
            for grant in obj.grants.select_related("folder"):
                set_grant(request.user, grant.folder, obj, None)
            obj.delete()

    @admin.display(description=_("Members"), ordering="size")
    def members(self, group: Any) -> str:
        people = reverse("admin:auth_user_changelist", query={"groups__id__exact": group.pk})
        return format_html('<a href="{}">{}</a>', people, group.size)

    @admin.display(description=_("Folders"))
    def folders(self, group: Group) -> str:
        return _grant_links(group.grants.all())
