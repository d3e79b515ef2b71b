"""The season's report as one HTML page with no scripts, or as a PDF."""

from collections.abc import Sequence
from pathlib import Path

from rallysdk.errors import OutputError
from rallysdk.output import check_report_path, drafting
from rallysdk.report.html import relative_url
from rallysdk.report.pages import environment
from rallysdk.report.season.content import gather
from rallysdk.report.season.entries import Entry
from rallysdk.report.typeset import typeset
from rallysdk.units import Units, speed_unit

UNLINKED = "The match reports are not linked from here. Write this report in the season’s folder, or beside it."
STALE = "These matches’ own reports are older than their corrections: {}. Run “rally batch” or “rally report” again."


def write_season_report(
    entries: Sequence[Entry], path: Path, title: str, warnings: Sequence[str], units: Units, chosen: Sequence[str]
) -> Path:
    check_report_path(path)
    speed_unit(units)
    reports = {entry: report.resolve() for entry in entries if (report := entry.report)}
    if path.resolve() in reports.values():
        raise OutputError(f"{path} is the report of a match. Choose another name.")
    urls = {entry: relative_url(report, path.parent) for entry, report in reports.items()}
    # A bare name is all that is given where there is no way to the file, or none that is safe to show.
    links = {entry: url for entry, url in urls.items() if "/" in url or reports[entry].parent == path.parent.resolve()}
    if len(links) < len(urls):
        warnings = [*warnings, UNLINKED]
    if stale := [entry.label for entry in links if entry.report_is_stale]:
        warnings = [*warnings, STALE.format(", ".join(stale))]
    content = gather(entries, links, title, warnings, units, chosen)
    with drafting(path) as draft:
        if path.suffix.lower() == ".pdf":
            draft.write_bytes(typeset("season/report.typ", content))
        else:
            page = environment().get_template("season/report.html.j2").render(report=content)
            draft.write_text(page, "utf-8", errors="replace")
    return path
