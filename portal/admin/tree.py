"""The tree of guides, the queue that compiles it, and its download as skills."""

from collections import Counter
from dataclasses import replace
from io import BytesIO

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent.audit import chain
from knowledge import claude
from knowledge.access import Reader, folder_ids, user_named
from knowledge.actions.guides import pin, recompile, retry
from knowledge.errors import NotFound, Refused
from knowledge.models import Level
from knowledge.models.tree import Kind, Pin
from knowledge.transactions import write_transaction
from knowledge.tree import browsing, pins, status
from knowledge.tree.export import output
from portal.admin.base import errors_on, paged, render
from portal.admin.editable import EditableFolders
from portal.guard import SignedIn

# In the order of their need for attention, each with its badge's colour.
STATES = {
    "failed": (_("Failed"), "error"),
    "running": (_("Running"), "warning"),
    "waiting": (_("Waiting"), "warning"),
    "done": (_("Done"), "success"),
}


class GuideForm(forms.Form):
    text = forms.CharField(
        label=_("Guide"),
        widget=forms.Textarea({"rows": 5}),
        max_length=1000,
        help_text=_("Say what lies below and which exceptions apply. A guide steers the search, and is never cited."),
    )
    version = forms.IntegerField()
    seen = forms.CharField(required=False)  # The guide as it read when the page was opened.


def roots(request: SignedIn) -> HttpResponse:
    reader = _editor(request)
    return render(
        request,
        "tree/roots",
        _("Tree"),
        measures=status.measure(reader.folder_ids),
        review=[(guide, Pin(guide.pin).label) for guide in pins.needing_review(request.user)],
        **_listing(request, reader, browsing.roots(reader)),
    )


def node(request: SignedIn, id: str) -> HttpResponse:
    guide = pins.guides(request.user, [id]).get(id)
    if guide is None:
        raise NotFound
    reader = _editor(request)
    path = browsing.paths(reader, [id]).get(id, [])
    # A card is not offered for pinning, since it may mention siblings that are restricted later.
    is_card = guide.source == "model" and (not path or (len(path) > 1 and path[-1].guide == guide.text))
    form = GuideForm(request.POST or None, initial={"text": "" if is_card else guide.text})
    form.fields["text"].required = pinning = "unpin" not in request.POST
    if form.is_valid():
        with errors_on(form):
            data = form.cleaned_data
            _pin(request.user, id, data["text"] if pinning else "", data["version"], data["seen"])
            messages.success(request, _("The guide is pinned.") if pinning else _("The guide is no longer pinned."))
            return redirect(request.path)
    return render(
        request,
        "tree/node",
        guide.label,
        guide=guide,
        notice=guide.pin and Pin(guide.pin).label,
        form=form,
        is_card=is_card,
        path=path[:-1],
        entry=path[-1] if path else None,
        also=browsing.see_also(reader, [id]).get(id, []),
        **_listing(request, reader, browsing.children(reader, [id]).get(id, [])),
    )


def queue(request: SignedIn) -> HttpResponse:
    folders, order = EditableFolders(request.user), list(STATES)
    statuses = sorted(status.statuses(request.user), key=lambda each: (order.index(each.state), -each.fallbacks))
    page, tally = paged(request, statuses), Counter(each.state for each in statuses)
    return render(
        request,
        "tree/queue",
        _("Compile queue"),
        page=page,
        rows=[(each, folders.name(each.folder.pk), *STATES[each.state]) for each in page],
        tally=[(label, tally[state]) for state, (label, _tone) in STATES.items()],
        tokens=sum(each.input_tokens + each.output_tokens for each in statuses),
        cost=sum(each.cost for each in statuses),
        busy=tally["running"] + tally["waiting"],
    )


def compile_status(request: SignedIn, pk: int) -> HttpResponse:
    """One folder's tree in figures, and what compiling it all again would cost."""
    folders = EditableFolders(request.user)
    folder = folders.get(pk)
    if request.method == "POST":
        (recompile if "full" in request.POST else retry)(request.user, folder)
        messages.success(request, _("“%s” is queued for compiling.") % folder.name)
        return redirect("admin:knowledge_node_queue")
    alone = replace(Reader.of(request.user), folder_ids=frozenset([pk]))
    return render(
        request,
        "tree/compile",
        _("Compile status"),
        crumbs=folders.paths[pk],
        node=next((entry.id for entry in browsing.roots(alone)), None),
        measures=status.measure(folders.within(folder)),
        estimate=pk in folder_ids(request.user, Level.MANAGE) and status.estimate(request.user, folder),
        page=paged(request, pins.fallbacks(request.user, folder)),
        connected=claude.configured(),
    )


def skills(request: SignedIn) -> HttpResponseBase:
    form = forms.Form(request.POST or None)
    if request.user.is_superuser:
        form.fields["username"] = forms.CharField(
            label=_("Include what this user can read"),
            help_text=_("Whoever gets the files can read all of it, so name someone with the same access as them."),
        )
    if form.is_valid():
        with errors_on(form):
            name = form.cleaned_data.get("username")
            reader = Reader.of(user_named(name) if name else request.user)
            archive = output.archive(reader)
            details = {"as": reader.user.username, "folders": sorted(reader.folder_ids)}
            chain.append("skills.exported", request.user.username, details)
            return FileResponse(BytesIO(archive), as_attachment=True, filename="skills.zip")
    return render(request, "tree/skills", _("Download as skills"), form=form)


def _pin(user: User, id: str, text: str, version: int, seen: str) -> None:
    with write_transaction(user):
        now = pins.guides(user, [id]).get(id)
        if now and now.source == "pinned" and now.text != seen:
            raise Refused(gettext("Someone else pinned this guide while you were writing. Your text is kept below."))
        pin(user, id, text, version)


def _editor(request: SignedIn) -> Reader:
    """Admin shows the folders that the user may edit, not all that they may read."""
    return replace(Reader.of(request.user), folder_ids=folder_ids(request.user, Level.EDIT))


def _listing(request: SignedIn, reader: Reader, entries: list[browsing.TreeEntry]) -> dict[str, object]:
    page = paged(request, entries)
    guides = pins.guides(request.user, [entry.id for entry in page])
    below = browsing.children(reader, [entry.id for entry in page if not entry.is_leaf])
    rows = [(entry, Kind(entry.kind).label, guides.get(entry.id), below.get(entry.id, [])) for entry in page]
    return {"page": page, "rows": rows}
