"""The report as one HTML page that needs no other file and no network."""

from functools import cache

import jinja2

from rallysdk.report import words
from rallysdk.report.content import gather
from rallysdk.report.court import CourtView
from rallysdk.timeline.timeline import Timeline


def render_html(timeline: Timeline) -> str:
    """The whole page. It declares UTF-8, so write it in that."""
    return _environment().get_template("report.html.j2").render(vars(gather(timeline)))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rallysdk.templates", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: words.UNKNOWN if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for write in (words.number, words.counted, words.percent, words.clock, words.duration):
        environment.filters[write.__name__] = write
    environment.globals.update(CourtView=CourtView, OUTCOME_NAMES=words.OUTCOME_NAMES)
    return environment
