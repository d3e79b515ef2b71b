import itertools
import re
from contextlib import suppress
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

import rallysdk
from rallysdk.cli import options
from rallysdk.cli.console import progress_bar
from rallysdk.errors import MatchFolderError
from rallysdk.output import check_not_input
from rallysdk.report.files import ReportFiles
from rallysdk.video.identity import SourceFiles

NAME_HELP = "Who starts at the {} end. Twice for doubles, the one on the camera's left first."
FORGETTABLE = {
    **{name: name for name in ("near", "far", "format", "score", "date", "event", "sport", "units")},
    **{"hand": "hands", "point": "court_points", "start": "start_s", "end": "end_s", "capture-fps": "capture_fps"},
    "all": "all",
}
"""The detail that each option sets."""


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,6}(:[0-5]?\d){0,2}([.,]\d+)?", text := text.strip()):
        raise typer.BadParameter(f"{text!r} is not a time in the video, as in 90, 1:30 or 1:02:30.5.")
    return sum(float(part) * 60.0**power for power, part in enumerate(text.replace(",", ".").split(":")[::-1]))


def _moment(name: str, help: str) -> object:
    return typer.Option(name, parser=_seconds, metavar="H:MM:SS", help=help)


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
    score: Annotated[str | None, typer.Option(help="At the start, near end first: '6-4 3-2, Ann serving'.")] = None,
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="2026-05-31", help="The day it was played.")
    ] = None,
    event: Annotated[str | None, typer.Option(help="The tournament or the occasion.")] = None,
    start_s: Annotated[float | None, _moment("--start", "Look only from here on.")] = None,
    end_s: Annotated[float | None, _moment("--end", "Look only up to here.")] = None,
    units: options.UnitsOption = None,
    playable: options.PlayableOption = None,
    forget: Annotated[
        list[str] | None, typer.Option(metavar="OPTION", help="Drop a detail of an earlier run, as in score, or all.")
    ] = None,
    force: options.ForceOption = False,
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
    yolo_model: options.YoloOption = None,
    rtmpose_model: options.RtmPoseOption = None,
) -> None:
    """Analyse a video into a match folder. A second run reuses or resumes the first, and keeps its details."""
    given = locals()  # an option that has the name of a field of `Settings` or `MatchInfo` sets that field
    from rallysdk.pipeline.job import Job
    from rallysdk.pipeline.match_info import info_changes
    from rallysdk.pipeline.models import LoadedModels
    from rallysdk.pipeline.running import run_job

    settings = rallysdk.Settings(**{field.name: given[field.name] for field in fields(rallysdk.Settings)})
    if playable and not report:
        raise typer.BadParameter("The copy goes beside a report. Add --report.", param_hint="--playable")
    given["forget"] = [_detail(name) for text in forget or () for name in text.split(",")]
    hands = {name.strip(): side.strip().lower() for name, _, side in (text.rpartition("=") for text in hand or ())}
    changes = info_changes(**given, hands=hands, court_points=options.court_points(point))
    recording = SourceFiles([video, *(chapter or ())])
    if report:  # what can be told without reading the video
        check_not_input(report, *recording.paths)
        ReportFiles(report, None, force).check(playable)
    models = LoadedModels(settings)
    job = Job(recording, out := out or _default_folder(recording), changes, force)
    if report:
        ReportFiles(report, job.match_id, force).check(playable)
    with progress_bar("Analysing") as progress:
        match = rallysdk.Match(run_job(job, models, progress))
    if report:  # before any printing, which a closed pipe ends
        match.report(report, units=units, playable=playable, force=force)
    _summarise(match)
    typer.echo(f"Timeline: {out}")
    if report:
        typer.echo(f"Report: {report}")


def _summarise(match: "rallysdk.Match") -> None:
    for warning in match.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    rallies, shots = len(match.rallies), len(match.shots)
    counts = f"{rallies} {'rally' if rallies == 1 else 'rallies'}, {shots} {'shot' if shots == 1 else 'shots'}"
    device = "GPU" if match.about.device == "cuda" else "CPU"
    typer.echo(f"{(match.sport or 'no court').capitalize()}: {counts}, analysed on the {device}.")


def _detail(option: str) -> str:
    if (name := option.strip().lower().lstrip("-").replace("_", "-")) not in FORGETTABLE:
        raise typer.BadParameter(f"{option!r} is not one of {', '.join(FORGETTABLE)}.", param_hint="--forget")
    return FORGETTABLE[name]


def _default_folder(recording: SourceFiles) -> Path:
    """Named after the video, and numbered if another video of that name got there first. The path does not tell them
    apart: a camera's card has the same names every week. A video that was renamed keeps its folder.
    """
    from rallysdk.timeline.folder import MatchFolder

    for number in itertools.count(1):
        free = Path(f"{recording.paths[0].stem}{f'-{number}' * (number > 1)}.rally")
        if (stored := MatchFolder(free).about_if_any()) is None:
            break
        if stored.source.sha256 == recording.sha256:
            return free
    for path in sorted(Path().glob("*.rally"), key=lambda path: len(path.name)):
        with suppress(MatchFolderError):
            source = MatchFolder(path).about().source
            if not any(Path(each.path).exists() for each in source.chapters) and source.sha256 == recording.sha256:
                return path
    return free
