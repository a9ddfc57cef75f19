"""What Prometheus reads. Request times are this process's own; the rest comes from the database."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, Sum
from django.utils import timezone
from prometheus_client import REGISTRY, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from agent.models import Walk

REQUEST_SECONDS = Histogram("tadoru_request_seconds", "Time until a response begins.", ["method", "route", "status"])
TOTALS = {
    "walks": Count("pk"),
    "walk_seconds": Sum("seconds"),
    "walk_dollars": Sum("cost"),
    "walk_model_calls": Sum("model_calls"),
}


class Work(Collector):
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


REGISTRY.register(Work())
