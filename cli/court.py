import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from rallysdk.cli import options
from rallysdk.cli.console import complain
from rallysdk.errors import VideoError


def court(
    files: Annotated[list[Path], typer.Argument(help="Pictures or videos.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each, and draw nothing.")] = False,
    out: Annotated[Path, typer.Option(help="The folder for the drawings.")] = Path(),
    sport: options.SportOption = None,
    point: options.PointOption = None,
) -> None:
    """Draw the court that is found in each file, and say whether the camera's position is good enough."""
    import numpy as np

    from rallysdk.api.court import check_court
    from rallysdk.inference import Model
    from rallysdk.vision.court.finder import CourtNetwork

    finder, failed, stems = CourtNetwork(Model("court")), False, Counter[str]()
    for file in files:
        try:
            check = check_court(file, finder, sport, options.court_points(point))
        except VideoError as error:
            complain(error)
            failed = True
            continue
        if as_json:
            view = check.view
            corners = view and [None if np.isnan(xy).any() else xy.round(2).tolist() for xy in view.corners_px]
            found = {
                "sport": view and view.sport.name,
                "corners": corners,
                "error_px": view and round(view.error_px, 2),
            }
            typer.echo(json.dumps({"file": str(file), **found, "verdict": check.verdict}))
        else:
            stems[file.stem] += 1
            check.draw(drawing := out / f"{file.stem}{f'-{stems[file.stem]}' * (stems[file.stem] > 1)}.court.jpg")
            typer.echo(f"{file}: {check.verdict} See {drawing}")
    raise typer.Exit(failed)
