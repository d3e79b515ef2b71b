"""Run the detectors on frames as they come, and yield their detections a moment later.

Three threads work side by side: one decodes and follows the court, one follows the ball, and one finds the people
and their poses. The ball's thread tells the last what to do, so that little is done between rallies, and always waits
for the same answers, so that timing never changes a result.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import Any

import cv2
import numpy as np

from rallysdk.arrays import Floats
from rallysdk.geometry.view import CourtView
from rallysdk.timeline.observations import view_from_row, view_to_row
from rallysdk.video.frame import Frame
from rallysdk.video.prefetch import prefetch
from rallysdk.vision.backends import Backends, PoseEstimator
from rallysdk.vision.ball.crops import Triplet
from rallysdk.vision.ball.tracker import GO_BACK_S, BallTracker, TrackerState, TripletResult
from rallysdk.vision.ball.tracks import pixels_of
from rallysdk.vision.court.finder import CourtTracker
from rallysdk.vision.detections import BallDetection, Detections, PoseDetection
from rallysdk.vision.keyframe import KeyframePeople, detect_people
from rallysdk.vision.sampling import FrameGroup, groups

HELD_S = GO_BACK_S
"""Frames stay this long, since a run may be retracted, or play may turn out to have begun in them."""
STILL_COURT_EVERY_S = 1.0
STILL_SHARE, STILL_GREY_LEVELS = 0.04, 3
"""Players change less of a tiny picture than this; a camera that turns by a pixel changes more."""
IDLE_PEOPLE_EVERY_S = 0.75
GUIDE_LAG = 3
THUMBNAIL_EVERY_S = 8.0
SPARSE_POSE_EVERY_S = 0.75
REACH_BOX_HEIGHTS = 1.0
"""A hit is likely while the ball is this near someone's middle."""


@dataclass
class _PendingGroup:
    """A group of frames that is still being worked on."""

    group: FrameGroup
    view: CourtView | None
    people: Future[KeyframePeople] | None = None
    balls: list[TripletResult] = field(default_factory=list)
    poses: list[Future[list[PoseDetection]]] = field(default_factory=list)


