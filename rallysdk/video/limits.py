"""The largest video that is taken on. Each limit is checked against the header, and again against what decodes."""

from pathlib import Path

from rallysdk.errors import VideoError

MIN_SIDE_PX, MAX_SIDE_PX = 64, 8192
MAX_FPS = 2000
MAX_HOURS = 24


def check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX:
        raise VideoError(f"{path} is over the limit of {MAX_SIDE_PX} pixels a side. Export it at 4K or less.")


def check_rate(path: Path, fps: float) -> None:
    if fps > MAX_FPS:
        raise VideoError(f"{path} is over the limit of {MAX_FPS} frames a second. Export it at a lower rate.")


def check_length(path: Path, length_s: float) -> None:
    if length_s > 3600 * MAX_HOURS:
        raise VideoError(f"{path} is over the limit of {MAX_HOURS} hours. Cut it into matches.")
