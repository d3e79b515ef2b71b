"""The page that lists a batch's matches."""

from pathlib import Path

from rallysdk.batch.records import PDF, REPORT
from rallysdk.batch.results import Outcome
from rallysdk.output import drafting
from rallysdk.report.pages import environment


def write_index(path: Path, title: str, outcomes: list[Outcome]) -> None:
    """The latest matches come first, and those without a date last."""
    matches = [outcome for outcome in outcomes if outcome.summary]
    matches.sort(key=lambda outcome: (outcome.summary and outcome.summary.date) or "", reverse=True)
    page = (
        environment()
        .get_template("batch/index.html.j2")
        .render(
            title=title,
            matches=matches,
            failed=[outcome for outcome in outcomes if outcome.status == "failed"],
            copies=[outcome for outcome in outcomes if outcome.status == "copy"],
            REPORT=REPORT,
            PDF=PDF,
        )
    )
    with drafting(path) as draft:
        draft.write_text(page, "utf-8", errors="replace")
