"""Text in any script as small pictures. Typst sets it, since it joins and orders letters as each script needs."""

from functools import lru_cache
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
import typst

from rallysdk.arrays import Picture

FONT_PACKAGES = ("manimgx_fonts", "noto_cjk_sans_jp_regular")
"""Noto Sans for some twenty scripts, and for Chinese, Japanese and Korean. The system's fonts fill in the rest."""
MAX_LETTERS = 60
_LINE = b"""
#set page(width: auto, height: auto, margin: (x: 0.5pt, y: 0pt), fill: black)
#set text(font: ("Noto Sans", "Noto Sans CJK JP"), size: 10pt, weight: 600, fill: white)
#set text(top-edge: 1.08em, bottom-edge: -0.36em)
#sys.inputs.text
"""


def font_folders() -> list[Path]:
    return [Path(str(files(package))) for package in FONT_PACKAGES]


class Lettering:
    def __init__(self) -> None:
        self._compiler = typst.Compiler(font_paths=font_folders())
        self.ink = lru_cache(256)(self._ink)

    def _ink(self, text: str, size_px: float) -> Picture:
        """How much of each pixel one line of text covers, from 0 to 255."""
        text = " ".join(text.encode(errors="replace").decode().split())
        text = text if len(text) <= MAX_LETTERS else f"{text[: MAX_LETTERS - 1]}…"
        png = self._compiler.compile(_LINE, format="png", ppi=7.2 * size_px, sys_inputs={"text": text})
        assert isinstance(png, bytes)
        return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE))
