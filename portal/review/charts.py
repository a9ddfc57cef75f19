"""Bar charts as numbers for an SVG that is 100 units high."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Series:
    name: str
    style: str
    values: Sequence[float]  # One for each day.


@dataclass(frozen=True)
class Chart:
    title: str
    days: Sequence[date]
    series: Sequence[Series]
    decimals: int = 0
    stacked: bool = True  # Otherwise each series is drawn in front of those before it.

    @property
    def rows(self) -> list[tuple[date, tuple[float, ...]]]:
        return list(zip(self.days, zip(*(series.values for series in self.series), strict=True), strict=True))

    @property
    def top(self) -> float:
        """A round number that no bar passes, and whose half can be written with the chart's decimals."""
        highest = max(2 / 10**self.decimals, *((sum if self.stacked else max)(values) for _day, values in self.rows))
        unit = 10.0 ** math.floor(math.log10(highest))
        return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= highest)

    @property
    def ticks(self) -> tuple[float, float, float]:
        return self.top, self.top / 2, 0

    @property
    def bars(self) -> list[dict[str, object]]:
        bars, top = [], self.top
        for x, (day, values) in enumerate(self.rows):
            base = 0.0
            for series, value in zip(self.series, values, strict=True):
                height = 100 * value / top
                if value:
                    box = {"x": f"{x + 0.15:.2f}", "y": f"{100 - base - height:.2f}", "height": f"{height:.2f}"}
                    bars.append({"day": day, "series": series, "value": value, **box})
                base += height if self.stacked else 0
        return bars
