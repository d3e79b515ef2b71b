import itertools
import os
import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

import rallysdk
from rallysdk.cli import options
from rallysdk.cli.console import progress_bar, summarise
from rallysdk.output import check_report_path

NAME_HELP = "Who starts at the {} end. Twice for doubles, the one on the camera's left first."


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,6}(:[0-5]?\d){0,2}([.,]\d+)?", text := text.strip()):
        raise typer.BadParameter(f"{text!r} is not a time in the video, as in 90, 1:30 or 1:02:30.5.")
    return sum(float(part) * 60.0**power for power, part in enumerate(text.replace(",", ".").split(":")[::-1]))


def _moment(help: str) -> object:
    return typer.Option(parser=_seconds, metavar="H:MM:SS", help=help)


def analyze(
    video: Annotated[Path, typer.Argument(help="A recording from one camera.")],
    report: Annotated[Path | None, typer.Option(help="Also write this report: .html or .pdf.")] = None,
    out: Annotated[Path | None, typer.Option(help="The match folder.", show_default="VIDEO.rally")] = None,
    chapter: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="The next file of a recording that was split.")
    ] = None,
    near: Annotated[list[str] | None, typer.Option(metavar="NAME", help=NAME_HELP.format("near"))] = None,
    far: Annotated[list[str] | None, typer.Option(metavar="NAME", help=NAME_HELP.format("far"))] = None,
    hand: Annotated[list[str] | None, typer.Option(metavar="NAME=left", help="A player's racket hand.")] = None,
    format: Annotated[str | None, typer.Option(help="The scoring, as in 'best of 3, no-ad' or '3x15'.")] = None,
    score: Annotated[str | None, typer.Option(help="At the first point, near end first: '6-4 3-2 30-15'.")] = None,
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="2026-05-31", help="The day it was played.")
    ] = None,
    event: Annotated[str | None, typer.Option(help="The tournament or the occasion.")] = None,
    start: Annotated[float | None, _moment("Look only from here on.")] = None,
    end: Annotated[float | None, _moment("Look only up to here.")] = None,
    units: options.UnitsOption = "kmh",
    playable: Annotated[bool, typer.Option(help="Beside the report, write a copy that browsers play.")] = False,
    sport: options.SportOption = None,
    point: options.PointOption = None,
    device: options.DeviceOption = "auto",
    threads: Annotated[int | None, typer.Option(min=1, help="How many cores to use.", show_default="all")] = None,
    recovery: options.RecoveryOption = "smart",
    pose: Annotated[bool, typer.Option(help="Measure the players' poses.")] = True,
    line_tolerance_m: Annotated[float, typer.Option(help="Call a ball in up to this far outside a line.")] = 0.0,
    capture_fps: Annotated[float | None, typer.Option(help="For slow motion: the rate it was filmed at.")] = None,
    ball_model: options.BallModelOption = None,
    search_model: options.SearchModelOption = None,
    vote_model: options.VoteModelOption = None,
    yolo: Annotated[str | None, typer.Option(metavar="NAME_OR_FILE", help="Find people with this YOLO11.")] = None,
    rtmpose: Annotated[Path | None, typer.Option(help="Measure poses with this RTMPose ONNX file.")] = None,
) -> None:
    """Analyse a video into a match folder. A second run reuses or resumes the first."""
    settings = rallysdk.Settings(
        device=device,
        threads=threads,
        recovery=recovery,
        pose=pose,
        line_tolerance_m=line_tolerance_m,
        capture_fps=capture_fps,
        ball_model=ball_model,
        search_model=search_model,
        vote_model=vote_model,
        yolo_model=yolo,
        rtmpose_model=rtmpose,
    )
    chapters = [video, *(chapter or ())]
    if report:
        check_report_path(report, *chapters)
    elif playable:
        raise typer.BadParameter("The copy goes beside a report. Add --report.", param_hint="--playable")
    out = out or _default_folder(chapters)
    with progress_bar("Analysing") as progress:
        match = rallysdk.analyze(
            chapters,
            out=out,
            sport=sport,
            near=near or (),
            far=far or (),
            hands={
                name.strip(): side.strip().lower() for name, _, side in (text.rpartition("=") for text in hand or ())
            },
            format=format,
            score=score,
            date=date and date.date(),
            event=event,
            start_s=start or 0.0,
            end_s=end,
            court_points=options.court_points(point),
            settings=settings,
            progress=progress,
        )
    if report:  # before any printing, which a closed pipe ends
        match.report(report, units=units, playable=playable)
    summarise(match)
    typer.echo(f"Timeline: {out}")
    if report:
        typer.echo(f"Report: {report}")


def _default_folder(chapters: list[Path]) -> Path:
    """Named after the video, and numbered if another video of that name got there first. The path does not tell them
    apart: a camera's card has the same names every week.
    """
    from rallysdk.timeline.folder import MatchFolder
    from rallysdk.video.identity import sha256_of

    content = cache(lambda: sha256_of(*chapters))

    def is_free(path: Path) -> bool:
        folder = MatchFolder(path)
        return not (os.path.lexists(path) and folder.has_timeline()) or folder.about().source.sha256 == content()

    return next(filter(is_free, (Path(f"{chapters[0].stem}{f'-{n}' * (n > 1)}.rally") for n in itertools.count(1))))
