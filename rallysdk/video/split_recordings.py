"""Find the files into which a camera split one recording.

GoPro numbers the chapters GH011552, GH021552 (GX for HEVC), and on older cameras GOPR1552, GP011552. The names of DJI
and AVCHD files count on from one recording to the next, so such a file must also start when the one before ends. Only
the ends of the files are read, and without FFmpeg, since every run of a batch asks again.
"""

import datetime
import os
import re
import struct
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

_GOPRO = re.compile(r"(?:(?P<codec>G[HX])|GP|GO(?=PR))(?P<chapter>\d\d|(?<=GO)PR)(?P<number>\d{4})", re.IGNORECASE)
_DJI = re.compile(r"DJI_(?:\d{14}_)?(?P<number>\d{4})(?:_(?P<part>\d{3}))?(?P<ending>(?:_[A-Z]+)?\.(?:MP4|MOV))")
_AVCHD = re.compile(r"(?P<number>\d{5})(?P<part>)(?P<ending>\.M2?TS)")
_VIDEO_TIMESTAMP = re.compile(rb"\x00\x00\x01\xe0..[\x80-\x8f][\x80-\xff].([\x20-\x3f]....)", re.DOTALL)
"""The start of a video PES packet, with its presentation time (ISO 13818-1)."""
_CAMCORDER_CLOCK = re.compile(rb"MDPM.(?:.{5}){0,24}?\x18.(...)\x19(....)", re.DOTALL)
"""The date and time that a camcorder puts in its keyframes: two entries of five bytes, in binary-coded decimal."""

END_BYTES = 2**19
EXACT_S, ROUGH_S = 1.0, 3.0
"""Cameras' clocks count whole seconds. The rough match needs a second sign that the camera split the recording."""
DJI_LIMITS_BYTES = (2**32, 2**34)


class _GoProSeries(NamedTuple):
    """What the chapters of one recording share."""

    prefix: str
    number: str
    suffix: str


def _gopro_chapter(path: Path) -> tuple[_GoProSeries, int] | None:
    if not (named := _GOPRO.fullmatch(path.stem)):
        return None
    series = _GoProSeries((named["codec"] or "GP").upper(), named["number"], path.suffix.lower())
    return series, int(named["chapter"].upper().replace("PR", "0"))


def missing_chapters(paths: Iterable[Path]) -> list[str]:
    """The names of those that come before one of `paths`, and are not among them."""
    present = set(filter(None, map(_gopro_chapter, paths)))
    gaps = {(series, earlier) for series, last in present for earlier in range(series.prefix != "GP", last)} - present
    return [
        f"{prefix}{chapter:02}{number}" if chapter else f"GOPR{number}" for (prefix, number, _), chapter in sorted(gaps)
    ]


def join_chapters(paths: Iterable[Path]) -> list[list[Path]]:
    """The files of each recording, in order. One that is not shown to carry on from another starts its own."""
    gopros, others = defaultdict[_GoProSeries, dict[int, Path]](dict), []
    for path in paths:
        if not (place := _gopro_chapter(path)) or gopros[place[0]].setdefault(place[1], path) is not path:
            others.append(path)
    return [[files[chapter] for chapter in sorted(files)] for files in gopros.values()] + _join_by_time(others)


def _join_by_time(paths: Iterable[Path]) -> list[list[Path]]:
    recordings: list[list[Path]] = []
    awaiting: dict[tuple[str, int, int], list[list[Path]]] = defaultdict(list)
    for path in sorted(paths, key=lambda path: path.name.upper()):
        if not (named := _DJI.fullmatch(path.name.upper()) or _AVCHD.fullmatch(path.name.upper())):
            recordings.append([path])
            continue
        ending, number, part = named["ending"], int(named["number"]), int(named["part"] or 0)
        candidates = awaiting[ending, number, part]
        if files := next((files for files in candidates if _carries_on(files[-1], path, part)), []):
            candidates.remove(files)
        else:
            recordings.append(files)
        files.append(path)
        awaiting[(ending, number, part + 1) if part else (ending, number + 1, 0)].append(files)
    return recordings


def _carries_on(earlier: Path, later: Path, part: int) -> bool:
    if not (earlier.is_file() and later.is_file()):  # a pipe would never answer
        return False
    try:
        with earlier.open("rb") as first, later.open("rb") as second:
            if later.name[0].isdigit():
                return _avchd_carries_on(first, second)
            full = any(0.85 < earlier.stat().st_size / limit < 1.01 for limit in DJI_LIMITS_BYTES)
            if full and part:
                return True
            return _meets(*_movie_span_s(first), _movie_span_s(second)[0], ROUGH_S if full or part else EXACT_S)
    except (OSError, ValueError, ArithmeticError, struct.error):  # the analysis will say what is wrong with it
        return False


def _meets(start_s: float, end_s: float, next_s: float, slack_s: float) -> bool:
    """Two files that state the same start do not meet, however short they are."""
    return abs(next_s - end_s) < min(slack_s, (end_s - start_s) / 2)


def _movie_span_s(file: BinaryIO) -> tuple[float, float]:
    """When an MP4 or MOV file starts and ends by the camera's clock, from its `mvhd` box (ISO 14496-12)."""
    while True:
        start = file.tell()
        size, name = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        if name == b"mvhd":
            layout = ">QQIQ" if file.read(4).startswith(b"\1") else ">4I"
            created_s, _, ticks_a_second, ticks = struct.unpack_from(layout, file.read(28))
            return created_s, created_s + ticks / ticks_a_second
        if size < 8:
            raise ValueError("The file has no movie header.")
        if name != b"moov":
            file.seek(start + size)


def _avchd_carries_on(first: BinaryIO, second: BinaryIO) -> bool:
    """The timestamps must run on. So must the time of day, if stated, lest a camcorder keep counting over a pause."""
    heads = first.read(END_BYTES), second.read(END_BYTES)
    first.seek(max(0, first.seek(0, os.SEEK_END) - END_BYTES))
    start_s, next_s = (min(_timestamps_s(head)) for head in heads)
    if not _meets(start_s, max(_timestamps_s(first.read())), next_s, EXACT_S):
        return False
    started, resumed = map(_time_of_day, heads)
    return not (started and resumed) or abs((resumed - started).total_seconds() - (next_s - start_s)) < ROUGH_S


def _timestamps_s(data: bytes) -> list[float]:
    """Each has 33 bits at 90 kHz, in three groups with a marker bit after each."""
    fields = map(int.from_bytes, _VIDEO_TIMESTAMP.findall(data))
    return [((bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF) / 90_000 for bits in fields]


def _time_of_day(head: bytes) -> datetime.datetime | None:
    """Packets have 192 bytes, of which 8 are headers, and H.264 puts a 3 between two zeros and a small byte."""
    payload = b"".join(head[start + 8 : start + 192] for start in range(0, len(head), 192))
    if not (stated := _CAMCORDER_CLOCK.search(payload.replace(b"\0\0\3", b"\0\0"))):
        return None
    return datetime.datetime.strptime((stated[1] + stated[2]).hex(), "%Y%m%d%H%M%S")
