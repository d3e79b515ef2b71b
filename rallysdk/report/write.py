"""Write the report of a match."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rallysdk.errors import SettingsError
from rallysdk.footage.locate import locate
from rallysdk.footage.playable import write_playable
from rallysdk.output import check_report_path, drafting
from rallysdk.report.html import render_html
from rallysdk.report.pdf import render_pdf
from rallysdk.timeline.timeline import Timeline
from rallysdk.units import Units, speed_unit


def write_report(
    timeline: Timeline,
    path: Path,
    *,
    units: Units = "kmh",
    video: Sequence[Path] | None = None,
    playable: bool = False,
) -> Path:
    """A PDF or an HTML page, by the suffix. The page plays the video from where it was analysed, or from `video`.

    With `playable` it plays a copy of the rallies instead, which is written beside it as `NAME.rallies.mp4`.
    """
    check_report_path(path, *(video or ()), *(chapter.path for chapter in timeline.about.source.chapters))
    is_pdf = path.suffix.lower() == ".pdf"
    speed_unit(units)
    if is_pdf and playable:
        raise SettingsError("A PDF plays no video. Leave out --playable, or write an HTML report.")
    with drafting(path) as draft:
        if is_pdf:
            draft.write_bytes(render_pdf(timeline, units))
        else:
            copy = write_playable(timeline, path.resolve().with_suffix(".rallies.mp4"), video=video) if playable else []
            page = render_html(_moved(timeline, video) if video and not copy else timeline, path.parent, units, copy)
            draft.write_text(page, "utf-8", errors="replace")
    return path


def _moved(timeline: Timeline, video: Sequence[Path]) -> Timeline:
    source = timeline.about.source
    chapters = [
        replace(one, path=str(path.resolve()))
        for one, path in zip(source.chapters, locate(source, video), strict=False)
    ]
    return replace(timeline, about=replace(timeline.about, source=replace(source, chapters=chapters)))
