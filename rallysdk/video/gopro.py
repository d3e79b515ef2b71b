"""GoPro counts a recording's chapters GH011552, GH021552 (GX for HEVC), and on older cameras GOPR1552, GP011552."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_NAME = re.compile(r"(?:(?P<codec>G[HX])|GP|GO(?=PR))(?P<chapter>\d\d|(?<=GO)PR)(?P<number>\d{4})", re.IGNORECASE)


class Series(NamedTuple):
    """What the chapters of one recording share."""

    prefix: str
    number: str
    suffix: str


def chapter_of(path: Path) -> tuple[Series, int] | None:
    if not (named := _NAME.fullmatch(path.stem)):
        return None
    series = Series((named["codec"] or "GP").upper(), named["number"], path.suffix.lower())
    return series, int(named["chapter"].upper().replace("PR", "0"))


def missing_chapters(paths: Iterable[Path]) -> list[str]:
    """The names of those that come before one of `paths`, and are not among them."""
    present = set(filter(None, map(chapter_of, paths)))
    gaps = {(series, earlier) for series, last in present for earlier in range(series.prefix != "GP", last)} - present
    return [
        f"{prefix}{chapter:02}{number}" if chapter else f"GOPR{number}" for (prefix, number, _), chapter in sorted(gaps)
    ]
