"""PDFs from the Typst templates, in fonts that are installed with this package."""

import json
from importlib.resources import files
from pathlib import Path

import msgspec
import typst

from rallysdk.errors import OutputError
from rallysdk.footage.lettering import font_folders


def typeset(template: str, data: object) -> bytes:
    """`template` is under templates/, and finds `data` (dataclasses, dicts and lists) in `/common/style.typ`.

    Raises `OutputError` rather than print a box for a letter that no font has.
    """
    root = Path(str(files("rallysdk.templates")))
    text = json.dumps(msgspec.to_builtins(data), ensure_ascii=False).encode(errors="replace").decode()
    try:
        # PDF/A forbids missing glyphs, so Typst reports them.
        return typst.compile(
            root / template, root=root, font_paths=font_folders(), sys_inputs={"data": text}, pdf_standards="a-2b"
        )
    except typst.TypstError as error:
        if "could not be displayed" not in error.message:
            raise
        raise OutputError(
            f"The PDF cannot be set ({error.message}). Install a font that has it, or write an HTML report."
        ) from error
