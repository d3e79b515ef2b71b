from pathlib import Path
from typing import Annotated

import typer

from rallysdk.cli import options
from rallysdk.cli.analyze import analyze
from rallysdk.errors import OutputError
from rallysdk.output import check_report_path


def demo(
    sport: Annotated[options.SportName, typer.Option(case_sensitive=False)] = "tennis",
    out: Annotated[Path, typer.Option(help="The folder for the video, its timeline and its report.")] = Path(
        "rally-demo"
    ),
    report: Annotated[Path | None, typer.Option(help="Write the HTML report here instead.")] = None,
    device: options.DeviceOption = "auto",
) -> None:
    """Render a short simulated match, and analyse it like any other video."""
    from rallysdk.simulate.film import Film
    from rallysdk.sports import SPORTS
    from rallysdk.video.reader import Video

    video, report = out / f"{sport}.mp4", report or out / f"{sport}.html"
    check_report_path(report)
    if video.exists() and not Video(video).simulated:
        raise OutputError(f"{video} is a real recording, which the demo will not replace. Choose another --out.")
    film = Film.invent(SPORTS[sport])
    typer.echo(f"Rendering {film.duration_s:.0f} s of simulated {sport} (not real footage) to {video}")
    film.write(video)
    analyze(video, report, video.with_suffix(".rally"), score="0-0", device=device)
