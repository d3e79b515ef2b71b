"""In or out, by the rules: a ball that touches a line is in."""

from dataclasses import dataclass

import numpy as np
import shapely

from rallysdk.analysis.shots.flight.measures import INTERVAL
from rallysdk.arrays import Floats
from rallysdk.sports import Court, Sport

CLOSE_M = 0.12
"""A call this near the line is close, however small its error."""
SERVER_OFF_CENTRE_M = 0.15
"""A server nearer than this to the centre line could be serving to either box."""


@dataclass(frozen=True)
class Call:
    call: str
    close: bool
    margin_m: float
    error_m: float


def target_area(court: Court, *, from_side: str, doubles: bool, serve_from_x_m: float | None = None) -> shapely.Polygon:
    """Where a shot must land: the other half, or for a serve the box diagonally opposite."""
    half_width_m = court.doubles_half_width_m if doubles else court.singles_half_width_m
    left, right, depths = -half_width_m, half_width_m, (0.0, court.half_length_m)
    if serve_from_x_m is not None:
        half_width_m = court.doubles_service_half_width_m if doubles else half_width_m
        depths = court.doubles_service_depth_m if doubles else court.singles_service_depth_m
        centre_line_m = court.line_width_m / 2  # it belongs to both boxes
        left = -centre_line_m if serve_from_x_m < -SERVER_OFF_CENTRE_M else -half_width_m
        right = centre_line_m if serve_from_x_m > SERVER_OFF_CENTRE_M else half_width_m
    toward = 1 if from_side == "near" else -1
    return shapely.box(left, toward * depths[0], right, toward * depths[1])


def call_landing(
    sport: Sport, area: shapely.Polygon, landing_m: Floats, others_m: Floats, *, tolerance_m: float = 0.0
) -> Call:
    """`others_m` (n, 2) are places where the landing might as well have been, given its measurement."""
    points = shapely.points(np.vstack([landing_m, others_m[np.isfinite(others_m).all(1)]]))
    inward = np.where(shapely.covers(area, points), 1, -1) * shapely.distance(area.exterior, points)
    margin_m, error_m = float(inward[0] + sport.ball.footprint_radius_m), float(np.abs(inward - inward[0]).max())
    return Call("in" if margin_m >= -tolerance_m else "out", abs(margin_m) <= max(CLOSE_M, error_m), margin_m, error_m)


def landing_spread(landing_m: Floats, covariance_m2: Floats) -> Floats:
    """Places (n, 2) around a landing that reach, in any direction, as far as its 90% interval in that direction."""
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    around = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(landing_m + INTERVAL * around @ np.linalg.cholesky(covariance_m2 + 1e-8 * np.eye(2)).T)
