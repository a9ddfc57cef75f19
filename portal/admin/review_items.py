"""The list of what editors should look at because something else has changed."""

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.access import editable_documents, folder_ids
from knowledge.models import Level, Section
from knowledge.references import reviewing
from portal.admin.base import number_in, paged, render
from portal.guard import SignedIn
from portal.pages.passages import SECTIONS_A_PAGE


def listing(request: SignedIn) -> HttpResponse:
    user, closed, document = request.user, "closed" in request.GET, None
    if request.method == "POST":
        keys = request.POST.get("close") or request.POST.get("reopen") or ""
        reviewing.set_closed(user, [number_in(key) for key in keys.split(",")], "close" in request.POST)
        return redirect(request.get_full_path())
    items = reviewing.items_for(user, closed).select_related("document", "cause__document", "undone_by")
    if "document" in request.GET:
        document = get_object_or_404(editable_documents(user), pk=number_in(request.GET["document"]))
        items = items.filter(document=document)
    page = paged(request, items.defer("cause__text", "undone_by__text").order_by("-closed", "-pk"))
    sections = Section.objects.only("key", "label", "position", "revision")
    own = sections.filter(key__in=[item.section for item in page], revision__state="published")
    own = own.alias(started=Q(revision__effective__lte=timezone.localdate()))
    places = {each.key: each for each in own.order_by("started", "revision")}
    causes = sections.filter(
        revision__any=[item.cause_id for item in page], key__in=[item.cause_section for item in page]
    )
    labels = {(each.revision_id, each.key): each.label for each in causes}
    editable = folder_ids(user, Level.EDIT)
    for item in page:
        item.place, item.cause_label = places.get(item.section), labels.get((item.cause_id, item.cause_section))
        item.page = item.place.position // SECTIONS_A_PAGE + 1 if item.place else 1
        item.edits_cause = item.cause.document.folder_id in editable
    shown = ",".join(str(item.pk) for item in page)
    return render(
        request, "documents/review_list", _("To review"), page=page, closed=closed, document=document, shown=shown
    )
