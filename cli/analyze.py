import itertools
from pathlib import Path
from typing import Annotated

import typer

import rallysdk
from rallysdk.cli import options
from rallysdk.cli.console import progress_bar, summarise
from rallysdk.output import check_report_path

NAME_HELP = "Who starts at the {} end. Twice for doubles, the one on the camera's left first."


def analyze(
    video: Annotated[Path, typer.Argument(help="A recording from one camera.")],
    report: Annotated[Path | None, typer.Option(help="Also write this HTML report.")] = None,
    out: Annotated[Path | None, typer.Option(help="The match folder.", show_default="VIDEO.rally")] = None,
    near: Annotated[list[str] | None, typer.Option(metavar="NAME", help=NAME_HELP.format("near"))] = None,
    far: Annotated[list[str] | None, typer.Option(metavar="NAME", help=NAME_HELP.format("far"))] = None,
    hand: Annotated[list[str] | None, typer.Option(metavar="NAME=left", help="A player's racket hand.")] = None,
    format: Annotated[str | None, typer.Option(help="The scoring, as in 'best of 3, no-ad' or '3x15'.")] = None,
    score: Annotated[str | None, typer.Option(help="At the first point, near end first: '6-4 3-2 30-15'.")] = None,
    sport: options.SportOption = None,
    point: options.PointOption = None,
    device: options.DeviceOption = "auto",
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
    if report:
        check_report_path(report)
    out = out or _default_folder(video)
    with progress_bar("Analysing") as progress:
        match = rallysdk.analyze(
            video,
            out=out,
            sport=sport,
            near=near or (),
            far=far or (),
            hands={
                name.strip(): side.strip().lower() for name, _, side in (text.rpartition("=") for text in hand or ())
            },
            format=format,
            score=score,
            court_points=options.court_points(point),
            settings=settings,
            progress=progress,
        )
    summarise(match)
    typer.echo(f"Timeline: {out}")
    if report:
        typer.echo(f"Report: {match.report(report)}")


def _default_folder(video: Path) -> Path:
    """Named after the video, and numbered if another video of that name got there first."""
    from rallysdk.timeline.folder import MatchFolder
    from rallysdk.video.identity import sha256_of

    def is_free(path: Path) -> bool:
        if not (folder := MatchFolder(path)).has_timeline():
            return True
        source = folder.about().source
        return source.chapters[0].path == str(video.resolve()) or source.sha256 == sha256_of(video)

    return next(filter(is_free, (Path(f"{video.stem}{f'-{n}' * (n > 1)}.rally") for n in itertools.count(1))))
