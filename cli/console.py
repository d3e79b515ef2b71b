"""What the commands show: results on standard output; progress, warnings and errors on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rallysdk import Match

LOG_EVERY_S = 15.0


def complain(error: Exception) -> None:
    typer.echo(f"Error: {error}", err=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, float | None], None]]:
    """A bar with the time left; where no terminal can redraw one, a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console, logged_at = Console(stderr=True), time.monotonic()
    columns = TextColumn(label, markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left"
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=None)

        def update(done: float, total: float | None) -> None:
            nonlocal logged_at
            bar.update(task, completed=done, total=total)
            if not console.is_terminal and time.monotonic() - logged_at > LOG_EVERY_S:
                logged_at, state = time.monotonic(), bar.tasks[0]
                left = f"{state.percentage:.0f}%, {state.time_remaining or 0:.0f} s left"
                typer.echo(f"{label}: {left if total else f'{done:.0f} s of video done'}", err=True)

        yield update


def summarise(match: "Match") -> None:
    for warning in match.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    rallies, shots = len(match.rallies), len(match.shots)
    counts = f"{rallies} {'rally' if rallies == 1 else 'rallies'}, {shots} {'shot' if shots == 1 else 'shots'}"
    device = "GPU" if match.about.device == "cuda" else "CPU"
    typer.echo(f"{(match.sport or 'no court').capitalize()}: {counts}, analysed on the {device}.")
