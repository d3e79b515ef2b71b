"""Show a command's progress, on standard error like its warnings and errors."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from rallysdk.progress import Progress

LOG_EVERY_S = 15.0


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar with the time left; where no terminal can redraw one, a line now and then."""
    from rich import progress
    from rich.console import Console

    console, logged_at = Console(stderr=True), time.monotonic()
    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn(), "left"
    with progress.Progress(
        label, *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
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
