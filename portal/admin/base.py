"""What the admin's pages share. One kind of ModelAdmin is scoped by folder grants, and one is for superusers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

from django.contrib import admin
from django.core.paginator import Page, Paginator
from django.db.models import Model
from django.forms import BaseForm, ModelForm
from django.http import HttpResponse
from django.template.response import TemplateResponse

from knowledge.errors import NotFound, Refused
from portal.guard import SignedIn

M = TypeVar("M", bound=Model)
PAGE = 50


class BaseAdmin(admin.ModelAdmin[M]):
    list_per_page = PAGE
    show_facets = admin.ShowFacets.NEVER

    def history_view(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotFound  # Django looks the object up before it checks rights, which would tell what exists.


class SuperuserAdmin(BaseAdmin[M]):
    """What reaches beyond any one folder. Model permissions do not open it."""

    def has_module_permission(self, request: Any, obj: object = None) -> bool:
        return bool(request.user.is_superuser)

    has_view_permission = has_add_permission = has_change_permission = has_delete_permission = has_module_permission


class ScopedAdmin(BaseAdmin[M]):
    """Any staff user may list what `get_queryset` gives them. Subclasses allow more through the permission hooks."""

    list_display_links = None

    def has_view_permission(self, request: Any, obj: M | None = None) -> bool:
        return obj is None

    def has_change_permission(self, request: Any, obj: M | None = None) -> bool:
        return False

    has_delete_permission = has_change_permission

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        """Django would filter by any column that an address names."""
        return lookup in [getattr(each, "parameter_name", "") for each in self.list_filter]

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        """The actions write to the audit log, so Django's own history is not kept."""

    log_change = log_deletions = log_addition

    def get_object(self, request: Any, object_id: str, from_field: str | None = None) -> M:
        if (found := super().get_object(request, str(number_in(object_id)), from_field)) is None:
            raise NotFound
        return found

    def get_form(self, request: Any, *args: Any, **kwargs: Any) -> type[ModelForm[M]]:
        return type(self.form.__name__, (self.form,), {"request": request})

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        """If the action behind `save_model` refuses, show the form again, with the reason and what was typed."""
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refused as refusal:
            request.refusal = str(refusal)
            return super().changeform_view(request, *args, **kwargs)


class ScopedForm(ModelForm[M]):
    request: SignedIn

    def clean(self) -> None:
        if refusal := getattr(self.request, "refusal", ""):
            self.add_error(None, refusal)


@contextmanager
def errors_on(form: BaseForm) -> Iterator[None]:
    """Show a refusal on the form, which keeps what was typed."""
    try:
        yield
    except Refused as refusal:
        form.add_error(None, str(refusal))


def render(request: SignedIn, template: str, title: object, **context: Any) -> TemplateResponse:
    return TemplateResponse(request, f"admin/{template}.html", {"title": title, **context})


def paged(request: SignedIn, rows: Any, size: int = PAGE) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def number_in(text: object) -> int:
    """A key from an address. What is no number is as missing as any other."""
    if not re.fullmatch(r"[0-9]{1,18}", str(text)):
        raise NotFound
    return int(str(text))
