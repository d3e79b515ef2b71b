import csv
import datetime
import json
import re

import openpyxl
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from rallysdk.errors import OutputError
from rallysdk.export.tables import WRITERS, write_csv, write_xlsx

TRICKY = ["=1+1", "{=1+1}", "-2+3", "@SUM(A1)", "\t=1", "a;=1+1;", "<r><t>x</t></r>", "<r>&</r>", "_x0041_", "a\x07b"]
TEXTS = st.lists(st.text("=+-@;,\"' \t\r\n\x01a戴<>&", min_size=1), min_size=1, max_size=6)


@given(TEXTS)
@example(TRICKY)
def test_no_csv_cell_is_a_formula_whatever_the_separator(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    write_csv([pl.DataFrame({"=name": texts, "x": -1.5})], path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "x"]
    assert [(text.replace("'", ""), x) for text, x in rows] == [(text.replace("'", ""), "-1.5") for text in texts]
    for separator in ",;\t":
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if re.match(r"\s*[-=+@]", cell) and cell != "-1.5"]


def test_xlsx_text_comes_back_as_it_was(tmp_path):
    texts = [*TRICKY, "https://example.org", "6-4", "007", " 戴資穎 "]
    write_xlsx({"a": [pl.DataFrame({"=name": texts})]}, path := tmp_path / "a.xlsx")
    assert CalamineWorkbook.from_path(path).get_sheet_by_name("a", load_merged_cells=False).to_python() == [
        [t] for t in ["=name", *texts]
    ]
    assert {(cell.data_type, cell.hyperlink) for (cell,) in openpyxl.load_workbook(path)["a"]} == {("s", None)}


def test_xlsx_keeps_types(tmp_path):
    day = datetime.date(2026, 5, 31)
    table = pl.DataFrame({"day": day, "m": pl.Series([0.1], dtype=pl.Float32), "ok": True, "far": float("inf")})
    write_xlsx({"a": [table.with_columns(none=None, both=pl.lit([1, 2]))]}, path := tmp_path / "a.xlsx")
    assert list(openpyxl.load_workbook(path)["a"].values)[1] == (
        datetime.datetime(2026, 5, 31),
        0.1,
        True,
        "inf",
        None,
        "[1,2]",
    )


@pytest.mark.parametrize(("rows", "sheets"), [(3, 1), (4, 2), (6, 2), (7, 3)])
def test_rows_beyond_a_sheet_go_on_in_the_next(tmp_path, monkeypatch, rows, sheets):
    monkeypatch.setattr("rallysdk.export.tables.SHEET_ROWS", 4)
    write_xlsx({"a": pl.DataFrame({"n": range(rows)}).iter_slices(2)}, path := tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["a", "a 2", "a 3"][:sheets]
    assert [sheet["A1"].value for sheet in book] == ["n"] * sheets
    assert [n for sheet in book for (n,) in list(sheet.values)[1:]] == list(range(rows))


def test_text_that_a_cell_cannot_hold_is_refused(tmp_path):
    with pytest.raises(OutputError, match="Write CSV"):
        write_xlsx({"a": [pl.DataFrame({"text": ["x" * 40_000]})]}, tmp_path / "a.xlsx")


def test_batches_make_one_table(tmp_path):
    table = pl.DataFrame({"n": range(5), "text": ["a\nb", "", None, "戴", '"']})
    for suffix in (".csv", ".json", ".parquet"):
        WRITERS[suffix]([table[:0], table[:2], table[2:], table[:0]], tmp_path / f"a{suffix}")
    assert pl.read_csv(tmp_path / "a.csv").equals(table)
    assert json.loads((tmp_path / "a.json").read_bytes()) == table.to_dicts()
    assert pl.read_parquet(tmp_path / "a.parquet").equals(table)
