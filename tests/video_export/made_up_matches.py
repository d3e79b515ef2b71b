"""Timelines whose video is a file of numbered pictures."""

from dataclasses import replace

import polars as pl

from rallysdk.simulate.timeline import simulated_timeline
from rallysdk.timeline.timeline import Chapter, Source
from rallysdk.video.identity import sha256_of
from rallysdk.video.reader import Video


def filmed_in(timeline, *paths):
    video = Video(*paths)
    times_s = [frame.time_s for frame in video.frames()]
    chapters = [Chapter(str(path), *stamps_s) for path, *stamps_s in video.chapters]
    source = Source(paths[0].name, chapters, sha256_of(*paths), *video.size, len(times_s), times_s[-1] + 1 / video.fps)
    return replace(timeline, about=replace(timeline.about, source=source))


def with_rallies(paths, *times_s):
    """A rally from each first hit to each last contact."""
    timeline = simulated_timeline("tennis", points=len(times_s), per_frame=False)
    starts_s, ends_s = (pl.Series(column, dtype=pl.Float64) for column in zip(*times_s, strict=True))
    rallies = timeline.rallies.collect().head(len(times_s)).with_columns(start_s=starts_s, end_s=ends_s)
    return filmed_in(replace(timeline, rallies=rallies.lazy()), *paths)
