"""What there is to draw on each frame of a match's video. Per-frame rows are read a minute at a time."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rallysdk.arrays import Floats
from rallysdk.geometry.camera import Camera
from rallysdk.timeline.schemas import BOX, CAMERA
from rallysdk.timeline.spans import TAIL_S
from rallysdk.timeline.timeline import Timeline

WINDOW_S = 60.0
TRAIL_S = 0.45
SAME_FRAME_S = 5e-5


class DrawnPlayer(NamedTuple):
    name: str
    box_px: Floats
    """Left, top, right and bottom. In this and the other arrays, what is unknown is NaN."""
    place_m: Floats
    pose: Floats


class DrawnEvent(NamedTuple):
    frame: int
    time_s: float
    kind: str
    inferred: bool
    call: str | None
    """This and `close` are those of the shot that the event ends."""
    close: bool | None
    pixel: Floats
    place_m: Floats


class DrawnShot(NamedTuple):
    rally: int
    number: int
    player: str | None
    stroke: str | None
    speed_kmh: float | None


@dataclass(frozen=True)
class Annotations:
    time_s: float
    trail_px: Floats
    """The ball in the last few frames (n, 2), up to this one."""
    camera: Camera | None
    players: list[DrawnPlayer]
    events: list[DrawnEvent]
    """The rally's events so far."""
    shot: DrawnShot | None
    """The rally's latest shot."""
    score: str | None


class AnnotationReader:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._window_s = timeline, (math.inf, -math.inf)
        calls = timeline.shots.select("call", "close", frame="end_frame").unique("frame")
        self._events = timeline.events.join(calls, on="frame", how="left").sort("frame", "time_s").collect()
        shots = timeline.shots.select("hit_frame", "rally", "shot", "player", "stroke", "launch_speed_kmh")
        self._shots = shots.sort("hit_frame").collect()
        self._courts = timeline.courts.select("frame", *CAMERA).collect()
        ended = timeline.points.sort("point").select(pl.col("end_s").forward_fill().fill_null(0), "score")
        self._scores = ended.collect()

    def at(self, time_s: float) -> Annotations:
        if not self._window_s[0] <= time_s < self._window_s[1]:
            self._read(time_s)
        first, end = np.searchsorted(self._times_s, (time_s - TRAIL_S, time_s + SAME_FRAME_S))
        frame = self._frames[end - 1] if end else -1
        rally, event_s = _latest(self._events["frame", "rally", "time_s"], frame) or (None, -math.inf)
        rally = rally if time_s - event_s < 2 * TAIL_S else None
        shot, camera, source = _latest(self._shots, frame), _latest(self._courts, frame), self._timeline.about.source
        (score,) = _latest(self._scores, time_s) or (None,)
        return Annotations(
            time_s,
            self._balls_px[first:end],
            Camera(source.width_px, source.height_px, *camera) if camera and None not in camera else None,
            self._players.get(frame, []),
            [event for event in self._rallies.get(rally, []) if event.frame <= frame],
            DrawnShot(*shot) if shot and shot[0] == rally else None,
            score,
        )

    def _read(self, time_s: float) -> None:
        self._window_s = time_s, time_s + WINDOW_S
        near = pl.col("time_s").is_between(time_s - 2 * TAIL_S, time_s + WINDOW_S + 1)
        frames = self._timeline.frames.filter(near).select("frame", "time_s", "ball_x", "ball_y").collect()
        self._frames, self._times_s = frames["frame"].to_list(), frames["time_s"].to_numpy()
        self._balls_px = frames["ball_x", "ball_y"].to_numpy()
        within = pl.col("frame").is_between(min(self._frames, default=0), max(self._frames, default=-1))
        players = self._timeline.players.filter(within).collect()
        self._players: dict[int, list[DrawnPlayer]] = {}
        arrays = players.select(*BOX).to_numpy(), players["x_m", "y_m"].to_numpy(), players["pose"].to_numpy()
        for frame, name, *fields in zip(players["frame"], players["player"], *arrays, strict=True):
            self._players.setdefault(frame, []).append(DrawnPlayer(name, *fields))
        events = self._events.filter(pl.col("rally").is_not_null() & near.any().over("rally"))
        facts = events.select("frame", "time_s", "kind", pl.col("source") == "inferred", "call", "close")
        places = events["ball_x", "ball_y"].to_numpy(), events["x_m", "y_m"].to_numpy()
        self._rallies: dict[int | None, list[DrawnEvent]] = {}
        for rally, *fields in zip(events["rally"], *facts, *places, strict=True):
            self._rallies.setdefault(rally, []).append(DrawnEvent(*fields))


def _latest(table: pl.DataFrame, until: float) -> tuple[Any, ...] | None:
    """The other values of the last row whose first column, which is sorted, is at most `until`."""
    count = table.to_series().search_sorted(until, "right")
    return table.row(count - 1)[1:] if count else None
