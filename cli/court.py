import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from rallysdk.cli import options
from rallysdk.errors import VideoError
from rallysdk.output import Output, subject_at


def court(
    files: Annotated[list[Path], typer.Argument(help="Pictures or videos.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each, and draw nothing.")] = False,
    out: Annotated[Path, typer.Option(help="The folder for the drawings.")] = Path(),
    sport: options.SportOption = None,
    point: options.PointOption = None,
    force: options.ForceOption = False,
) -> None:
    """Draw the court that is found in each file, and say whether the camera's position is good enough."""
    import numpy as np

    from rallysdk.diagnostics.camera_position import check_court
    from rallysdk.inference import Model
    from rallysdk.vision.court.finder import CourtNetwork

    # Windows' shells leave `*.jpg` to the program.
    files = [one for file in files for one in ("*" in file.name and sorted(file.parent.glob(file.name))) or [file]]
    drawings = [] if as_json else _drawings(files, out, force)
    finder, failed = CourtNetwork(Model("court")), False
    for number, file in enumerate(files):
        try:
            check = check_court(file, finder, sport, options.court_points(point))
        except VideoError as error:
            typer.echo(f"Error: {error}", err=True)
            failed = True
            continue
        if as_json:
            view = check.view
            corners = view and [None if np.isnan(xy).any() else xy.round(2).tolist() for xy in view.corners_px]
            found = {
                "sport": view and view.sport.name,
                "corners": corners,
                "error_px": view and round(view.error_px, 2),
                "quarter_turns": check.quarter_turns,
            }
            typer.echo(json.dumps({"file": str(file), **found, "verdict": check.verdict}))
        else:
            check.draw(drawings[number])
            typer.echo(f"{file}: {check.verdict} See {drawings[number].path}")
    raise typer.Exit(failed)


def _drawings(files: list[Path], folder: Path, force: bool) -> list[Output]:
    """One for each file, checked, and numbered if several files have one name."""
    drawings, stems = [], Counter[str]()
    for file in files:
        stems[stem := file.stem.casefold()] += 1
        path = folder / f"{file.stem}{f'-{stems[stem]}' * (stems[stem] > 1)}.court.jpg"
        drawings.append(Output(path, "a court drawing", subject_at(file, path), force))
        drawings[-1].check()
    return drawings
