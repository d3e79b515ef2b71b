"""Run vision over a video once, and store its detections, a chunk at a time."""

import itertools
import logging
import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from rallysdk.arrays import Floats
from rallysdk.errors import SettingsError, VideoError
from rallysdk.progress import Progress
from rallysdk.timeline.observations import OBSERVED_ONSETS, Observations
from rallysdk.video.frame import Frame
from rallysdk.video.reader import Video
from rallysdk.vision.backends import Backends
from rallysdk.vision.detections import DecodedFrame, Detections, as_chunk
from rallysdk.vision.frame_processor import FrameProcessor
from rallysdk.vision.onsets import find_onsets, sound_of

OBSERVER_VERSION = 4
"""Raise it when vision changes, so that stored observations are made again."""
CHUNK_FRAMES = 1800
SOUND_AFTER_S = 1.0
"""A hit in the last frame may be heard this much later."""


logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class VideoSummary:
    """How much of the video there turned out to be."""

    frames: int
    duration_s: float
    warnings: list[str]


@dataclass(frozen=True)
class Observer:
    """Makes a video's observations: it feeds the frames to a `FrameProcessor`, and stores what that detects."""

    backends: Backends
    recovery: str = "smart"
    sport: str | None = None
    start_s: float = 0.0
    """Earlier frames are counted, but not processed."""
    end_s: float = math.inf
    slowing: float = 1.0
    """The video plays this many times slower than life. The rows are on the clock of the play, and all else on the
    video's own.
    """

    def observe(self, video: Video, store: Observations, progress: Progress) -> VideoSummary:
        """Carry on from the last stored chunk to the end, and then search the sound."""
        state, total_s = store.last_state(), video.duration_s and min(video.duration_s, self.end_s)
        if "watched" not in state:
            with closing(_remaining(video, state, lambda time_s: progress(time_s, total_s))) as decoded:
                wanted = itertools.takewhile(lambda frame: frame.time_s < self.end_s, decoded)
                frames = (replace(frame, time_s=frame.time_s / self.slowing) for frame in wanted)
                if (first := next(frames, None)) is None:
                    raise VideoError(f"{video.path} has no frame that can be decoded. Copy the recording again.")
                while first is not None:
                    processor, parts = FrameProcessor(self.backends, self.recovery, self.sport, video.size, state), []
                    chunk = itertools.chain([first], itertools.islice(frames, CHUNK_FRAMES - 1))
                    with closing(self._detect(processor, chunk, state)) as coming:
                        for part in coming:
                            parts.append(part)
                            last = part.frames[-1]
                            progress(last_s := last.time_s * self.slowing, total_s)
                    state = processor.state | {"frames": last.frame + 1, "time_s": last_s, "sound": not video.warnings}
                    if (first := next(frames, None)) is None:
                        state["watched"] = asdict(self._summary(video, state["frames"], last_s))
                    store.append(as_chunk(parts), state)
        if not store.has_onsets:
            store.write_onsets(self._onsets(video, state["time_s"], lambda: progress(state["time_s"], total_s)))
        return VideoSummary(**state["watched"])

    def _onsets(self, video: Video, last_s: float, alive: Callable[[], None]) -> pl.DataFrame:
        """Always from the start, so that they depend neither on the part analysed nor on where a run was resumed."""

        def blocks() -> Iterator[Floats]:
            for block in sound_of(video, last_s + SOUND_AFTER_S):
                alive()
                yield block

        onsets = np.fromiter(find_onsets(blocks()), (float, 2)) / (self.slowing, 1)
        return pl.DataFrame(onsets, OBSERVED_ONSETS.schema, orient="row")

    def _detect(
        self, processor: FrameProcessor, frames: Iterator[Frame], state: dict[str, Any]
    ) -> Generator[Detections]:
        for frame in frames:
            if frame.time_s >= self.start_s / self.slowing:
                joins = self.start_s > 0 and state.get("time_s", 0) < self.start_s
                yield from processor.process(itertools.chain([frame], frames), after_cut=joins)
            else:
                yield Detections([DecodedFrame(frame.index, frame.time_s)])

    def _summary(self, video: Video, frames: int, last_s: float) -> VideoSummary:
        if last_s < self.start_s:
            raise SettingsError("The part to analyse starts after the video's end. Give an earlier start.")
        return VideoSummary(frames, last_s + 1 / video.fps, video.warnings)


def _remaining(video: Video, state: dict[str, Any], skipped: Callable[[float], None]) -> Generator[Frame]:
    """The frames after those stored. A video with faults is decoded from its start, so that all are reported."""
    if done := state.get("frames", 0):
        logger.info("Resuming %s at frame %d", video.path, done)
    with closing(video.frames(state["time_s"], done - 1) if state.get("sound") else video.frames()) as frames:
        for frame in frames:
            if frame.index >= done:
                yield frame
            else:
                skipped(frame.time_s)
