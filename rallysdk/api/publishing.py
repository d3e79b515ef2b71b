"""From a folder's observations to its published tables."""

from dataclasses import replace

import polars as pl

from rallysdk.analysis.assemble import Analyst
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.observations import Observations
from rallysdk.timeline.timeline import About, Timeline


def publish(folder: MatchFolder, seen: Observations, about: About, analyst: Analyst, slowing: float) -> None:
    """Analyse and store, in a folder that is held for writing. The video plays `slowing` times slower than life."""
    folder.publish(_on_video_clock(analyst.timeline(seen, about, folder.scratch), slowing), seen)


def _on_video_clock(timeline: Timeline, slowing: float) -> Timeline:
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
