"""Slow motion is looked at and analysed on the clock of the play, and published on the video's own."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

import polars as pl

from rallysdk.timeline.timeline import Timeline
from rallysdk.video.frame import Frame
from rallysdk.video.reader import Video
from rallysdk.vision.observer import Progress


class Retimed(Video):
    """A video whose frames carry the times at which they were filmed."""

    def __init__(self, video: Video, slowing: float) -> None:
        vars(self).update(vars(video))
        self._video, self._slowing = video, slowing
        self.fps = video.fps * slowing
        self.duration_s = video.duration_s and video.duration_s / slowing

    def frames(self) -> Generator[Frame]:
        with closing(self._video.frames()) as frames:
            for frame in frames:
                yield replace(frame, time_s=frame.time_s / self._slowing)
        self.warnings = self._video.warnings


def progress_on_video_clock(progress: Progress, slowing: float) -> Progress:
    return lambda done_s, total_s: progress(done_s * slowing, total_s and total_s * slowing)


def on_video_clock(timeline: Timeline, slowing: float) -> Timeline:
    """Moments become those of the video. Durations and speeds stay those of the play."""

    def slowed(table: pl.LazyFrame, *moments: str) -> pl.LazyFrame:
        return table.with_columns(pl.col(moments) * slowing)

    source = replace(timeline.about.source, duration_s=timeline.about.source.duration_s * slowing)
    return replace(
        timeline,
        about=replace(timeline.about, source=source),
        frames=slowed(timeline.frames, "time_s"),
        events=slowed(timeline.events, "time_s"),
        shots=slowed(timeline.shots, "hit_time_s"),
        rallies=slowed(timeline.rallies, "start_s", "end_s"),
        points=slowed(timeline.points, "start_s", "serve_s", "end_s"),
    )
