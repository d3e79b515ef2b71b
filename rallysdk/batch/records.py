"""What a batch notes in each match folder, so that the next run knows it without opening the match."""

import datetime
import hashlib
import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import msgspec

from rallysdk.batch.results import Summary
from rallysdk.output import drafting

RECORD = ".batch.json"
REPORT, PDF = "report.html", "report.pdf"


@dataclass(frozen=True)
class Details:
    """What the sheet says about a match, as `Analyzer.analyze` takes it."""

    near: list[str] = field(default_factory=list)
    far: list[str] = field(default_factory=list)
    hands: dict[str, str] = field(default_factory=dict)
    date: datetime.date | None = None
    event: str | None = None
    format: str | None = None
    score: str | None = None
    sport: str | None = None


@dataclass(frozen=True)
class Record:
    """It is written before the analysis too, without a summary, so that a broken run's work is found again."""

    video: str
    paths: list[str]
    contents: list[str]
    """Each file's SHA-256."""
    details: Details = field(default_factory=Details)
    recipe: str = ""
    """Stands for all that the analysis was given."""
    reported: str = ""
    """The `report_stamp` that the folder had once its reports were written."""
    summary: Summary | None = None

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if it is missing or damaged: the match itself tells enough to start again."""
        try:
            return msgspec.convert(json.loads((folder / RECORD).read_bytes()), cls)
        except (OSError, ValueError, msgspec.MsgspecError):
            return None

    def write(self, folder: Path) -> None:
        with drafting(folder / RECORD) as draft:
            draft.write_text(json.dumps(msgspec.to_builtins(self)))


def report_stamp(folder: Path, units: str) -> str:
    """Changes when a report would, as after a correction, or when one of the match's files goes or is written over."""
    texts = sorted(file for file in folder.glob("[!.]*.json") if file.is_file())
    tables = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.glob("*.parquet"))
    reports = [name for name in (REPORT, PDF) if (folder / name).is_file()]
    return digest([zlib.crc32(file.read_bytes()) for file in texts], tables, reports, units, str(folder))


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]
