"""Write a match's report: a PDF, or one HTML page that needs no network and no other file but the video."""

import base64
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from rallysdk.output import Output, check_not_input
from rallysdk.progress import Progress
from rallysdk.report.files import ReportFiles
from rallysdk.report.match.content import match_report
from rallysdk.report.pages import environment
from rallysdk.report.playback import in_pieces, pack_spans, player_setup
from rallysdk.timeline.spans import rally_spans
from rallysdk.timeline.timeline import Timeline
from rallysdk.typesetting import typeset_pdf
from rallysdk.units import Units, speed_unit
from rallysdk.video_export.clips import PlayableCopy, write_playable
from rallysdk.video_export.cutting import locate


def write_report(
    timeline: Timeline,
    path: Path,
    *,
    units: Units | None = None,
    video: Sequence[Path] | None = None,
    playable: bool | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Path:
    """A PDF or an HTML page, by the suffix. The page plays the video from where it was analysed, or from `video`.

    With `playable` it plays a copy of the rallies instead, which is written beside it as `NAME.rallies.mp4`.
    A report that is written again keeps its `units` and `playable` unless they are given.
    """
    about = timeline.about
    videos = [Path(chapter.path) for chapter in about.source.chapters]
    check_not_input(path, *videos, *(video or ()))
    files = ReportFiles(path, about.match_id, force)
    files.check(playable)
    playable, units = files.is_playable(playable), units or _former_units(files.report, about.units)
    speed_unit(units)
    with files.report.writing({"playable": playable, "units": units, "match_units": about.units}) as draft:
        if files.is_pdf:
            draft.write_bytes(_render_pdf(timeline, units))
        else:
            copy = write_playable(timeline, files.playable_copy, video=video, progress=progress) if playable else None
            # A path that is not absolute was stored on another kind of system.
            played = [] if playable else locate(about.source, video) if video else [*filter(Path.is_absolute, videos)]
            link = _write_link(files.video_link, played, [file.name for file in videos])
            draft.write_text(render_html(timeline, units, copy, link), "utf-8", errors="replace")
    return path


def render_html(
    timeline: Timeline,
    units: Units,
    copy: PlayableCopy | None,
    link: str | None = None,
    url_of: Callable[[int, str], str] = lambda number, name: quote(os.fsencode(name)),
) -> str:
    """The page, to be written in UTF-8. It plays the playable `copy` if there is one, or else the source.

    It looks for the video where the script at the address `link` says, and then at `url_of(number, name)`.
    """
    report, spans_s = match_report(timeline, units), in_pieces(rally_spans(timeline))
    data = {"report": msgspec.to_builtins(report), "setup": player_setup(timeline, spans_s, url_of, copy)}
    page = environment().get_template("match/report.html.j2")
    return page.render(report=report, data=data, packs=pack_spans(timeline, spans_s), link=link)


def _render_pdf(timeline: Timeline, units: Units) -> bytes:
    portraits = {
        player.name: list(base64.b64decode(player.thumbnail_jpeg_base64))
        for player in timeline.about.players
        if player.thumbnail_jpeg_base64
    }
    return typeset_pdf("match/report.typ", vars(match_report(timeline, units)) | {"portraits": portraits})


def _former_units(report: Output, match_units: Units) -> Units:
    """Those of the report that is there, unless the match has been given others since."""
    options = earlier.options if (earlier := report.earlier()) else {}
    return options["units"] if options.get("match_units") == match_units else match_units


def _write_link(link: Output, videos: Sequence[Path], names: Sequence[str]) -> str | None:
    """Gives the link's address; None if the page finds the videos without it, by their names and beside itself."""
    folder = link.path.parent.resolve()
    if all(file.resolve() == folder / name for file, name in zip(videos, names, strict=False)):
        if link.earlier():
            link.path.unlink()
        return None
    with link.writing() as draft:
        urls = [_urls(file.resolve(), folder) for file in videos]
        draft.write_text(f"// For the report beside this file. Do not send it.\nvar videoUrls = {json.dumps(urls)};\n")
    return quote(os.fsencode(link.path.name))


def _urls(file: Path, folder: Path) -> list[str]:
    """The first holds while the report and the video move together, and the last while the video stays."""
    with suppress(ValueError):  # on another drive
        return [quote(os.fsencode(Path(os.path.relpath(file, folder)).as_posix())), file.as_uri()]
    return [file.as_uri()]
