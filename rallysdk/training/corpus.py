"""A folder of clips, stills and tables with labels, laid out as docs/training.md says."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from rallysdk.errors import DataError


@dataclass(frozen=True)
class Corpus:
    root: Path

    def table(self, name: str) -> pl.DataFrame:
        """The CSV file at the relative path `name`, gzipped or not."""
        try:
            return pl.read_csv(self.root / name, infer_schema_length=None, glob=False)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise DataError(f"{self.root / name} cannot be read: {str(error).splitlines()[0]}") from error

    def clips(self, split: str = "train") -> pl.DataFrame:
        return self.table("clips.csv").filter(split=split)

    def clip_path(self, clip: str) -> Path:
        return self.root / "clips" / f"{clip}.mp4"
