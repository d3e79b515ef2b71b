"""Look at a video once, and store what was seen, a chunk at a time.

Three threads work side by side through bounded queues: decoding, the court and people, and the ball and poses.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rallysdk.arrays import Bools, Floats
from rallysdk.timeline.observations import SEEN_TABLES, Observations, Seen, view_from_row, view_to_row
from rallysdk.timeline.schemas import BOX
from rallysdk.video.frame import Frame
from rallysdk.video.prefetch import prefetch
from rallysdk.video.reader import Video
from rallysdk.vision.backends import Backends, PoseEstimator
from rallysdk.vision.ball.looks import Block
from rallysdk.vision.ball.recovery import Memory, Recovery, Sighted
from rallysdk.vision.court.finder import CourtTracker
from rallysdk.vision.sampling import groups
from rallysdk.vision.scene import Scene, scenes

OBSERVER_VERSION = 1
"""Raise it when vision changes, so that stored observations are made again."""
CHUNK_FRAMES = 1800
SPARSE_POSE_EVERY_S = 0.75
REACH_BOX_HEIGHTS = 1.0
"""A hit is likely while the ball is this near someone's middle."""


Progress = Callable[[float, float | None], None]
"""Told the seconds of video done, and the video's length if it states one. An exception from it stops the run."""


@dataclass(frozen=True)
class Watched:
    """How much of the video there turned out to be."""

    frames: int
    duration_s: float
    warnings: list[str]


@dataclass(frozen=True)
class Observer:
    backends: Backends
    recovery: str = "smart"
    sport: str | None = None

    def observe(self, video: Video, store: Observations, progress: Progress | None = None) -> Watched:
        """Carry on from the last stored chunk to the video's end."""
        state = store.last_state()
        if "watched" not in state:
            with closing(video.frames()) as decoded:
                frames: Iterator[Frame] = itertools.islice(decoded, state.get("frames", 0), None)
                first = next(frames, None)
                while first is not None:
                    chunk = itertools.chain([first], itertools.islice(frames, CHUNK_FRAMES - 1))
                    seen, state = self._observe_chunk(chunk, video, state, progress)
                    if (first := next(frames, None)) is None:
                        duration_s = seen.frames["time_s"][-1] + 1 / video.fps
                        state["watched"] = asdict(Watched(state["frames"], duration_s, video.warnings))
                    store.append(seen, state)
        return Watched(**state["watched"])

    def _observe_chunk(
        self,
        frames: Iterable[Frame],
        video: Video,
        state: dict[str, Any],
        progress: Progress | None,
    ) -> tuple[Seen, dict[str, Any]]:
        view = view_from_row(state.get("view", {}), video.size)
        courts = CourtTracker(self.backends.court, self.sport, view, *state.get("court_times_s", ()))
        ball = Recovery(self.backends, self.recovery, Memory(**state.get("ball", {})))
        poser = _Poser(self.backends.pose)
        rows: dict[str, list[dict[str, Any]]] = {table.name: [] for table in SEEN_TABLES}
        sightings: list[Sighted] = []
        recoveries: dict[int, str] = {}
        balls: dict[int, list[dict[str, Any]]] = {}

        def settle(keep: int) -> None:
            """Let go of the frames of all but the last few blocks, which may yet be retracted."""
            while len(sightings) > keep:
                sighted = sightings.pop(0)
                for index, found in sighted.rows().items():
                    balls.setdefault(index, found)
                    recoveries.setdefault(index, sighted.recovery)

        with (
            closing(prefetch(groups(frames), 2)) as sampled,
            closing(prefetch(scenes(sampled, courts, self.backends.people), 2)) as staged,
        ):
            before: list[Frame] = []
            for scene in staged:
                group = scene.group
                if group.after_cut:
                    ball.forget()
                    before = []
                if scene.view is not view:
                    view = scene.view
                    rows["courts"].append({"frame": group.rows[0]["frame"], **view_to_row(view)})
                for block in _blocks(scene, before):
                    sightings += (found := ball.step(block))
                    if found and view is not None:
                        rows["poses"] += poser.rows(found[-1], playing=ball.memory.moving_s > block.times_s[0] - 1)
                before = group.frames[-2:]
                rows["frames"] += group.rows
                rows["people"] += scene.people
                settle(3)
                if progress:
                    progress(group.rows[-1]["time_s"], video.duration_s)
        settle(0)
        rows["balls"] = [row for index in sorted(balls) for row in balls[index]]
        rows["frames"] = [row | {"recovery": recoveries.get(row["frame"])} for row in rows["frames"]]
        return Seen(*(table.from_rows(rows[table.name]) for table in SEEN_TABLES)), {
            "frames": rows["frames"][-1]["frame"] + 1,
            "view": view_to_row(view),
            "court_times_s": [courts.lost_at_s, courts.retry_at_s],
            "ball": asdict(ball.memory),
        }


def _blocks(scene: Scene, before: list[Frame]) -> Iterator[Block]:
    """The group's frames in threes. A short last block borrows the frames before it."""
    frames = before + scene.group.frames
    for start in range(len(before), len(frames), 3):
        if len(three := frames[: start + 3][-3:]) == 3:
            yield Block(three, scene.view, scene.boxes)


@dataclass
class _Poser:
    """Measures everyone's pose now and then during play, and that of whoever the ball is near all the time."""

    estimator: PoseEstimator | None
    due_s: float = 0.0

    def rows(self, sighted: Sighted, *, playing: bool) -> list[dict[str, Any]]:
        frame, boxes = sighted.block.frames[1], sighted.block.boxes
        if self.estimator is None or not playing:
            return []
        if frame.time_s >= self.due_s:
            self.due_s = frame.time_s + SPARSE_POSE_EVERY_S
        else:
            boxes = boxes[_within_reach(boxes, sighted.path[:, 1:])]
        poses = self.estimator.estimate(frame, boxes) if len(boxes) else np.empty(0)
        return [
            {"frame": frame.index, **dict(zip(BOX, box, strict=True)), "pose": pose}
            for box, pose in zip(boxes.tolist(), poses.tolist(), strict=True)
        ]


def _within_reach(boxes: Floats, ball_px: Floats) -> Bools:
    middles, heights = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 3] - boxes[:, 1]
    return np.asarray(
        (np.linalg.norm(middles[:, None] - ball_px, axis=-1) < REACH_BOX_HEIGHTS * heights[:, None]).any(1)
    )
