from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rallysdk.cli.season import SeasonArgument, opened

if TYPE_CHECKING:
    import polars as pl

MAX_PADDING = 40


def query(
    folder: SeasonArgument,
    sql: Annotated[str, typer.Argument(help="One SELECT, on matches, lineups, statistics, points, rallies, shots...")],
    out: Annotated[Path | None, typer.Option(help="Save the answer: .csv, .xlsx, .json or .parquet.")] = None,
) -> None:
    """Ask a question of all the matches in a folder, in SQL."""
    with opened(folder) as season:
        if out:
            typer.echo(f"Answer: {season.save_query(sql, out)}")
        else:
            for lines in _aligned(season.query_batches(sql)):
                typer.echo(lines)


def _aligned(batches: Iterable["pl.DataFrame"]) -> Iterator[str]:
    """The lines of each batch, in columns as wide as the first batch needs."""
    from rich.cells import cell_len

    widths: list[int] = []
    for batch in batches:
        rows = [[_shown(value) for value in row] for row in batch.iter_rows()]
        if not widths:
            header = [_shown(name) for name in batch.columns]
            widths = [min(max(map(cell_len, column)), MAX_PADDING) for column in zip(header, *rows, strict=True)]
            rows = [header, ["-" * width for width in widths], *rows]
        numeric = [kind.is_numeric() for kind in batch.dtypes]
        lines = []
        for row in rows:
            gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
            cells = (gap + cell if right else cell + gap for cell, gap, right in zip(row, gaps, numeric, strict=True))
            lines.append("  ".join(cells).rstrip())
        yield "\n".join(lines)


def _shown(value: object) -> str:
    """Control characters are spelt out, so that a name cannot steer the terminal."""
    text = "null" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
