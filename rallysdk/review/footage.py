"""The video that the review page and its report play."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from rallysdk.footage.cutting import Progress
from rallysdk.footage.playable import write_playable
from rallysdk.report.html import render_html
from rallysdk.report.playback import player_setup
from rallysdk.timeline.spans import Span, rally_spans
from rallysdk.timeline.timeline import Chapter, Timeline


@dataclass(frozen=True)
class Footage:
    files: Sequence[Path] = ()
    """The match's chapters, or one playable copy, or none if the video is not at hand."""
    pieces: Sequence[Chapter] = ()
    """Of the copy, as are `spans_s`."""
    spans_s: Sequence[Span] = ()

    @classmethod
    def copied(cls, timeline: Timeline, given: Sequence[Path] | None, copy: Path, progress: Progress) -> Self:
        pieces = write_playable(timeline, copy, video=given, progress=progress)
        return cls([copy], [_addressed(piece, 0) for piece in pieces], rally_spans(timeline))

    def player_setup(self, timeline: Timeline) -> dict[str, Any]:
        return player_setup(_served(timeline), self.spans_s, quote, self.pieces)

    def report(self, timeline: Timeline) -> str:
        return render_html(_served(timeline), copy=self.pieces)


def _served(timeline: Timeline) -> Timeline:
    source = timeline.about.source
    chapters = [_addressed(chapter, number) for number, chapter in enumerate(source.chapters)]
    return replace(timeline, about=replace(timeline.about, source=replace(source, chapters=chapters)))


def _addressed(chapter: Chapter, number: int) -> Chapter:
    """With the server's address for its path. The name is only for people to read."""
    return replace(chapter, path=f"video/{number}/{Path(chapter.path).name}")
