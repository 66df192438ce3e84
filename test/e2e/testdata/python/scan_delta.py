"""Check that Delta's readers give what data/ holds, for each table's folder that is named on a line of the input.

usage: scan_delta.py MOST_FILTERS

Each line is answered by one: "ok", or what is wrong. The filters compare each column with the least and the greatest value
of each file, which a bound that is too tight would skip.
"""

import math
import operator
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
    "<>": operator.ne,
}

Leaf = tuple[str, ...]


@dataclass(frozen=True)
class Filter:
    """A comparison of a leaf with a value, or without a value IS NULL or IS NOT NULL."""

    leaf: Leaf
    test: str
    value: pa.Scalar | None = None
    # delta-rs fails in SQL, on any table, to filter by a name with a dot or by a nested column as a whole.
    trips_datafusion: bool = False
    # Polars panics, on any Parquet, when it filters by a struct that has a date in it.
    trips_polars: bool = False

    def for_polars(self) -> pl.Expr:
        column = pl.col(self.leaf[0])
        for name in self.leaf[1:]:
            column = column.struct.field(name)
        if self.value is None:
            return column.is_null() if self.test == "IS NULL" else column.is_not_null()
        series = pl.Series(pa.repeat(self.value, 1))
        if series.dtype.is_temporal():  # Python's own dates end in 9999
            return OPERATORS[self.test](column, pl.lit(series.to_physical().item()).cast(series.dtype))
        return OPERATORS[self.test](column, pl.lit(series.item(), series.dtype))

    def for_arrow(self) -> pc.Expression:
        column = pc.field(*self.leaf)
        if self.value is None:
            return column.is_null() if self.test == "IS NULL" else column.is_valid()
        return OPERATORS[self.test](column, self.value)

    def for_sql(self) -> str:
        column = '"' + self.leaf[0].replace('"', '""') + '"' + "".join(f"[{quote(name)}]" for name in self.leaf[1:])
        if self.value is None:
            return f"{column} {self.test}"
        return f"{column} {self.test} {sql_value(self.value)}"


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_value(value: pa.Scalar) -> str:
    kind = value.type
    if pa.types.is_timestamp(kind):
        zone = 'Some("UTC")' if kind.tz else "None"
        return f"arrow_cast({value.value}, 'Timestamp(Microsecond, {zone})')"
    if pa.types.is_date(kind):
        return f"arrow_cast({value.value}, 'Date32')"
    if pa.types.is_decimal(kind):
        return f"'{value.as_py():f}'::DECIMAL({kind.precision}, {kind.scale})"
    if pa.types.is_floating(kind):
        return f"arrow_cast('{value.as_py()!r}', 'Float{kind.bit_width}')"
    if pa.types.is_binary(kind):
        return f"X'{value.as_py().hex()}'"
    if pa.types.is_string(kind):
        return quote(value.as_py())
    return str(value.as_py())


def columns_of(name: Leaf, values: pa.ChunkedArray) -> Iterator[tuple[Leaf, pa.ChunkedArray]]:
    """Yields a column, and the fields in it."""
    yield name, values
    if pa.types.is_struct(values.type):
        for field, inner in zip(values.type, values.flatten()):
            yield from columns_of((*name, field.name), inner)


def comparisons_of(values: pa.ChunkedArray) -> Iterator[tuple[str, pa.Scalar | None]]:
    yield "IS NULL", None
    yield "IS NOT NULL", None
    if pa.types.is_nested(values.type) or values.null_count == len(values):
        return

    ends = pc.min_max(values)
    yield from ((test, ends["min"]) for test in ("=", "<=", ">"))
    yield from ((test, ends["max"]) for test in ("=", ">=", "<", "<>"))
    if pa.types.is_floating(values.type):
        yield ">", ends["max"]  # which only a NaN can be
        yield "=", pa.scalar(math.nan, values.type)


def filters_of(file: pa.Table) -> Iterator[Filter]:
    for name in file.column_names:
        columns = list(columns_of((name,), file[name]))
        trips_polars = any(pa.types.is_date(values.type) for _, values in columns[1:])
        for leaf, values in columns:
            trips_datafusion = pa.types.is_nested(values.type) or any("." in part for part in leaf)
            yield from (Filter(leaf, test, value, trips_datafusion, trips_polars) for test, value in comparisons_of(values))


class Mismatch(Exception):
    pass


def expect(what: str, got: object, want: object) -> None:
    if got != want:
        raise Mismatch(f"{what}: got {got}, want {want}")


def expect_rows(reader: str, got: pl.DataFrame, want: pl.DataFrame) -> None:
    expect(f"the columns by {reader}", got.schema, want.schema)
    expect(f"the rows by {reader}", got.hash_rows().sort().equals(want.hash_rows().sort()), True)


def check(folder: Path, most_filters: int) -> None:
    table = DeltaTable(folder)
    schema = pa.schema(table.schema().to_arrow())
    paths = sorted((folder / "data").iterdir())
    expect("the files", sorted(Path(uri).name for uri in table.file_uris()), [path.name for path in paths])

    files = [pq.ParquetFile(path, arrow_extensions_enabled=False).read().cast(schema) for path in paths]
    rows = pa.concat_tables(files)
    frame = pl.DataFrame(rows)
    scan = pl.scan_delta(str(folder))
    dataset = table.to_pyarrow_dataset()
    engine = QueryBuilder().register("t", table)

    def query(sql: str) -> pa.Table:
        return pa.table(engine.execute(sql).read_all())

    expect_rows("Polars", scan.collect(), frame)
    expect_rows("pyarrow", pl.DataFrame(dataset.to_table()), frame)
    expect_rows("DataFusion", pl.DataFrame(query("SELECT * FROM t")), frame)

    filters = list({one.for_sql(): one for file in files for one in filters_of(file)}.values())
    filters = random.Random(table.version()).sample(filters, min(most_filters, len(filters)))
    for one in filters:
        # Each engine has its own idea of NaN, and so is compared with itself where it cannot prune.
        sql = one.for_sql()
        expect(f"pyarrow, {sql}", dataset.count_rows(filter=one.for_arrow()), rows.filter(one.for_arrow()).num_rows)
        if not one.trips_polars:
            expect(f"Polars, {sql}", scan.filter(one.for_polars()).collect().height, frame.filter(one.for_polars()).height)
        if one.test == "=" and not one.trips_datafusion:  # it is slow, and = needs both bounds
            unpruned = query(f"SELECT count(CASE WHEN {sql} THEN 1 END) FROM t")[0][0].as_py()
            expect(f"DataFusion, {sql}", query(f"SELECT 1 FROM t WHERE {sql}").num_rows, unpruned)


def main() -> None:
    for line in sys.stdin:
        try:
            check(Path(line.rstrip("\n")), most_filters=int(sys.argv[1]))
            print("ok", flush=True)
        except Mismatch as mismatch:
            print(repr(mismatch), flush=True)


if __name__ == "__main__":
    main()
