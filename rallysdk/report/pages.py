"""The templates of every HTML page."""

from functools import cache

import jinja2
from markupsafe import Markup

from rallysdk import words


@cache
def environment() -> jinja2.Environment:
    """Escapes every value and shows None as `unknown`. Its filters are those of `words`, and `asset` inlines a file."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("rallysdk.templates", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: words.UNKNOWN if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for write in (words.number, words.counted, words.duration, words.day):
        pages.filters[write.__name__] = write
    pages.globals["asset"] = asset
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return pages


def asset(*names: str) -> Markup:
    """The text of style sheets or scripts under templates/, such as `common/base.css`."""
    pages = environment()
    assert pages.loader
    return Markup("\n".join(pages.loader.get_source(pages, name)[0] for name in names))