class FrameProcessor:
    def __init__(
        self, backends: Backends, recovery: str, sport: str | None, size: tuple[int, int], state: Mapping[str, Any]
    ) -> None:
        """`state` is that of the processor that had the frames before, or empty."""
        self._backends = backends
        self._view = view_from_row(state.get("view", {}), size)
        self._courts = CourtTracker(backends.court, sport, self._view, *state.get("court_times_s", ()))
        self._ball = BallTracker(backends, recovery, TrackerState.from_json(state.get("ball", {})))
        self._due_s = dict.fromkeys(("people", "thumbnail", "pose"), 0.0)
        self._guides = deque[Future[KeyframePeople]](maxlen=GUIDE_LAG + 1)
        """The latest people asked for. The oldest guide the search for the ball, which then seldom has to wait."""
        self._before: list[Frame] = []

    @property
    def state(self) -> dict[str, Any]:
        return {
            "view": view_to_row(self._view),
            "court_times_s": [self._courts.lost_at_s, self._courts.retry_at_s],
            "ball": asdict(self._ball.state),
        }

    def process(self, frames: Iterable[Frame], *, after_cut: bool = False, ahead: int = 2) -> Generator[Detections]:
        """The detections of one group of frames after another. The frames are drawn up to `ahead` groups early."""
        held = deque[_PendingGroup]()
        with_courts = self._with_courts(groups(frames, after_cut))
        with (
            closing(prefetch(with_courts, ahead) if ahead else with_courts) as coming,
            ThreadPoolExecutor(1) as executor,
        ):
            for pending in coming:
                held.append(pending)
                self._follow(held, executor)
                while held[0].group.frames[-1].time_s < pending.group.frames[-1].time_s - HELD_S:
                    yield self._detections(held.popleft())
            yield from map(self._detections, held)

    def _with_courts(self, coming: Iterable[FrameGroup]) -> Generator[_PendingGroup]:
        """While the camera seems to stand still, the court is checked only now and then."""
        checked, due_s = np.empty(0, np.uint8), 0.0
        for group in coming:
            due = group.after_cut or group.keyframe.time_s >= due_s or self._courts.view is None
            if due or (cv2.absdiff(group.tiny, checked) > STILL_GREY_LEVELS).mean() > STILL_SHARE:
                self._courts.update(group.keyframe, cut=group.after_cut)
                checked, due_s = group.tiny, group.keyframe.time_s + STILL_COURT_EVERY_S
            yield _PendingGroup(group, self._courts.view)

    def _follow(self, held: deque[_PendingGroup], executor: Executor) -> None:
        """Work on the latest of the groups, and go back to the others if play has begun."""
        pending = held[-1]
        group, now_s = pending.group, pending.group.keyframe.time_s
        if group.after_cut:
            self._ball.reset(group.frames[0].time_s)
            self._guides.clear()
            self._before, self._due_s = [], dict.fromkeys(self._due_s, 0.0)
        if self._ball.playing(now_s) or now_s >= self._due_s["people"]:
            self._ask_for_people(pending, executor)
        boxes = self._guides[0].result().boxes if self._guides and pending.view else np.empty((0, 4))
        for three in _triplets(self._before, group.frames):
            for result in self._ball.step(Triplet(three, pending.view, boxes)):
                last = result.triplet.frames[-1].index
                if (owner := next(g for g in held if last <= g.group.frames[-1].index)).group.frames[0].index <= last:
                    owner.balls.append(result)
                    if self._ball.playing(now_s):
                        self._ask_for_poses(owner, result, executor)
        self._before = group.frames[-2:]

    def _ask_for_people(self, pending: _PendingGroup, executor: Executor) -> None:
        if pending.people is None and pending.view is not None:
            frame, due_s = pending.group.keyframe, self._due_s
            if thumbnails := frame.time_s >= due_s["thumbnail"]:
                due_s["thumbnail"] = frame.time_s + np.clip(frame.time_s, 0.5, THUMBNAIL_EVERY_S)
            due_s["people"] = frame.time_s + IDLE_PEOPLE_EVERY_S
            detector = self._backends.people
            pending.people = executor.submit(detect_people, frame, pending.view, detector, thumbnails=thumbnails)
            self._guides.append(pending.people)

    def _ask_for_poses(self, pending: _PendingGroup, result: TripletResult, executor: Executor) -> None:
        """Everyone's now and then, and that of whoever the ball is near all the time."""
        self._ask_for_people(pending, executor)
        if pending.people is not None and (estimator := self._backends.pose) is not None:
            frame = result.triplet.frames[1]
            if everyone := frame.time_s >= self._due_s["pose"]:
                self._due_s["pose"] = frame.time_s + SPARSE_POSE_EVERY_S
            ball_px = None if everyone else pixels_of(result.points)
            pending.poses.append(executor.submit(_poses, estimator, frame, pending.people, ball_px))

    def _detections(self, pending: _PendingGroup) -> Detections:
        frames, balls = pending.group.decoded, list[BallDetection]()
        views = {} if pending.view is self._view else {frames[0].frame: pending.view}
        self._view, unclaimed = pending.view, {frame.frame: frame for frame in frames}
        for result in pending.balls:
            for index, found in result.detections().items():
                if frame := unclaimed.pop(index, None):  # a frame that two triplets share goes by the first
                    frame.recovery = result.recovery
                    balls += found
        people = pending.people.result().detections if pending.people else []
        poses = [pose for future in pending.poses for pose in future.result()]
        return Detections(frames, sorted(balls, key=lambda ball: ball.frame), views, people, poses)


def _triplets(before: list[Frame], frames: list[Frame]) -> Iterator[list[Frame]]:
    """A short last triplet borrows the frames before it."""
    for start in range(0, len(frames), 3):
        if len(three := [*before, *frames[: start + 3]][-3:]) == 3:
            yield three


def _poses(
    estimator: PoseEstimator, frame: Frame, people: Future[KeyframePeople], ball_px: Floats | None
) -> list[PoseDetection]:
    """Of those within reach of the ball's pixels, or of everyone."""
    boxes = people.result().boxes
    if ball_px is not None:
        middles, heights = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 3] - boxes[:, 1]
        gaps = np.linalg.norm(middles[:, None] - ball_px, axis=-1)
        boxes = boxes[(gaps < REACH_BOX_HEIGHTS * heights[:, None]).any(1)]
    poses = estimator.estimate(frame, boxes).tolist() if len(boxes) else []
    return [
        PoseDetection(frame.index, left, top, right, bottom, pose)
        for (left, top, right, bottom), pose in zip(boxes.tolist(), poses, strict=True)
    ]
