"""The two kinds of admin: one scoped by folder grants, and one for superusers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NoReturn, TypeVar

from django.contrib import admin
from django.core.paginator import Page, Paginator
from django.db.models import Model
from django.forms import BaseForm
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from knowledge.errors import NotFound, Refused
from portal.guard import SignedIn

M = TypeVar("M", bound=Model)
PAGE = 50


class ScopedAdmin(admin.ModelAdmin[M]):
    """Serves only the views named in `routes`. Django's own would save, delete and list around the actions."""

    routes: ClassVar[dict[str, str]]  # A path, and the name of the `<name>_page` method that serves it.

    def get_urls(self) -> list[URLPattern]:
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return [
            path(route, self.admin_site.admin_view(getattr(self, f"{name}_page")), name=f"{prefix}_{name}")
            for route, name in self.routes.items()
        ]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {"view": True}

    def render(self, request: SignedIn, template: str, title: object, **context: Any) -> TemplateResponse:
        context = {**self.admin_site.each_context(request), "title": title, **context}
        return TemplateResponse(request, f"admin/{template}.html", context)


class SuperuserAdmin(admin.ModelAdmin[M]):
    """What reaches beyond any one folder. Model permissions do not open it."""

    list_per_page = PAGE
    show_facets = admin.ShowFacets.NEVER

    def has_module_permission(self, request: Any, obj: object = None) -> bool:
        return bool(request.user.is_superuser)

    has_view_permission = has_add_permission = has_change_permission = has_delete_permission = has_module_permission

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> NoReturn:
        raise NotFound  # Django looks the object up before it checks rights, which would tell what exists.


@contextmanager
def errors_on(form: BaseForm) -> Iterator[None]:
    """Show a refusal on the form, which keeps what was typed."""
    try:
        yield
    except Refused as refusal:
        form.add_error(None, str(refusal))


def paged(request: SignedIn, rows: Any, size: int = PAGE) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def number_in(text: object) -> int:
    """A key from an address. What is no number is as missing as any other."""
    if not re.fullmatch(r"[0-9]{1,18}", str(text)):
        raise NotFound
    return int(str(text))
