"""A declared table: its columns' types and meanings."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl


class Column(NamedTuple):
    dtype: pl.DataType | type[pl.DataType]
    meaning: str


MATCH_ID = {
    "match_id": Column(
        pl.String, "16 hex digits that stand for the video's content, and for the part of it that was analysed"
    )
}


@dataclass(frozen=True)
class Table:
    name: str
    row: str
    """What one row is."""
    columns: Mapping[str, Column]

    @property
    def file_name(self) -> str:
        return f"{self.name}.parquet"

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({name: column.dtype for name, column in self.columns.items()})

    def from_rows(self, rows: Iterable[Mapping[str, Any]] = ()) -> pl.DataFrame:
        """A frame of this table; a value that a row leaves out is null."""
        return pl.DataFrame(list(rows), schema=self.schema).fill_nan(None)

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The declared columns, in order and in their types, with null for NaN and for those not given."""
        if unknown := set(frame.columns) - set(self.columns):
            raise ValueError(f"{self.name} does not declare {sorted(unknown)}")
        return pl.concat(
            [self.from_rows(), frame.cast({c: self.schema[c] for c in frame.columns})], how="diagonal"
        ).fill_nan(None)


def as_parquet(rows: pl.DataFrame | pl.LazyFrame) -> bytes:
    """For the caller to write, since polars does not report a full disk as an `OSError`."""
    rows.lazy().sink_parquet(content := io.BytesIO(), row_group_size=20_000)
    return content.getvalue()
