"""Every shot and point as something to list, filter and play."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from rallysdk import words
from rallysdk.report.charts import Ids
from rallysdk.statistics.display_names import stroke_name, team_names
from rallysdk.statistics.match import MatchStatistics
from rallysdk.timeline.spans import padded
from rallysdk.units import Units

OUTCOMES = {"winner": "Winner", "in": "In play", "out": "Out", "net": "Net"}
_WON_BY = {
    "ace": "ace",
    "winner": "winner",
    "double_fault": "opponent’s double fault",
    "out": "opponent hit out",
    "net": "opponent hit the net",
}
BEFORE_HIT_S, AFTER_END_S, USUAL_FLIGHT_S = 1.0, 0.8, 1.0


@dataclass(frozen=True)
class PlaylistItem:
    span_s: tuple[float, float] | None
    """None for a point that the rules call for, but that was not seen."""
    clock: str
    who: str
    team: str | None
    what: str
    aside: str
    facets: dict[str, str | None]
    """What filters match it on. A point has only its set."""


class Playlist:
    """The shots in order, and then the points."""

    def __init__(self, stats: MatchStatistics, units: Units) -> None:
        self.items = [*_shots(stats, units), *_points(stats)]
        self._shots = {frame: index for index, frame in enumerate(stats.shots["hit_frame"])}
        self._points = {point: index for index, point in enumerate(stats.points["point"], len(stats.shots))}

    def ids(self, rows: pl.DataFrame) -> Ids:
        """The index of each row's shot, or of its point if it has no `hit_frame`."""
        frames = rows.get_column("hit_frame", default=pl.Series([None] * len(rows)))
        pairs = zip(frames.to_list(), rows["point"].to_list(), strict=True)
        return [self._points[point] if frame is None else self._shots[frame] for frame, point in pairs]


def _shots(stats: MatchStatistics, units: Units) -> Iterator[PlaylistItem]:
    shots = stats.shots.join(stats.rallies["rally", "end_s"], on="rally", maintain_order="left")
    shown = shots["hit_time_s", "flight_s", "end_s", "set", "player", "stroke", "outcome", "close", "launch_speed_kmh"]
    for hit_s, flight_s, rally_end_s, set_number, player, stroke, outcome, close, speed_kmh in shown.rows():
        end_s = min(hit_s + (flight_s or USUAL_FLIGHT_S), rally_end_s)
        result = outcome and outcome != "in" and OUTCOMES[outcome].lower()
        yield PlaylistItem(
            _rounded(max(hit_s - BEFORE_HIT_S, 0), end_s + AFTER_END_S),
            words.clock(hit_s),
            player or "Unknown player",
            stats.about.teams.get(player),
            words.joined(stroke_name(stroke or "shot"), result, close and "close call", by=" · "),
            words.speed(speed_kmh, units) if speed_kmh else "",
            {"set": _key(set_number), "player": player, "stroke": stroke, "outcome": outcome},
        )


def _points(stats: MatchStatistics) -> Iterator[PlaylistItem]:
    shown = stats.points["rally", "serve_s", "end_s", "set", "winner_team", "shots", "ending", "doubtful", "score"]
    for rally, serve_s, end_s, set_number, team, shots, ending, doubtful, score in shown.rows():
        seen = rally is not None
        length = words.counted(shots, "hit") if seen else "not seen"
        yield PlaylistItem(
            _rounded(*padded(serve_s, end_s)) if seen else None,
            words.clock(serve_s) if seen else "–",
            team_names(stats.about.players).get(team, "Winner unknown"),
            team,
            words.joined(doubtful and "in doubt", _WON_BY.get(ending), length, by=" · "),
            score or "",
            {"set": _key(set_number)},
        )


def _rounded(start_s: float, end_s: float) -> tuple[float, float]:
    return round(start_s, 3), round(end_s, 3)


def _key(number: int | None) -> str | None:
    return None if number is None else str(number)
