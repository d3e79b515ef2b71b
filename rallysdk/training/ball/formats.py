"""Turn one label file into a table: `frame` from 0, and `x`, `y` in pixels, null where the ball is not visible."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from rallysdk.errors import DataError
from rallysdk.spreadsheet import HeaderError, Row, read_rows

BADMINTON_HEADER = ("Frame", "Visibility", "X", "Y")
TENNIS_HEADER = ("file name", "visibility", "x-coordinate", "y-coordinate")
MAX_FRAME = 10_000_000

Label = tuple[int, float | None, float | None]


def read_tracknet(path: Path) -> pl.DataFrame:
    """Either dialect. In the tennis one, the number in a picture's name is its frame."""
    return label_table(path, map(_tracknet_label, read_rows(path, BADMINTON_HEADER, TENNIS_HEADER)))


def read_cvat(path: Path) -> pl.DataFrame:
    """The ball's tracks, of points or boxes. Between the first shape and the last, no shape means not visible."""
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError, LookupError, ValueError) as error:
        raise DataError(f"{path} cannot be read as XML: {error}. Export it again.") from error
    if not (tracks := root.findall("track")):
        raise HeaderError(f"{path} has no tracks. Label in track mode, and export as `CVAT for video 1.1`.")
    names = {track.get("label", "") for track in tracks}
    balls = {name for name in names if re.search(r"ball$|shuttle(cock)?$|birdie$", name.strip(), re.IGNORECASE)}
    if not balls:
        raise DataError(f"{path} has the labels {', '.join(sorted(names))}. Name the ball's `ball` or `shuttle`.")
    shapes = [shape for track in tracks if track.get("label") in balls for shape in track]
    labels = [_cvat_label(path, shape) for shape in shapes]
    seen = [label for label in labels if label[1] is not None]
    frames = [label[0] for label in labels] or [0]
    unseen = set(range(min(frames), max(frames) + 1)) - {label[0] for label in seen}
    return label_table(path, [*seen, *((frame, None, None) for frame in unseen)])


def row_label(row: Row, x_column: str = "x", y_column: str = "y") -> Label:
    x, y = row.number(x_column), row.number(y_column)
    if (x is None) != (y is None):
        raise DataError(f"{row.place} has only one of the two coordinates. Give both or neither.")
    return _frame(row), x, y


def label_table(path: Path, labels: Iterable[Label]) -> pl.DataFrame:
    schema = {"frame": pl.Int64, "x": pl.Float64, "y": pl.Float64}
    table = pl.DataFrame(list(labels), schema, orient="row").unique().sort("frame")
    if len(twice := table.filter(pl.col("frame").is_duplicated())):
        raise DataError(f"{path} has two different labels for frame {twice['frame'][0]}. Keep the ball in play only.")
    return table


def _frame(row: Row) -> int:
    if "frame" in row.cells:
        column, frame = "frame", row.number("frame")
    else:
        digits = re.search(r"(\d+)(\.[a-z]+)?$", row.cells["filename"], re.IGNORECASE)
        column, frame = "filename", float(digits[1]) if digits else None
    if frame is None or not frame.is_integer() or not 0 <= frame <= MAX_FRAME:
        raise row.error(column, "which names no frame. Count the frames from 0")
    return int(frame)


def _tracknet_label(row: Row) -> Label:
    visibility = row.number("visibility")
    if visibility not in (0, 1, 2, 3):
        raise row.error("visibility", "but must be 0 (not visible), 1, 2 or 3. Correct it")
    if visibility == 0:
        return _frame(row), None, None
    label = row_label(row) if {"x", "y"} <= row.cells.keys() else row_label(row, "xcoordinate", "ycoordinate")
    if label[1] is None:
        raise DataError(f"{row.place} says that the ball is visible, but not where. Add the place or remove the row.")
    return label


def _cvat_label(path: Path, shape: ElementTree.Element) -> Label:
    about = shape.attrib
    try:
        frame = int(about["frame"])
        if shape.tag == "box":
            x, y = (float(about["xtl"]) + float(about["xbr"])) / 2, (float(about["ytl"]) + float(about["ybr"])) / 2
        else:
            x, y = map(float, (about["cx"], about["cy"]) if shape.tag == "ellipse" else about["points"].split(","))
        if not (0 <= frame <= MAX_FRAME and math.isfinite(x + y)):
            raise ValueError(frame)
    except (KeyError, ValueError) as error:
        raise DataError(
            f"{path}: the <{shape.tag}> of frame {about.get('frame')} is not one point, box or ellipse. Correct it."
        ) from error
    hidden = "1" in (about.get("outside"), about.get("occluded"))
    return (frame, None, None) if hidden else (frame, x - 0.5, y - 0.5)  # CVAT counts from the pixels' corners
