"""How the service is doing, and two lists that lead to fixes."""

from collections import defaultdict
from datetime import date, time, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Aggregate, Count, FloatField, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from agent.audit import chain
from agent.history.steps import routes
from agent.history.visibility import REHEARSALS, WalkVisibility, readable_by, reviewable_walks
from agent.models import Status, Walk
from knowledge.access import Reader, folder_ids
from knowledge.models import Level
from knowledge.tree import browsing
from portal.guard import SignedIn
from portal.review.charts import Chart, Series
from portal.review.filters import local_time
from portal.review.route import backtracks
from portal.review.topics import by_topic

PERIODS = {"7": 7, "30": 30, "90": 90}
OUTCOMES = (Status.ANSWERED, Status.NOT_FOUND, Status.FAILED)
LATEST = 500  # Each of the two lists is made from this many walks.
ROWS = 15


class Percentile(Aggregate):
    function = "percentile_cont"
    template = "%(function)s(%(share)s) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = FloatField()


FIGURES = {
    "questions": Count("pk"),
    **{status.value: Count("pk", filter=Q(status=status)) for status in OUTCOMES},
    "median": Percentile("seconds", share=0.5),
    "slow": Percentile("seconds", share=0.95),
    "spent": Sum("cost"),
}


def statistics(request: SignedIn) -> HttpResponse:
    period = PERIODS.get(request.GET.get("days", ""), 30)
    days = [timezone.localdate() - timedelta(days=back) for back in reversed(range(period))]
    # Leave out what nobody asked in earnest: tests, trials, and the single tool calls of MCP clients.
    walks = reviewable_walks(request.user).filter(started__gte=local_time(days[0], time.min), status__in=OUTCOMES)
    walks = walks.exclude(REHEARSALS).exclude(navigator="client")
    unanswered = list(walks.filter(status=Status.NOT_FOUND).order_by("-started").only("question", "started")[:LATEST])
    topics = [[unanswered[n] for n in group] for group in by_topic([walk.question for walk in unanswered])[:ROWS]]
    chain.append("statistics.viewed", request.user.username, {"days": period})
    context = {
        "period": period,
        "periods": PERIODS.values(),
        "since": days[0],
        "totals": walks.aggregate(**FIGURES, wrong=Count("pk", filter=Q(review__helpful=False))),
        "charts": _charts(walks, days),
        "topics": topics,
        "backtracks": _backtracks(request.user, walks),
    }
    return render(request, "portal/review/statistics.html", context)


def _charts(walks: QuerySet[Walk], days: list[date]) -> list[Chart]:
    daily: dict[date, Any] = {row["day"]: row for row in walks.values(day=TruncDate("started")).annotate(**FIGURES)}

    def series(name: str, figure: str) -> Series:
        return Series(name, figure, [daily[day][figure] if day in daily else 0 for day in days])

    latency = [series(_("95th percentile"), "slow"), series(_("Median"), "median")]
    return [
        Chart(_("Questions a day, by outcome"), days, [series(str(status.label), status) for status in OUTCOMES]),
        Chart(_("Seconds to a full answer"), days, latency, decimals=1, stacked=False),
        Chart(_("Cost of answers a day"), days, [series(_("US dollars"), "spent")], decimals=2),
    ]


def _backtracks(reviewer: User, walks: QuerySet[Walk]) -> list[dict[str, Any]]:
    # To turn back takes two turns of tool calls, and a third call to answer.
    long = list(walks.filter(readable_by(reviewer), model_calls__gte=3).order_by("-started")[:LATEST])
    visibility = WalkVisibility.of(reviewer, long)
    steps, left = routes(visibility, long), defaultdict(list)
    places: dict[str, str] = {}
    for view in map(visibility.view, long):
        for path in backtracks(steps[view.walk.pk], {citation["section"] for citation in view.citations}):
            node = path[-1][0]
            left[node].append(view.walk)
            places.setdefault(node, " › ".join(label for _id, label in path))
    worst = sorted(left, key=lambda node: -len(left[node]))[:ROWS]
    paths = browsing.paths(Reader.of(reviewer), worst)
    editable = folder_ids(reviewer, Level.EDIT) if reviewer.is_staff else frozenset()
    return [
        {
            "place": places[node],
            "walks": left[node],
            "entry": (entry := paths[node][-1] if paths.get(node) else None),
            "editable": entry and entry.folder in editable,
        }
        for node in worst
    ]
