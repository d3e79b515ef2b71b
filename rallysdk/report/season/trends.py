"""A player's figures from match to match."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from math import ceil, floor

from rallysdk import words
from rallysdk.report.charts import Place, TrendChart
from rallysdk.report.labels import OVERVIEW, SERVE
from rallysdk.statistics.display_names import stroke_name
from rallysdk.statistics.findings import MIN_SAMPLES
from rallysdk.statistics.season import Appearance, SeasonMatch, WeightedValue, fastest_stroke, pooled
from rallysdk.units import Units, speed_unit

SIZE = 300, 90
"""Of a chart, in the drawing's units."""
SMOOTHED_MATCHES = 5
MIN_MATCHES = 4
"""A line, and a comparison of the season's halves, need this many matches."""
ENDED = "points seen to end"
_SHARES = "points_won", "service_points_won", "return_points_won", "first_serves_in", "second_serve_won"


@dataclass(frozen=True)
class Metric:
    """A figure that is followed from match to match."""

    label: str
    basis: str
    """What it counts: points or shots."""
    read: Callable[[Appearance], WeightedValue]
    scale: float = 100
    unit: str = "%"

    def over(self, appearances: Sequence[Appearance]) -> WeightedValue:
        return pooled([self.read(appearance) for appearance in appearances])

    def write(self, appearances: Sequence[Appearance]) -> str:
        """A dash if it rests on too few samples."""
        value, samples = self.over(appearances)
        if samples < MIN_SAMPLES:
            return "–"
        return words.percent(value) if self.unit == "%" else words.number(value * self.scale, self.unit)


def metrics(matches: Sequence[SeasonMatch], units: Units) -> list[Metric]:
    """The metrics that any of these matches has. They are all of one sport."""
    known, label = {statistic for match in matches for statistic, _ in match.counts}, OVERVIEW | SERVE
    kinds = (_SHARES, "points", Appearance.share), (("winners", "errors"), ENDED, Appearance.share_of_endings)
    found = [
        Metric(label[name], basis, partial(read, statistic=name))
        for names, basis, read in kinds
        for name in names
        if name in known
    ]
    if stroke := fastest_stroke(matches):
        (unit, per_kmh), speed = speed_unit(units), cache(partial(Appearance.median_speed_kmh, stroke=stroke))
        found.append(Metric(f"{stroke_name(stroke).capitalize()} speed", "shots", speed, per_kmh, unit))
    return found


def when(match: SeasonMatch) -> str:
    """Its date, or else its name."""
    return words.day(match.about.date) if match.about.date else match.label


def trend(metric: Metric, appearances: Sequence[Appearance]) -> TrendChart | None:
    """None if there is too little play. A match with too few samples counts in the total, but has no dot."""
    shown = [one for one in appearances if metric.read(one).weight >= MIN_SAMPLES]
    if len(shown) < 2:
        return None
    values = [metric.read(one).value * metric.scale for one in shown]
    low = 10 * floor(min(values) / 10)
    high = max(10 * ceil(max(values) / 10), low + 10)

    def place(at: Appearance, averaged: Sequence[Appearance]) -> Place:
        height = (metric.over(averaged).value * metric.scale - low) / (high - low)
        return round(SIZE[0] * (appearances.index(at) + 0.5) / len(appearances), 1), round(SIZE[1] * (1 - height), 1)

    dots, line, reach = [], [], SMOOTHED_MATCHES // 2
    for rank, one in enumerate(shown):
        about = f"{metric.write([one])} against {one.opponent}, {when(one.match)}"
        dots.append((place(one, [one]), one.won is False, about))
        line.append(place(one, shown[max(0, rank - reach) : rank + reach + 1]))
    dated = [one for one in shown if one.match.date]
    change, half = "", len(dated) // 2
    if len(dated) >= MIN_MATCHES:
        change = f"{metric.write(dated[:half])} in the first {half}, {metric.write(dated[-half:])} in the last {half}"
    basis = f"{'of' if metric.unit == '%' else 'over'} {metric.over(appearances).weight:,} {metric.basis}"
    dot_size, limits = 3.5 if len(dots) <= 40 else 2, (str(high), str(low))
    line *= len(line) >= MIN_MATCHES
    return TrendChart(metric.label, metric.write(appearances), basis, change, dots, dot_size, line, limits, SIZE)
