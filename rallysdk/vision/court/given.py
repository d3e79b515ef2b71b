"""A court that the user points out, for a fixed camera in whose picture none is found."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rallysdk.errors import SettingsError
from rallysdk.sports import SPORTS
from rallysdk.sports.camera import on_ground
from rallysdk.sports.view import CourtView
from rallysdk.video.frame import Frame
from rallysdk.vision.court.calibration import camera_from_landmarks
from rallysdk.vision.court.finder import MIN_SUPPORT, fit_court
from rallysdk.vision.court.landmarks import Landmarks
from rallysdk.vision.court.lines import sharpness_px

CourtPoints = Mapping[str, tuple[float, float]]
"""Pixels by the names of `Court.named_points`."""
MAX_MISS_PX = 15.0
"""At 720p: how far a given point may be from where the others put it."""


@dataclass(frozen=True)
class GivenCourt:
    marks: Landmarks
    view: CourtView

    def find(self, frame: Frame, sport: str | None = None) -> CourtView:
        """Refined on the painted lines if they can be made out, and else as given."""
        fitted = fit_court(frame, self.marks)
        return fitted if fitted and fitted.support >= MIN_SUPPORT else self.view


def given_court(points: CourtPoints, sport: str | None, size: tuple[int, int]) -> GivenCourt:
    """Raises `SettingsError` unless the points describe that sport's court."""
    if sport is None:
        raise SettingsError("Court points need the sport as well. Name it with --sport.")
    known = SPORTS[sport].court.named_points
    if unknown := [name for name in points if name not in known]:
        raise SettingsError(f"{unknown[0]!r} is not a court point. Choose from {', '.join(known)}.")
    pixels = np.array(list(points.values()), float)
    marks = Landmarks(
        SPORTS[sport], on_ground(np.array([known[name] for name in points])), pixels, np.ones(len(points))
    )
    camera = camera_from_landmarks(marks, size) if np.isfinite(pixels).all() else None
    misses_px = np.linalg.norm(camera.project(marks.points_m) - pixels, axis=1) if camera else np.inf
    if camera is None or not np.max(misses_px) < MAX_MISS_PX * sharpness_px(size):
        raise SettingsError(
            f"The court points do not fit a {sport} court. Give four or more, no three of the four in one line,"
            " with left and right as the camera sees them."
        )
    return GivenCourt(marks, CourtView(marks.sport, camera, float(np.sqrt(np.mean(np.square(misses_px)))), support=0))
