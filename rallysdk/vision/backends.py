"""What each stage of vision must do. An app can replace any of them with an object of its own.

This module also exports the types that such an object receives or returns.
"""

from dataclasses import dataclass
from typing import Protocol

from rallysdk.arrays import Floats, Picture
from rallysdk.geometry.camera import Camera
from rallysdk.geometry.view import CourtView
from rallysdk.sports import BADMINTON, CORNER_NAMES, SPORTS, TENNIS, Court, Sport
from rallysdk.sports.skeleton import JOINTS
from rallysdk.video.frame import Frame, Region

__all__ = [
    "BADMINTON",
    "CORNER_NAMES",
    "JOINTS",
    "SPORTS",
    "TENNIS",
    "BallDetector",
    "Camera",
    "Court",
    "CourtFinder",
    "CourtView",
    "Floats",
    "Frame",
    "PeopleDetector",
    "Picture",
    "PoseEstimator",
    "Region",
    "Sport",
]


class CourtFinder(Protocol):
    def find(self, frame: Frame, sport: str | None) -> CourtView | None:
        """The court in view, trying the sport of that name first; None if there is none."""
        ...


class PeopleDetector(Protocol):
    def detect(self, frame: Frame, region: Region, scale: float) -> Floats:
        """(n, 5): left, top, right, bottom in frame pixels and a score from 0 to 1, for everyone in `region`.

        At `scale` times the frame's size the far player is about 34 pixels tall. Empty means nobody.
        """
        ...


class PoseEstimator(Protocol):
    def estimate(self, frame: Frame, boxes: Floats) -> Floats:
        """(n, 17, 3): x and y in frame pixels and a score, for the COCO points in each of the boxes (n, 4)."""
        ...


class BallDetector(Protocol):
    multiple_px: int
    """A crop's sides are multiples of this."""

    def peaks(self, crops: Picture) -> Floats:
        """(batch, 3, k, 3): x and y in crop pixels and a score from 0 to 1, best first, for each frame of
        RGB crops (batch, 3 consecutive frames, height, width, 3).
        """
        ...


@dataclass(frozen=True)
class Backends:
    """The stages that one analysis runs. One ball detector usually serves both for Search and for Tight crops."""

    court: CourtFinder
    people: PeopleDetector
    pose: PoseEstimator | None
    search_ball: BallDetector
    """Looks over the whole court at a small scale, for a ball that is not being followed."""
    tight_ball: BallDetector
    """Looks closely at a small crop around where a ball is expected."""
    vote_ball: BallDetector | None = None
    """A second model, whose scores are averaged with those of `tight_ball` when a ball is in doubt."""
