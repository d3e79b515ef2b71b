"""The tables' reference, as Markdown: `python -m rallysdk.timeline.reference` prints the end of docs/timeline.md."""

import polars as pl

from rallysdk.timeline.schemas import BOX, TABLES

UNITS = {"_m": "m", "_s": "s", "_kmh": "km/h", "_rad": "rad", "_px": "px", "_x": "px", "_y": "px", "frame": "frame"}
"""By the end of a column's name."""


def unit(name: str, dtype: pl.DataType) -> str:
    """Every number has one. A whole number without another is a count, and any other number a ratio."""
    if name == "pose" or name in BOX:
        return "px"
    plain = "count" if dtype.is_integer() else "ratio" if dtype.is_float() else "–"
    return next((unit for end, unit in UNITS.items() if name.endswith(end)), plain)


def reference() -> str:
    lines = []
    for table in TABLES:
        lines += [
            f"### `{table.file_name}`",
            "",
            f"A row is {table.row}.",
            "",
            "| Column | Type | Unit | Meaning |",
            "|---|---|---|---|",
        ]
        for name, dtype in table.schema.items():
            kind = f"Float32 {list(dtype.shape)}" if isinstance(dtype, pl.Array) else dtype
            lines.append(f"| `{name}` | {kind} | {unit(name, dtype)} | {table.columns[name].meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
