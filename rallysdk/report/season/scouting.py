"""The charts of a player's profile: their serve, their placement, and how their points end."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from rallysdk import words
from rallysdk.report import labels
from rallysdk.report.charts import ALL_SETS, Bar, BarChart, CourtMap, HalfCourt, HeatCell, PlayerMap
from rallysdk.statistics.findings import MIN_SAMPLES
from rallysdk.statistics.profile import OPPONENTS, OWN, PARTNER, PlayerProfile

MIN_SHOWN = 20
"""A chart needs this many points or shots."""


@dataclass(frozen=True)
class ScoutingTopic:
    title: str
    map: CourtMap | None
    charts: list[BarChart]


def scouting_topics(profile: PlayerProfile) -> list[ScoutingTopic]:
    note = labels.placement_note(profile.sport, "shots")
    placement = _shares(profile, {"Direction": labels.DIRECTIONS, "Depth": labels.DEPTHS}, note)
    lengths = _shares(profile, {"Won by rally length": labels.LENGTHS})
    topics = [
        ScoutingTopic("Serve patterns", _heat_map(profile, serves=True), [*_serves(profile)]),
        ScoutingTopic("Where they hit", _heat_map(profile, serves=False), [*placement]),
        ScoutingTopic("How points end", None, [*_endings(profile), *lengths]),
    ]
    return [topic for topic in topics if topic.map or topic.charts]


def _shares(profile: PlayerProfile, charts: Mapping[str, Mapping[str, str]], note: str = "") -> Iterator[BarChart]:
    for title, rows in charts.items():
        shares = [(label, profile.count(OWN, name), profile.sample_size(name)) for name, label in rows.items()]
        if bars := [_bar(label, count, of) for label, count, of in shares if of >= MIN_SHOWN]:
            yield BarChart(title, bars, note)


def _serves(profile: PlayerProfile) -> Iterator[BarChart]:
    serves = profile.good_serves()
    for side in ("right", "left"):
        if len(these := serves.filter(service_court=side)) >= MIN_SHOWN:
            bars = []
            for name, label in labels.SERVE_ZONES.items():
                won = these.filter(statistic=name)["won"]
                more = f", won {words.percent(int(won.sum()) / won.count())}" if won.count() >= MIN_SAMPLES else ""
                bars.append(_bar(label, len(won), len(these), more))
            yield BarChart(f"From the {side} court", bars, labels.placement_note(profile.sport, "serves"))


def _endings(profile: PlayerProfile) -> Iterator[BarChart]:
    def by_stroke(kind: str) -> dict[str, int]:
        named = {label: profile.count(OWN, f"{kind}_{key}") for key, label in labels.strokes(profile.sport).items()}
        named["Other"] = profile.count(OWN, kind) - sum(named.values())
        return {f"{name} {kind}": count for name, count in named.items()}

    won = by_stroke("winners") | {
        "Aces": profile.count(OWN, "aces"),
        "Partner’s winners": profile.count(PARTNER, "winners", "aces"),
        "Opponents’ errors": profile.count(OPPONENTS, "errors", "double_faults"),
    }
    lost = by_stroke("errors") | {
        "Double faults": profile.count(OWN, "double_faults"),
        "Partner’s errors": profile.count(PARTNER, "errors", "double_faults"),
        "Opponents’ winners": profile.count(OPPONENTS, "winners", "aces"),
    }
    for title, counts in (("How they win points", won), ("How they lose points", lost)):
        if (total := sum(counts.values())) >= MIN_SHOWN:
            ranked = sorted(counts.items(), key=lambda pair: -pair[1])
            bars = [_bar(label, count, total) for label, count in ranked if count]
            yield BarChart(title, bars, "Points whose ending was seen.", lost=counts is lost)


def _heat_map(profile: PlayerProfile, *, serves: bool) -> CourtMap | None:
    court, shots = profile.sport.court, profile.good_shots(serves=serves)
    if len(shots) < MIN_SHOWN:
        return None
    back_m = court.singles_service_depth_m[1] if serves else court.half_length_m
    view, cell_m = HalfCourt(court, 1.12 * back_m), court.singles_half_width_m / (6 if serves else 4)
    left_m = (pl.col("right_m") / cell_m).floor() * cell_m
    top_m = ((pl.col("ahead_m") - back_m) / cell_m).ceil().clip(upper_bound=0) * cell_m + back_m
    by_cell = shots.with_row_index().group_by(left_m, top_m).agg("index").sort("right_m", "ahead_m").rows()
    most = max(len(ids) for _, _, ids in by_cell)
    cells = [HeatCell(view.point(x_m, y_m), {ALL_SETS: round(len(ids) / most, 2)}, ids) for x_m, y_m, ids in by_cell]
    kind = "serves" if serves else "rally shots"
    note = words.joined(
        f"{len(shots):,} good {kind}, hit from the bottom.", "next_hit" in shots["end_kind"] and labels.RETURNED
    )
    maps, cell_size = [PlayerMap(OWN, "near", cells=cells)], round(view.length(cell_m), 1)
    return CourtMap(f"Where {kind} go", note, view.diagram(profile.doubles), maps, cell_size=cell_size)


def _bar(label: str, count: int, of: int, more: str = "") -> Bar:
    return Bar(label, round(count / of, 3), words.percent(count / of), f"{count:,} of {of:,}{more}")
