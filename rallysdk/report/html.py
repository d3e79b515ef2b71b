"""The report as one HTML page that needs no network, and no other file but the video."""

import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

import msgspec

from rallysdk.report.match.content import gather
from rallysdk.report.pages import environment
from rallysdk.report.playback import in_pieces, pack_spans, player_script, player_setup
from rallysdk.timeline.spans import rally_spans
from rallysdk.timeline.timeline import Chapter, Timeline
from rallysdk.units import Units


def render_html(timeline: Timeline, folder: Path = Path(), units: Units = "kmh", copy: Sequence[Chapter] = ()) -> str:
    """The page, to be written in UTF-8 in `folder`. It plays the source, or else the playable `copy`."""
    report, spans_s = gather(timeline, units), in_pieces(rally_spans(timeline))
    setup = player_setup(timeline, spans_s, lambda path: relative_url(Path(path), folder), copy)
    return (
        environment()
        .get_template("match/report.html.j2")
        .render(
            report=report,
            data={"report": msgspec.to_builtins(report), "setup": setup},
            packs=pack_spans(timeline, spans_s),
            player_script=player_script(),
        )
    )


def relative_url(file: Path, folder: Path) -> str:
    """From a page in `folder`. It is the bare name if there is no way there, or if the way names the user's home."""
    way, home = PureWindowsPath(file), Path.home().resolve()  # which reads the paths of either system
    if file.is_absolute():
        file, folder = file.resolve(), folder.resolve()
        if file.drive == folder.drive and (folder.is_relative_to(home) or not file.is_relative_to(home)):
            way = PureWindowsPath(os.path.relpath(file, folder))
    return quote(os.fsencode(way.name if way.anchor else way.as_posix()))
