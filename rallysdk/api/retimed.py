"""Slow motion is looked at and analysed on the clock of the play, and published on the video's own."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from rallysdk.video.frame import Frame
from rallysdk.video.reader import Video


class Retimed(Video):
    """A video whose frames carry the times at which they were filmed."""

    def __init__(self, video: Video, slowing: float) -> None:
        vars(self).update(vars(video))
        self._slowing = slowing
        self.fps = video.fps * slowing
        self.duration_s = video.duration_s and video.duration_s / slowing

    def frames(self, start_s: float = 0.0, first_index: int = 0) -> Generator[Frame]:
        with closing(super().frames(start_s * self._slowing, first_index)) as frames:
            for frame in frames:
                yield replace(frame, time_s=frame.time_s / self._slowing)
