from pathlib import Path
from typing import Annotated

import typer

import rallysdk


def report(
    folder: Annotated[Path, typer.Argument(help="A match folder.")],
    report: Annotated[Path, typer.Option(help="The HTML file to write.")],
) -> None:
    """Write a report from a stored match, without the video."""
    typer.echo(f"Report: {rallysdk.load(folder).report(report)}")
