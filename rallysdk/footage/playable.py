"""A copy of the rallies that any browser plays."""

from collections.abc import Sequence
from pathlib import Path

from rallysdk.footage.cutting import Cutter, Progress
from rallysdk.timeline.spans import rally_spans
from rallysdk.timeline.timeline import Chapter, Timeline


def write_playable(
    timeline: Timeline, path: Path, *, video: Sequence[Path] | None = None, progress: Progress | None = None
) -> list[Chapter]:
    """Write the padded rallies to an MP4, and give its pieces. A match without rallies has none, and gets no file.

    The frame at match time `t` is shown at `t - start_s + stamp_s`, by the last piece that starts at or before `t`.
    """
    if not (spans := rally_spans(timeline)):
        return []
    return Cutter(timeline.about.source, video, [path], progress).cut([(path, span) for span in spans])
