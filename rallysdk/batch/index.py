"""The page that lists a batch's matches."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from rallysdk.batch.records import PDF, REPORT
from rallysdk.batch.results import VideoResult
from rallysdk.output import Output
from rallysdk.report.pages import environment


def write_index(output: Output, title: str, outcomes: list[VideoResult], private: Iterable[Path] = ()) -> None:
    """The latest matches come first, and those without a date last. The page may be shared, so the `private`
    folders are cut from the paths in its notes.
    """
    prefixes = "|".join(sorted((re.escape(f"{folder}{os.sep}") for folder in private), key=len, reverse=True))
    outcomes = [replace(one, notes=[re.sub(prefixes, "", note) for note in one.notes]) for one in outcomes]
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
    with output.writing() as draft:
        draft.write_text(page, "utf-8", errors="replace")
