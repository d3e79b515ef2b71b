from pathlib import Path
from typing import Annotated, Literal

import typer

import rallysdk
from rallysdk.cli.options import ForceOption, MatchArgument

Format = Literal["csv", "xlsx", "json", "tracknet", "cvat", "sportscode", "webvtt"]


def export(
    folder: MatchArgument,
    out: Annotated[Path, typer.Option(help="The file to write: .csv, .xlsx, .json, .xml or .vtt.")],
    format: Annotated[
        Format | None,
        typer.Option(help="Needed for TrackNet and for XML; else the suffix tells.", case_sensitive=False),
    ] = None,
    table: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="statistics, points, rallies, shots, events, courts, players or frames. Repeat for more.",
        ),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Write a match for a spreadsheet, a labelling tool, an analysis program or a video player."""
    rallysdk.load(folder).export(out, format=format, tables=table or (), force=force)
    typer.echo(f"Export: {out}")
