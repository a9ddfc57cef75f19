"""What Prometheus reads. Request times are this process's own; the rest comes from the database."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, Min, Sum
from django.utils import timezone
from prometheus_client import REGISTRY, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from agent.models import Walk
from knowledge.models.tree import Compile
from knowledge.models.uploads import Upload

REQUEST_SECONDS = Histogram("tadoru_request_seconds", "Time until a response begins.", ["method", "route", "status"])
TOTALS = {
    "walks": Count("pk"),
    "walk_seconds": Sum("seconds"),
    "walk_dollars": Sum("cost"),
    "walk_model_calls": Sum("model_calls"),
}


class DatabaseMetrics(Collector):
    def describe(self) -> list[GaugeMetricFamily]:
        return []  # Otherwise registering would run the queries.

    def collect(self) -> Iterator[GaugeMetricFamily]:
        labels = ["status", "ending", "navigator"]
        recent = Walk.objects.filter(started__gte=timezone.now() - timedelta(hours=1))
        rows = list(recent.order_by().values(*labels).annotate(**TOTALS))
        for name in TOTALS:
            family = GaugeMetricFamily(f"tadoru_{name}_last_hour", "Summed over the last hour's walks.", labels=labels)
            for row in rows:
                family.add_metric([row[label] for label in labels], row[name])
            yield family

        oldest = {
            "compile": Compile.objects.aggregate(at=Min("since"))["at"],
            "upload": Upload.objects.filter(state__in=Upload.ACTIVE).aggregate(at=Min("created"))["at"],
        }
        family = GaugeMetricFamily("tadoru_backlog_seconds", "The age of the oldest unfinished job.", labels=["kind"])
        for kind, since in oldest.items():
            family.add_metric([kind], (timezone.now() - since).total_seconds() if since else 0)
        yield family


REGISTRY.register(DatabaseMetrics())
