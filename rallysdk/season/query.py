"""SQL in a DuckDB that can read a season's tables and nothing else."""

import glob
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, cast

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from duckdb.sqltypes import DuckDBPyType

from rallysdk.errors import QueryError
from rallysdk.season.tables import SeasonTables, name_columns
from rallysdk.timeline.schemas import TABLES

BATCH_ROWS = 20_000
_STORED, _DERIVED = {table.name: table for table in TABLES}, ("matches", "statistics")
_SANDBOX = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
}
_QUERY = re.compile(r"[\s(]*(select|with|from|pivot)\b", re.IGNORECASE)
_KEPT = {"boolean", "float", "double", "varchar", "date", "time", "timestamp"}
_KEPT |= {sign + name for sign in ("", "u") for name in ("tinyint", "smallint", "integer", "bigint")}
_CASTS = {"hugeint": "BIGINT", "decimal": "DOUBLE"}
"""Any type that is neither kept nor listed here becomes text, which every kind of file can hold."""


def answer(sql: str, tables: SeasonTables) -> Iterator[pl.DataFrame]:
    """In batches, at least one."""
    with tempfile.TemporaryDirectory(prefix="rally-query-", ignore_cleanup_errors=True) as spill:
        try:
            with closing(duckdb.connect(config={**_SANDBOX, "temp_directory": spill})) as database:
                _check(database, sql)
                _declare(database, sql, tables)
                reader = _portable(database.sql(sql)).to_arrow_reader(BATCH_ROWS)
                yield _frame(next(reader, reader.schema.empty_table()))
                yield from map(_frame, reader)
        except duckdb.PermissionException as error:
            raise QueryError("A query reads only the season's tables, and no other file.") from error
        except (duckdb.Error, OSError, UnicodeError) as error:  # one that comes midway arrives as an OSError
            names = ", ".join([*_DERIVED, "lineups", *_STORED])
            raise QueryError(
                f"{str(error).strip()}\nThe tables are {names}; `DESCRIBE shots` lists columns."
            ) from error


def _frame(batch: pa.RecordBatch | pa.Table) -> pl.DataFrame:
    """DuckDB has moments that Python and spreadsheets lack, such as 'infinity', years past 9999 and 24:00."""
    for name, column in zip(batch.column_names, batch.columns, strict=True):
        if not _is_representable(column):
            raise QueryError(f"{name} has a date or a time that no calendar shows. Cast it to text with ::VARCHAR.")
    return pl.DataFrame(batch)


def _is_representable(column: Any) -> bool:
    if pa.types.is_list(column.type):
        return _is_representable(pc.list_flatten(column))
    if pa.types.is_struct(column.type):
        return all(map(_is_representable, column.flatten()))
    if not pa.types.is_temporal(column.type):
        return True
    try:
        return all(pa.scalar(end.as_py(), end.type) == end for end in (pc.min(column), pc.max(column)))
    except (OverflowError, ValueError):
        return False


def _check(database: duckdb.DuckDBPyConnection, sql: str) -> None:
    """DuckDB gives anything with a PIVOT in it a type of its own, a COPY too."""
    kinds = [statement.type.name for statement in database.extract_statements(sql)]
    if kinds != ["SELECT"] and not (kinds == ["MULTI"] and _QUERY.match(sql)):
        raise QueryError('Give one query that only reads, such as "SELECT player, count(*) FROM shots GROUP BY ALL".')


def _declare(database: duckdb.DuckDBPyConnection, sql: str, tables: SeasonTables) -> None:
    """Only the tables that the query names are made ready. The others are there for SHOW TABLES to list."""
    database.execute("SET enable_progress_bar = false; CREATE SCHEMA season")
    database.from_arrow(tables.labels.to_arrow()).create("season.labels")
    database.from_arrow(tables.labelled(tables.lineups).to_arrow()).create("lineups")
    allowed = set[str]()
    for name in (*_DERIVED, *_STORED):
        if name not in sql.lower():
            database.execute(f"CREATE VIEW {name} AS SELECT error('Name {name} in the query to read it') AS not_read")
        elif name in _DERIVED:
            database.register(name, getattr(tables, name))
        else:
            paths = tables.files(_STORED[name])
            patterns = [glob.escape(path) for path in paths]
            allowed.update(paths, patterns)
            database.read_parquet(patterns, hive_partitioning=False).create_view(f"stored_{name}")
            database.execute(f"CREATE VIEW {name} AS {_with_names(name, name_columns(_STORED[name]))}")
    database.execute("SET allowed_paths = ?", [list(allowed)])
    database.execute("SET enable_external_access = false; SET lock_configuration = true")


def _with_names(table: str, columns: Sequence[str]) -> str:
    replaced = ", ".join(f"coalesce(of_{name}.player, stored.{name}) AS {name}" for name in columns)
    joins = (
        f"LEFT JOIN lineups of_{name} ON of_{name}.match_id = stored.match_id AND of_{name}.recorded_as = stored.{name}"
        for name in columns
    )
    return (
        f"SELECT stored.* {f'REPLACE ({replaced})' * bool(columns)}, {'of_player.opponent,' * ('player' in columns)}"
        f" labels.* EXCLUDE (match_id) FROM stored_{table} stored"
        f" LEFT JOIN season.labels USING (match_id) {' '.join(joins)}"
    )


def _portable(rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """With types that any file can hold, and no two columns of one name."""
    rows = rows.project("*")
    numbered = enumerate(zip(rows.columns, rows.types, strict=True), 1)
    return rows.project(*(duckdb.SQLExpression(f"#{n}").cast(_plain(kind)).alias(name) for n, (name, kind) in numbered))


def _plain(kind: DuckDBPyType) -> DuckDBPyType:
    if kind.id in ("list", "array"):
        return duckdb.list_type(_plain(cast(DuckDBPyType, kind.children[0][1])))
    if kind.id == "struct":
        return duckdb.struct_type({name: _plain(cast(DuckDBPyType, part)) for name, part in kind.children})
    return kind if kind.id in _KEPT else duckdb.dtype(_CASTS.get(kind.id, "VARCHAR"))
