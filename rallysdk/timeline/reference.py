"""The tables' reference, as Markdown: `python -m rallysdk.timeline.reference` prints the end of docs/timeline.md."""

import polars as pl

from rallysdk.timeline.schemas import TABLES


def reference() -> str:
    lines = []
    for table in TABLES:
        lines += [
            f"### `{table.name}.parquet`",
            "",
            f"A row is {table.row}.",
            "",
            "| Column | Type | Meaning |",
            "|---|---|---|",
        ]
        for name, dtype in table.schema.items():
            kind = f"Float32 {list(dtype.shape)}" if isinstance(dtype, pl.Array) else dtype
            lines.append(f"| `{name}` | {kind} | {table.columns[name].meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
