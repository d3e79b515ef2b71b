from pathlib import Path
from typing import Annotated

import typer

import rallysdk
from rallysdk.cli.options import MatchArgument, UnitsOption, VideoOption


def report(
    folder: MatchArgument,
    report: Annotated[Path, typer.Option(help="The .html or .pdf file to write.")],
    units: UnitsOption = "kmh",
    video: VideoOption = None,
    playable: Annotated[
        bool, typer.Option("--playable", help="Write a copy of the rallies that any browser plays, beside the page.")
    ] = False,
) -> None:
    """Write a report from a stored match."""
    from rallysdk.report.write import write_report

    timeline = rallysdk.load(folder).timeline
    typer.echo(f"Report: {write_report(timeline, report, units=units, video=video, playable=playable)}")
