"""XML that is written as it goes."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from xml.sax.saxutils import escape

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def text(value: object) -> str:
    """XML has no way to write most control characters, so they become U+FFFD."""
    return escape(_NOT_XML.sub("\N{REPLACEMENT CHARACTER}", str(value)), {"\r": "&#13;"})


def leaves(**values: object) -> str:
    """An element for each value, with it as its text."""
    return "".join(f"<{tag}>{text(value)}</{tag}>" for tag, value in values.items())


def write_xml(lines: Iterable[str], path: Path) -> None:
    """In ASCII with character references, which a reader gets right whatever encoding it expects."""
    with path.open("w", encoding="ascii", errors="xmlcharrefreplace", newline="\n") as file:
        file.writelines(f"{line}\n" for line in chain(['<?xml version="1.0" encoding="UTF-8"?>'], lines))
