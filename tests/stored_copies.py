"""Copies of the stored match: Ann serves three rallies to Bo, of four, two and two shots."""

import shutil
from pathlib import Path

from rallysdk.api.review import Review
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.schemas import TABLES

STORED = Path(__file__).parent / "stored" / "match"


def corrected_copy(path):
    return Path(shutil.copytree(STORED, path))


def plain_copy(path):
    """Without its corrections."""
    (corrected_copy(path) / "corrections.json").unlink()
    Review(path)
    return path


def published(folder):
    return MatchFolder(folder).about(), [(folder / table.file_name).read_bytes() for table in TABLES]


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != ".lock"}
