"""The videos that are written from a match: clips or one reel, the annotated video, and a copy for browsers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from rallysdk.errors import OutputError, QueryError
from rallysdk.output import Output
from rallysdk.progress import Progress
from rallysdk.timeline.spans import Span, merged, rally_spans
from rallysdk.timeline.timeline import Timeline
from rallysdk.units import Units
from rallysdk.video.suffixes import VIDEO_SUFFIXES
from rallysdk.video_export.cutting import Cutter, Piece
from rallysdk.video_export.overlay import Overlay
from rallysdk.video_export.selection import Clip, Selection


def write_clips(
    timeline: Timeline,
    out: Path,
    selection: Selection | None = None,
    *,
    annotated: bool = False,
    units: Units | None = None,
    video: Sequence[Path] | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> list[Path]:
    """Every rally, or the `selection`: as one reel if `out` is an MP4's name, or else a file each in that folder.

    `video` is where the recording has moved to. Raises `QueryError` if nothing is selected.
    """
    if not (clips := (selection or Selection()).clips(timeline)):
        played = timeline.rallies.head(1).collect().height
        raise QueryError("Nothing fits that selection. Widen it." if played else "No play was found in this match.")
    about = timeline.about
    if out.suffix.lower() in (*VIDEO_SUFFIXES, ".gif"):
        parts = [(Output(out, "a reel", about.match_id, force), span) for span in merged(clip.span for clip in clips)]
    elif out.exists() and not out.is_dir():
        raise OutputError(f"{out} is a file. Name a folder for the clips, or an MP4 for one reel.")
    else:
        parts = [(Output(out / _file_name(clip), "a clip", about.match_id, force), clip.span) for clip in clips]
    outputs = list(dict.fromkeys(output for output, _ in parts))
    cutter = Cutter(about.source, video, outputs, progress)
    cutter.cut(parts, Overlay(timeline, cutter.size, units or about.units).paint if annotated else None)
    return [output.path for output in outputs]


def write_overlay(
    timeline: Timeline,
    path: Path,
    *,
    units: Units | None = None,
    video: Sequence[Path] | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Path:
    """The whole recording as an MP4, with all that was found drawn on it."""
    about = timeline.about
    output = Output(path, "an annotated video", about.match_id, force)
    cutter = Cutter(about.source, video, [output], progress)
    cutter.cut([(output, Span(0, math.inf))], Overlay(timeline, cutter.size, units or about.units).paint)
    return path


@dataclass(frozen=True)
class PlayableCopy:
    """A copy of the rallies that any browser plays."""

    path: Path
    pieces: list[Piece]

    def covers(self, spans: Sequence[Span]) -> bool:
        return all(
            any(p.span.start_s <= start_s and end_s <= p.span.end_s for p in self.pieces) for start_s, end_s in spans
        )


def write_playable(
    timeline: Timeline, output: Output, *, video: Sequence[Path] | None = None, progress: Progress | None = None
) -> PlayableCopy | None:
    """Write the padded rallies to an MP4. A match without rallies gets none.

    An earlier copy is kept if it has them all, or if the video has gone.
    """
    if not (spans := rally_spans(timeline)):
        return None
    source = timeline.about.source
    if earlier := output.earlier():
        kept = PlayableCopy(output.path, msgspec.convert(earlier.options["pieces"], list[Piece]))
        if kept.covers(spans) or not (video or all(Path(chapter.path).exists() for chapter in source.chapters)):
            return kept
    return PlayableCopy(output.path, Cutter(source, video, [output], progress).cut([(output, span) for span in spans]))


def _file_name(clip: Clip) -> str:
    return f"rally-{clip.rally:03}{'' if clip.shot is None else f'-shot-{clip.shot:02}'}.mp4"
