"""Find the court in a frame, and track it through a video."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rallysdk.geometry.camera import Camera
from rallysdk.geometry.view import MAX_OFF_AXIS_DEG, CourtView
from rallysdk.inference import Model
from rallysdk.video.frame import Frame
from rallysdk.vision.backends import CourtFinder
from rallysdk.vision.court.calibration import AIM, EVERYTHING, PLACE, SQUEEZED, adjust, camera_from_landmarks
from rallysdk.vision.court.landmarks import Landmarks, find_landmarks
from rallysdk.vision.court.lines import PROBES_A_LINE, pixel_unit, probe_lines

MIN_LANDMARKS = 6
MIN_SUPPORT, SURE_SUPPORT = 0.5, 0.8
"""The share of the lines in view that must lie on paint, and that which needs no other evidence."""
HIDDEN_SUPPORT = 0.2
"""While this share still lies exactly on paint, the camera has not moved, and something hides the rest."""
CLEARED_RISE = 1.15
"""When this many times more paint shows than before, the view has cleared."""
RETRY_S = (0.4, 2.0)
"""How soon to look again without a court: at first, and after many failures."""


class CourtNetwork:
    def __init__(self, model: Model) -> None:
        self._model = model

    def find(self, frame: Frame, sport: str | None = None) -> CourtView | None:
        """The court in view, trying `sport`'s first."""
        for marks in sorted(find_landmarks(self._model, frame), key=lambda marks: marks.sport.name != sport):
            view = fit_court(frame, marks) if len(marks.pixels) >= MIN_LANDMARKS else None
            if view and _is_from_behind(view) and _is_convincing(frame, view, marks):
                return view
        return None


def _is_from_behind(view: CourtView) -> bool:
    """And upright: a picture that is upside down fits a camera behind the far baseline."""
    return view.off_axis_deg <= MAX_OFF_AXIS_DEG and math.cos(view.camera.roll_rad) > math.cos(math.pi / 4)


def _is_convincing(frame: Frame, view: CourtView, marks: Landmarks) -> bool:
    """A court seen from the side has paint under half of the lines of one that lies across it. So a fit with little
    paint also needs the net where it belongs, or most of its landmarks.
    """
    camera = view.camera
    agreeing = np.linalg.norm(camera.project(marks.points_m) - marks.pixels, axis=1) < 12 * pixel_unit(frame.size)
    ends = marks.points_m[agreeing, 1]
    if view.support < MIN_SUPPORT or agreeing.sum() < MIN_LANDMARKS or not ends.min() < 0 <= ends.max():
        return False
    in_view = camera.shows(camera.project(view.sport.court.landmarks)).sum()
    return view.support >= SURE_SUPPORT or agreeing.sum() >= 2 / 3 * in_view or _tape_share(frame, view) >= 1 / 3


def fit_court(frame: Frame, marks: Landmarks) -> CourtView | None:
    """The camera that the landmarks suggest, refined on the painted lines."""
    if (camera := camera_from_landmarks(marks, frame.size)) is None:
        return None
    view = _on_paint(frame, marks, camera)
    if 3 * frame.size[0] == 4 * frame.size[1]:
        # The floor's lines fit a squeezed picture as well as a camera further up: only the net's height tells.
        squeezed = _on_paint(frame, marks, adjust(replace(camera, stretch=SQUEEZED), PLACE, marks=marks))
        if squeezed.support > 0.95 * view.support and _tape_share(frame, squeezed) > _tape_share(frame, view) + 0.5:
            return squeezed
    return view


def _on_paint(frame: Frame, marks: Landmarks, camera: Camera) -> CourtView:
    court = marks.sport.court
    light, dark = (probe_lines(frame.luma, camera, court, reach=3, dark=dark).support for dark in (False, True))
    dark_paint = dark > light
    for reach, free in ((6, PLACE), (3, EVERYTHING), (2, EVERYTHING)):
        probes = probe_lines(frame.luma, camera, court, reach=reach, dark=dark_paint)
        camera = adjust(camera, free, marks=marks, probes=probes)
    return _measured(frame, CourtView(marks.sport, camera, dark_paint=dark_paint))


def _tape_share(frame: Frame, view: CourtView) -> float:
    probes = probe_lines(frame.luma, view.camera, view.sport.court, reach=2, dark=view.dark_paint)
    return float((~probes.on_ground & (np.abs(probes.offsets_px) < 1.5 * probes.units_px)).sum() / PROBES_A_LINE)


@dataclass
class CourtTracker:
    """A fit is kept while the paint stays under it, turned after a moving camera, and else found anew.

    While something hides the lines, the fit is kept with a lower `support`.
    """

    finder: CourtFinder
    sport: str | None = None
    view: CourtView | None = None
    lost_at_s: float = 0.0
    retry_at_s: float = 0.0

    def update(self, frame: Frame, *, cut: bool) -> CourtView | None:
        kept, followed = self.view, self.view and _follow(frame, self.view)
        if kept and followed and (followed is kept or _is_as_clear(followed, kept)):
            # The first fit's support stays the standard, so that a slow drift off the lines ends in a new search.
            self.view = followed if followed is kept else replace(followed, support=kept.support)
        elif kept or cut or frame.time_s >= self.retry_at_s:
            if kept or cut:
                self.lost_at_s = frame.time_s
            found = self.finder.find(frame, self.sport)
            better = found and followed and found.support > 1.1 * followed.support
            self.view = found if better or not followed else followed
            self.retry_at_s = frame.time_s + float(np.clip((frame.time_s - self.lost_at_s) / 5, *RETRY_S))
        return self.view


def _is_as_clear(now: CourtView, before: CourtView) -> bool:
    return before.support >= MIN_SUPPORT and 0.8 * before.support <= now.support <= CLEARED_RISE * before.support


def _follow(frame: Frame, view: CourtView) -> CourtView | None:
    """The same view if nothing has changed, else the camera turned onto the paint that shows; None if there is none."""
    if not view.support:  # given without paint to check it against
        return view
    now, unit_px = _measured(frame, view), pixel_unit(frame.size)
    max_error_px = view.error_px + 0.15 * unit_px
    if _is_as_clear(now, view) and now.support > 0.85 * view.support and now.error_px < max_error_px:
        return view
    camera = view.camera
    for reach in (8, 2):
        probes = probe_lines(frame.luma, camera, view.sport.court, reach=reach, dark=view.dark_paint)
        camera = adjust(camera, AIM, probes=probes)
    turned = _measured(frame, replace(view, camera=camera))
    if not _is_as_clear(turned, view):
        in_place = [each for each in (now, turned) if each.error_px < max_error_px and each.support > HIDDEN_SUPPORT]
        best = max(in_place, key=lambda each: each.support * (1.1 if each is now else 1), default=None)
        return best and replace(best, error_px=view.error_px)
    moved_px = np.abs(camera.project(probes.points_m) - view.camera.project(probes.points_m)).mean()
    return turned if moved_px > 0.25 * unit_px else replace(turned, camera=view.camera, error_px=now.error_px)


def _measured(frame: Frame, view: CourtView) -> CourtView:
    probes = probe_lines(frame.luma, view.camera, view.sport.court, reach=2, dark=view.dark_paint)
    return replace(view, support=probes.support, error_px=probes.error_px)
