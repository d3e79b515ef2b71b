"""A sport's formats, and the reading of a format and a starting score as a coach types them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rallysdk.errors import SettingsError
from rallysdk.sports.scoring.score import TEAMS, Format, Score, Written

_SPELLINGS = {
    r"\(\d+\)|[,;]": " ",  # a tie-break's points, as in 7-6(5), change nothing
    r"\s*[-–:/]\s*": "-",
    r"\bLOVE\b": "0",
    r"\bDEUCE\b": "40-40",
    r"\bA(DV|DVANTAGE)?\b": "AD",
    r"(\d+)[- ]ALL\b": r"\1-\1",
}
_SERVER = re.compile(r"\b(NEAR|FAR)( (SERVING|SERVES|TO SERVE))?\b")


class Start(NamedTuple):
    format: Format
    score: Score


@dataclass(frozen=True)
class Scoring:
    formats: tuple[Format, ...]
    """Those tried when none is given, the usual one first."""
    options: Mapping[str, Mapping[str, Any]]
    """A pattern for each phrase of a format, in lower case without spaces or punctuation, and the fields it sets."""
    format_examples: str
    score_examples: str

    def read_format(self, text: str) -> Format:
        rest, fields = re.sub(r"[\W_]", "", text.lower().replace("×", "x")), dict[str, Any]()
        understood = bool(rest)
        for pattern, meaning in self.options.items():
            rest, found = re.subn(pattern, "", rest, count=1)
            if found:
                understood &= not fields.keys() & meaning.keys()
                fields |= meaning
        if rest or not understood:
            raise SettingsError(f"{text!r} is not a format of this sport. Write it like {self.format_examples}.")
        return replace(self.formats[0], **fields)

    def starts(self, format: str | None = None, score: str | None = None) -> list[Start]:
        """Every format and first server that the two settings leave open; from 0-0 without a score."""
        formats = self.formats if format is None else (self.read_format(format),)
        pairs, servers = _read_score("0-0" if score is None else score)
        starts = [
            Start(rules, read._replace(server=server))
            for rules in formats
            if 0 < len(pairs) <= rules.best_of + 1 and (read := rules.read(pairs))
            for server in servers
        ]
        if not starts:
            raise SettingsError(
                f"{score!r} is not the score of an unfinished match{f' ({formats[0].name})' * (format is not None)}."
                f" Write it like {self.score_examples}, with whoever starts at the near end first."
            )
        return starts


def _read_score(text: str) -> tuple[list[Written], list[int]]:
    """The pairs, none if any word is not one, and the teams that may be serving."""
    text = text.upper()
    for pattern, spelling in _SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    servers = [TEAMS.index(named[1].lower())] if (named := _SERVER.search(text)) else [0, 1]
    words = [re.fullmatch(r"(\w{1,3})-(\w{1,3})", word) for word in _SERVER.sub("", text, count=1).split()]
    return [(word[1], word[2]) for word in words if word and all(words)], servers
