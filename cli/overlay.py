from pathlib import Path
from typing import Annotated

import typer

import rallysdk
from rallysdk.cli import options
from rallysdk.cli.console import progress_bar


def overlay(
    folder: options.MatchArgument,
    out: Annotated[Path | None, typer.Option(help="The MP4 to write.", show_default="MATCH.overlay.mp4")] = None,
    units: options.UnitsOption = None,
    video: options.VideoOption = None,
    force: options.ForceOption = False,
) -> None:
    """Write the whole video with the ball, the players, the court and the score drawn on it."""
    from rallysdk.video_export.clips import write_overlay

    timeline = rallysdk.load(folder).timeline
    out = out or options.named_after(folder, ".overlay.mp4")
    with progress_bar("Drawing") as progress:
        write_overlay(timeline, out, units=units, video=video, force=force, progress=progress)
    typer.echo(f"Overlay: {out}")
