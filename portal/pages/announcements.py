"""What a reader has been told of, and confirming it."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import BooleanField, ExpressionWrapper, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from knowledge.access import Reader
from knowledge.changes import announced, announcing
from knowledge.errors import Conflict, NotFound
from portal.guard import SignedIn


class ConfirmForm(forms.Form):
    effective = forms.DateField()


def listing(request: SignedIn) -> HttpResponse:
    reader, done = Reader.of(request.user), ExpressionWrapper(Q(confirmed__isnull=False), BooleanField())
    page = Paginator(announced.told(reader).order_by(done, "-announcement", "pk"), 50).get_page(request.GET.get("page"))
    context = {"page": page, "wordings": announced.with_messages(reader, list(page))}
    return render(request, "portal/pages/announcements.html", context)


@require_POST
def confirm(request: SignedIn, pk: int) -> HttpResponse:
    if not (form := ConfirmForm(request.POST)).is_valid():
        raise NotFound
    try:
        announcing.confirm(request.user, pk, form.cleaned_data["effective"])
        messages.success(request, _("Thank you. Your confirmation was recorded."))
    except Conflict as conflict:
        messages.warning(request, str(conflict))
    return redirect("announcements")
