import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rallysdk.cli import options
from rallysdk.cli.console import progress_bar
from rallysdk.pipeline.settings import Settings

if TYPE_CHECKING:
    from rallysdk.batch.results import BatchProgress, BatchResult

READING_SHARE = 0.02
"""Of the progress bar."""
COLOURS = {"analysed": "green", "updated": "green", "kept": "yellow", "failed": "red"}


def batch(
    folder: Annotated[Path, typer.Argument(help="Videos, in folders within it too.")],
    out: Annotated[Path | None, typer.Option(help="Where the matches go.", show_default="FOLDER.rally")] = None,
    sheet: Annotated[Path | None, typer.Option(help="A CSV or XLSX file of players, dates and events.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Videos at a time.", show_default="by cores and GPUs")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on this Ray cluster.")] = None,
    units: options.UnitsOption = None,
    pdf: Annotated[bool | None, typer.Option(help="Write each report as a PDF too.", show_default="as before")] = None,
    playable: options.PlayableOption = None,
    sport: options.SportOption = None,
    device: options.DeviceOption = "auto",
    recovery: options.RecoveryOption = "smart",
    ball_model: options.BallModelOption = None,
    force: options.ForceOption = False,
) -> None:
    """Analyse every video in a folder, with a report for each and an index. A second run redoes only what changed."""
    from rallysdk.batch.run import analyze_folder

    with progress_bar("Analysing") as bar:

        def show(state: "BatchProgress") -> None:
            start, end = (0, READING_SHARE) if state.stage == "reading" else (READING_SHARE, 1)
            bar(start + state.share * (end - start), 1)

        result = analyze_folder(
            folder,
            out or f"{folder.resolve().name}.rally",
            sheet=sheet,
            sport=sport,
            settings=Settings(device=device, recovery=recovery, ball_model=ball_model),
            jobs=jobs,
            ray=ray,
            units=units,
            pdf=pdf,
            playable=playable,
            force=force,
            progress=show,
        )
    _show_result(result)
    if result.failed:
        raise typer.Exit(1)


def _show_result(result: "BatchResult") -> None:
    """Failures come last, where they are seen."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from rallysdk.words import counted

    table = Table(*(Column(title, overflow="fold") for title in ("Video", "Result", "")), box=None, pad_edge=False)
    for outcome in sorted(result.outcomes, key=lambda outcome: outcome.status == "failed"):
        lines = list(outcome.notes)
        if about := outcome.summary:
            counts = counted(about.rallies, "rally", "rallies"), counted(about.shots, "shot")
            lines = [", ".join([about.sport or "no court", *counts]).replace("\xa0", " "), *lines, *about.warnings]
        status = Text(outcome.status, COLOURS.get(outcome.status, ""))
        table.add_row(Text(_printable(outcome.video)), status, Text("\n".join(map(_printable, lines))))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as printed:
        console.print(table)
    typer.echo("\n".join(line.rstrip() for line in printed.get().splitlines()))
    for warning in result.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    totals = Counter(outcome.status for outcome in result.outcomes)
    typer.echo(", ".join(f"{count} {status}" for status, count in sorted(totals.items())) or "No videos")
    typer.echo(f"Index: {result.index}")


def _printable(text: str) -> str:
    """A file's name may hold a terminal's control codes."""
    return "".join(letter if letter.isprintable() or letter == "\xa0" else "?" for letter in text)
