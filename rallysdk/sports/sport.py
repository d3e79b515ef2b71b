"""What makes up a sport. Metres count from the ground under the middle of the net:
x to the camera's right, y towards the far end, z up.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rallysdk.arrays import Floats
from rallysdk.sports.scoring import Scoring

CORNER_NAMES = ("far_left", "far_right", "near_right", "near_left")
Segment = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True)
class Court:
    """Sizes are to the lines' outer edges, as in the rules."""

    half_length_m: float
    doubles_half_width_m: float
    singles_half_width_m: float
    line_width_m: float
    lines: tuple[Segment, ...]
    """The middle of each painted line, running along x or along y."""
    singles_service_depth_m: tuple[float, float]
    """From and to which distance from the net a serve may land."""
    doubles_service_depth_m: tuple[float, float]
    doubles_service_half_width_m: float
    net_centre_height_m: float
    net_post_height_m: float
    net_post_x_m: float
    net_bottom_m: float
    run_off_m: tuple[float, float]
    """How far beside and behind the lines a player may go during a rally."""

    @cached_property
    def corners(self) -> Floats:
        """The outer doubles corners as (4, 3) points, in the order of `CORNER_NAMES`."""
        signs = np.array([(-1, 1, 0), (1, 1, 0), (1, -1, 0), (-1, -1, 0)], float)
        return np.asarray(signs * (self.doubles_half_width_m, self.half_length_m, 0))

    @cached_property
    def landmarks(self) -> Floats:
        """Where painted lines meet, and where the outer sidelines pass under the net, as (n, 3) points."""
        reach = self.line_width_m
        along = [(a[0], *sorted((a[1], b[1]))) for a, b in self.lines if a[0] == b[0]]
        across = [(a[1], *sorted((a[0], b[0]))) for a, b in self.lines if a[1] == b[1]]
        points = {
            (x, y, 0.0)
            for x, near, far in along
            for y, left, right in across
            if near - reach <= y <= far + reach and left - reach <= x <= right + reach
        }
        outer = max(x for x, _, _ in along)
        return np.array(sorted(points | {(-outer, 0.0, 0.0), (outer, 0.0, 0.0)}))

    @cached_property
    def named_points(self) -> dict[str, tuple[float, float]]:
        """Ground points that a user can point out. `service` is where the (short) service line meets the singles
        sideline, and `t` where it meets the centre line; `net` is on the doubles sideline, under the net.
        """
        service_m = self.singles_service_depth_m[0] or self.singles_service_depth_m[1]
        points = {"net_left": (-self.doubles_half_width_m, 0.0), "net_right": (self.doubles_half_width_m, 0.0)}
        for end, along in (("far", 1), ("near", -1)):
            points[f"{end}_t"] = 0.0, along * service_m
            for side, across in (("left", -1), ("right", 1)):
                points[f"{end}_{side}"] = across * self.doubles_half_width_m, along * self.half_length_m
                points[f"{end}_{side}_singles"] = across * self.singles_half_width_m, along * self.half_length_m
                points[f"{end}_{side}_service"] = across * self.singles_half_width_m, along * service_m
        return dict(sorted(points.items()))

    def net_height_m(self, x_m: Floats) -> Floats:
        rise = self.net_post_height_m - self.net_centre_height_m
        return self.net_centre_height_m + rise * np.minimum(np.abs(x_m) / self.net_post_x_m, 1)


@dataclass(frozen=True)
class Ball:
    """The ball or the shuttle."""

    radius_m: float
    footprint_radius_m: float
    """Of what touches the ground. A shuttle lands on the tip of its cork."""
    drag_length_m: float
    """Drag slows it by speed² / this."""
    restitution: float
    """The share of its vertical speed that a bounce returns."""
    bounce_grip: float
    """The share of its horizontal speed that a bounce keeps."""
    top_speed_kmh: float
    """Above any record: a faster reading is a tracking fault."""
    colour: tuple[int, int, int]

    @property
    def plays_on_after_bounce(self) -> bool:
        return self.restitution > 0


@dataclass(frozen=True)
class Sport:
    name: str
    ball_name: str
    court: Court
    ball: Ball
    serve_attempts: int
    scoring: Scoring = field(compare=False)
    strokes: tuple[str, ...]


def lengthwise(x_m: float, from_y_m: float, to_y_m: float) -> Segment:
    return (x_m, from_y_m), (x_m, to_y_m)


def crosswise(y_m: float, half_width_m: float) -> Segment:
    return (-half_width_m, y_m), (half_width_m, y_m)
