from pathlib import Path
from typing import Annotated

import typer

import rallysdk
from rallysdk.cli import options
from rallysdk.cli.console import progress_bar

OUT_HELP = "A folder for a file each, or a name ending in .mp4 for one reel."
OUTCOME_HELP = "Shots that ended so: winner, in, out, net, error, ace or double_fault."


def clips(
    folder: options.MatchArgument,
    out: Annotated[Path | None, typer.Option(help=OUT_HELP, show_default="MATCH.clips")] = None,
    rally: Annotated[list[str] | None, typer.Option(metavar="3,5-8", help="Rallies by number.")] = None,
    length: Annotated[list[str] | None, typer.Option(metavar="9+", help="Rallies by their count of shots.")] = None,
    won_by: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Rallies that this player won.")] = None,
    player: Annotated[list[str] | None, typer.Option(metavar="NAME", help="This player's shots.")] = None,
    stroke: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Shots of a kind, as in smash.")] = None,
    outcome: Annotated[list[str] | None, typer.Option(metavar="NAME", help=OUTCOME_HELP)] = None,
    whole_rallies: Annotated[bool, typer.Option("--whole-rallies", help="Cut the rallies of those shots.")] = False,
    overlay: Annotated[bool, typer.Option("--overlay", help="Draw what was found on the clips.")] = False,
    units: options.UnitsOption = None,
    video: options.VideoOption = None,
    force: options.ForceOption = False,
) -> None:
    """Cut every rally, or a selection of rallies or shots, into files or one reel, with sound."""
    from rallysdk.video_export.clips import write_clips
    from rallysdk.video_export.selection import Selection

    timeline = rallysdk.load(folder).timeline
    out = out or options.named_after(folder, ".clips")
    selection = Selection(
        rallies=",".join(rally) if rally else None,
        length=",".join(length) if length else None,
        won_by=won_by or (),
        player=player or (),
        stroke=stroke or (),
        outcome=outcome or (),
        whole_rallies=whole_rallies,
    )
    with progress_bar("Cutting") as progress:
        paths = write_clips(
            timeline, out, selection, annotated=overlay, units=units, video=video, force=force, progress=progress
        )
    typer.echo(f"Reel: {out}" if paths == [out] else f"{len(paths)} {'clip' if len(paths) == 1 else 'clips'}: {out}")
