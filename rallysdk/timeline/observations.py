"""Vision's observations, stored in chunks. Each holds the small state that the next one starts from, which gives
flat memory, resuming inside a match, and new analyses without the video.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

import polars as pl

from rallysdk.atomic import drafting, move, remove_folder
from rallysdk.errors import MatchFolderError
from rallysdk.geometry.camera import Camera
from rallysdk.geometry.view import CourtView
from rallysdk.sports import SPORTS
from rallysdk.timeline.schemas import BOX, CAMERA, COURTS, FRAME, FRAMES, POSE_POINTS, TIME
from rallysdk.timeline.table import Column, Table, as_parquet

OBSERVED_FRAMES = Table(
    "frames",
    "a decoded frame",
    {
        **FRAME,
        **TIME,
        "cut": Column(pl.Boolean, "Whether it starts another shot of an edited video"),
        "repeat": Column(pl.Boolean, "Whether it shows the same picture as the frame before"),
        "recovery": FRAMES.columns["recovery"],
    },
)
OBSERVED_BALLS = Table(
    "balls",
    "something that looks like the ball",
    {
        **FRAME,
        "x": Column(pl.Float32, "In pixels"),
        "y": Column(pl.Float32, "In pixels"),
        "score": Column(pl.Float32, "0 to 1"),
        "retracted": Column(pl.Boolean, "Whether it was followed in a run that turned out erratic"),
    },
)
OBSERVED_COURTS = Table(
    "courts",
    "a change of view; all null when the court is lost",
    {
        **FRAME,
        "sport": Column(pl.String, "Whose court it is"),
        "error_px": COURTS.columns["error_px"],
        "support": Column(pl.Float64, "The share of the lines in view that lies on paint"),
        "dark_paint": Column(pl.Boolean, "Whether the lines are darker than the floor"),
        **CAMERA,
    },
)
OBSERVED_PEOPLE = Table(
    "people",
    "someone on or beside the court in a keyframe",
    {
        **FRAME,
        **BOX,
        "score": Column(pl.Float32, "0 to 1"),
        "kit": Column(pl.Array(pl.UInt8, 6), "The CIELAB colours of their shirt and their shorts"),
        "thumbnail": Column(pl.Binary, "A small JPEG of them, every few seconds"),
    },
)
OBSERVED_POSES = Table("poses", "someone's pose", {**FRAME, **BOX, "pose": Column(POSE_POINTS, "x, y and score")})
OBSERVED_TABLES = (OBSERVED_FRAMES, OBSERVED_BALLS, OBSERVED_COURTS, OBSERVED_PEOPLE, OBSERVED_POSES)
OBSERVED_ONSETS = Table(
    "onsets",
    "a sharp onset in the sound; one file beside the chunks holds them all",
    {**TIME, "strength_db": Column(pl.Float32, "How far the sound's octaves rise, on average")},
)


@dataclass(frozen=True)
class ObservationChunk:
    """The observations of consecutive frames."""

    frames: pl.DataFrame
    balls: pl.DataFrame
    courts: pl.DataFrame
    people: pl.DataFrame
    poses: pl.DataFrame


def view_to_row(view: CourtView | None) -> dict[str, Any]:
    if view is None:
        return {}
    lens = dict(zip(CAMERA, astuple(view.camera)[2:], strict=True))
    return {field.name: getattr(view, field.name) for field in fields(view)[2:]} | lens | {"sport": view.sport.name}


def view_from_row(row: Mapping[str, Any], size: tuple[int, int]) -> CourtView | None:
    if row.get("sport") is None:
        return None
    camera = Camera(*size, *(row[name] for name in CAMERA))
    return CourtView(SPORTS[row["sport"]], camera, row["error_px"], row["support"], row["dark_paint"])


@dataclass(frozen=True)
class Observations:
    """The chunks of one video, made with one set of models and settings."""

    folder: Path

    def __len__(self) -> int:
        return len(list(self.folder.glob("[0-9]*")))

    def append(self, chunk: ObservationChunk, state: Mapping[str, Any]) -> None:
        """Add a chunk: whole, or not at all."""
        draft = self.folder / "draft"
        remove_folder(draft)
        draft.mkdir(parents=True)
        for table in OBSERVED_TABLES:
            (draft / _file_name(table)).write_bytes(as_parquet(getattr(chunk, table.name)))
        (draft / "state.json").write_text(json.dumps(state))
        move(draft, self._chunk(len(self)))

    def last_state(self) -> dict[str, Any]:
        """What the next chunk starts from; empty before the first."""
        try:
            return dict(json.loads((self._chunk(len(self) - 1) / "state.json").read_bytes())) if len(self) else {}
        except (OSError, ValueError, TypeError) as error:
            raise self._damaged() from error

    def read(self, table: Table, chunks: range | None = None) -> pl.DataFrame:
        """One table, of all chunks or of those given that exist."""
        count = len(self)
        numbers = [number for number in chunks or range(count) if 0 <= number < count]
        if not numbers:
            raise self._damaged()
        return self._read([self._chunk(number) / _file_name(table) for number in numbers])

    @property
    def has_onsets(self) -> bool:
        """Whether the sound has been searched, even if it held none."""
        return self._onsets_path.exists()

    def write_onsets(self, onsets: pl.DataFrame) -> None:
        with drafting(self._onsets_path) as draft:
            draft.write_bytes(as_parquet(onsets))

    def onsets(self) -> pl.DataFrame:
        """`OBSERVED_ONSETS` in order of time. Sound that was never searched counts as silence."""
        return self._read([self._onsets_path]) if self.has_onsets else OBSERVED_ONSETS.from_rows()

    def spans(self) -> Iterator[tuple[int, int, int]]:
        """Each chunk's number, first frame and last frame."""
        for number in range(len(self)):
            frames = self.read(OBSERVED_FRAMES, range(number, number + 1))["frame"]
            yield number, frames[0], frames[-1]

    def drop_others(self) -> None:
        """Delete those of other videos, models and settings, which lie beside these."""
        for other in self.folder.parent.glob("*"):
            if other != self.folder and other.is_dir():
                remove_folder(other)

    @property
    def _onsets_path(self) -> Path:
        return self.folder / _file_name(OBSERVED_ONSETS)

    def _read(self, paths: list[Path]) -> pl.DataFrame:
        try:
            return pl.read_parquet(paths, glob=False)
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise self._damaged() from error

    def _chunk(self, number: int) -> Path:
        return self.folder / f"{number:06d}"

    def _damaged(self) -> MatchFolderError:
        return MatchFolderError(
            f"The observations in {self.folder} are damaged. Delete that folder and analyse the video again."
        )


def _file_name(table: Table) -> str:
    """Unlike any published table's, so that `season/**/frames.parquet` finds only those."""
    return f"seen_{table.file_name}"
