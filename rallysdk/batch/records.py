"""What a batch notes in each match folder, so that the next run knows it without opening the match."""

import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from rallysdk.atomic import drafting
from rallysdk.batch.results import MatchSummary
from rallysdk.digests import code_digest, digest
from rallysdk.units import Units

RECORD = ".batch.json"
REPORT, PDF = "report.html", "report.pdf"


@dataclass(frozen=True)
class ReportOptions:
    """None stands for an option that was not given."""

    units: Units | None = None
    playable: bool | None = None
    pdf: bool | None = None


@dataclass(frozen=True)
class BatchRecord:
    """One video's state. It is first written without a summary, so that a broken run's work is found again."""

    video: str
    paths: list[str]
    contents: list[str]
    """Each file's SHA-256."""
    details: dict[str, Any] = field(default_factory=dict)
    """What the sheets last said, so that only a changed cell overrules what the match has been given since."""
    sport: str | None = None
    """Likewise, the last `--sport`."""
    changes: dict[str, Any] = field(default_factory=dict)
    """Those of the match's details that are still to be made."""
    continues: bool = False
    """Whether the stored match is of this recording with other chapters, so that its details carry over."""
    recipe: str = ""
    """Stands for the video and the way that it was analysed."""
    reported: str = ""
    """The `report_stamp` that the folder had once its reports were written."""
    summary: MatchSummary | None = None


def read_json[T](path: Path, kind: type[T]) -> T | None:
    """None if it is missing or damaged. Unlike msgspec's own JSON, this holds file names that are not Unicode."""
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind)
    except (OSError, ValueError, msgspec.MsgspecError):
        return None


def write_json(path: Path, value: object) -> None:
    with drafting(path) as draft:
        draft.write_text(json.dumps(msgspec.to_builtins(value)))


def report_stamp(folder: Path) -> str:
    """Changes when a report would, as after a correction, or when one of the match's files goes or is written over."""
    texts = sorted(file for file in folder.glob("[!.]*.json") if file.is_file())
    tables = sorted((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.glob("*.parquet"))
    reports = sorted(file.name for file in folder.glob("report.*"))
    return digest([zlib.crc32(file.read_bytes()) for file in texts], tables, reports, str(folder), code_digest())
