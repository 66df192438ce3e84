"""Appends frames as Arrow, in each form that their libraries write, and compares each table with that of the same frame as Parquet."""

import datetime as dt
import decimal
import io
import pathlib
import subprocess
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

D = decimal.Decimal
LONG = "a text that is too long to lie within its view: é"


def rlfs(*arguments: str, data: bytes = b"") -> bytes:
    return subprocess.run(["rlfs", *arguments], input=data, stdout=subprocess.PIPE, check=True).stdout


def written(write, **options) -> bytes:
    out = io.BytesIO()
    write(out, **options)
    return out.getvalue()


def load(table: str, data: bytes) -> tuple[bytes, bytes]:
    rlfs("append", "lake", table, "-", "--create", data=data)
    columns = f"SELECT column_name, data_type, is_nullable, column_comment FROM information_schema.columns WHERE table_name = '{table}'"
    return rlfs("sql", "lake", columns, "--format", "csv"), rlfs("sql", "lake", f"FROM {table}", "--format", "jsonl")


def compare(name: str, parquet: bytes, **forms: bytes) -> None:
    want = load(name, parquet)
    for form, data in forms.items():
        got = load(f"{name}_{form}", data)
        assert got == want, f"{name} as {form}:\n{got}\nbut as Parquet:\n{want}"


def compare_polars(name: str, frame: pl.DataFrame) -> None:
    compare(
        name,
        written(frame.write_parquet),
        file=written(frame.write_ipc),
        stream=written(frame.write_ipc_stream, compression="zstd"),
        old=written(frame.write_ipc, compression="lz4", compat_level=pl.CompatLevel.oldest()),
        sunk=written(frame.lazy().sink_ipc, record_batch_size=2),
    )


def compare_pandas(name: str, frame: pd.DataFrame) -> None:
    compare(name, written(frame.to_parquet), feather=written(frame.to_feather))


def pyarrow_bytes(new_writer, table: pa.Table) -> bytes:
    out = io.BytesIO()
    with new_writer(out, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    return out.getvalue()


moments = pl.Series([dt.datetime(2026, 1, 2, 3, 4, 5, 6000), None, dt.datetime(1900, 1, 1)])
polars = pl.DataFrame(
    {
        "id": [1, 2, 3],
        "big": pl.Series([2**64 - 1, None, 0], dtype=pl.UInt64),
        "wide": pl.Series([-(10**30), None, 1], dtype=pl.Int128),
        "ratio": [float("nan"), None, -0.0],
        "flag": [True, None, False],
        "text": [LONG, None, ""],
        "blob": [b"\xff" * 20, None, b""],
        "kind": pl.Series(["b", None, LONG], dtype=pl.Categorical),
        "size": pl.Series(["S", None, "L"], dtype=pl.Enum(["S", "M", "L"])),
        "price": pl.Series([D("-1.25"), None, D("9999999.99")], dtype=pl.Decimal(9, 2)),
        "total": pl.Series([D("-" + "9" * 28), None, D("0.0000000001")], dtype=pl.Decimal(38, 10)),
        "day": moments.dt.date(),
        "clock": moments.dt.time(),
        "milli": moments.dt.cast_time_unit("ms"),
        "nano": moments.dt.cast_time_unit("ns"),
        "zoned": moments.dt.replace_time_zone("Asia/Tokyo"),
        "took": moments - dt.datetime(2000, 1, 1),
        "nothing": [None] * 3,
        "tags": pl.Series([["a", None], None, []], dtype=pl.List(pl.Categorical)),
        "untyped": [[], None, [None]],
        "grid": [[[1], [], None], None, [[2, None]]],
        "pair": pl.Series([[1, 2], None, [None, 4]], dtype=pl.Array(pl.Int16, 2)),
        "place": [{"city": LONG, "stops": [{"n": 1}, None]}, None, {"city": None, "stops": None}],
    }
)
compare_polars("polars", polars)
compare_polars("polars_empty", polars.clear())

pandas = pd.DataFrame(
    {
        "n": pd.array([1, None, 3], dtype="Int64"),
        "text": ["a", None, LONG],
        "unknown": pd.Categorical([None] * 3),
        "gaps": [float("nan")] * 3,
        "size": pd.Categorical(["S", "L", None], ["S", "L"], ordered=True),
        "seen": pd.to_datetime(["2026-01-02", None, "2026-07-01"]).tz_localize("Europe/Berlin"),
        "took": pd.to_timedelta([1, 2, None], unit="s"),
        "month": pd.period_range("2026-01", periods=3, freq="M"),
    }
)
compare_pandas("pandas", pandas)
compare_pandas("pandas_empty", pandas.head(0))
compare_pandas("pandas_range", pandas.set_axis(pd.RangeIndex(10, 16, 2, name="id")))
compare_pandas("pandas_levels", pandas.set_index(["text", "n"]))
pandas[["n"]].set_axis([5, 3, 4]).to_feather("unnamed-index.feather")

columns = {
    "flag": pa.array([0, 2, None], pa.int8()).view(pa.bool8()),
    "id": pa.array([uuid.UUID(int=1).bytes, None, uuid.UUID(int=2**127).bytes], pa.uuid()),
    "document": pa.array(['{"a":1}', "[]", None], pa.json_()),
    "day": pa.array([dt.date(1926, 1, 2), None, dt.date(2026, 1, 2)], pa.date64()),
    "clock": pa.array([3661, None, 0], pa.time32("s")),
    "second": pa.array([86400, None, -1], pa.timestamp("s")),
    "zoned": pa.array([86400, None, -1], pa.timestamp("s", "Asia/Tokyo")),
    "half": pa.array([1.5, None, 6e-8], pa.float16()),
    "small": pa.array([D("-1.25"), None, D(0)], pa.decimal32(5, 2)),
    "medium": pa.array([D("-1.25"), None, D(0)], pa.decimal64(15, 2)),
    "large": pa.array([D("-1.25"), None, D(0)], pa.decimal256(30, 2)),
    "code": pa.array([b"abc", None, b"xyz"], pa.binary(3)),
    "counts": pa.array([[("a", 1), ("b", None)], None, []], pa.map_(pa.string(), pa.uint32())),
    "tensor": pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int32(), [1, 2]), pa.array([[1, 2]] * 3, pa.list_(pa.int32(), 2))),
}
table = pa.table(columns).append_column(pa.field("needed", pa.int8(), nullable=False), pa.array([1, 2, 3], pa.int8()))
compare(
    "pyarrow",
    written(lambda out: pq.write_table(table, out)),
    file=pyarrow_bytes(pa.ipc.new_file, table),
    stream=pyarrow_bytes(pa.ipc.new_stream, table),
)

# Other readers must agree with DuckDB on the stored pages, also where lists cross their ends.
many = pl.select(id=pl.int_range(150_000)).with_columns(
    text=pl.format("row {}", "id"), steps=pl.int_ranges("id", pl.col("id") + pl.col("id") % 7), kind=(pl.col("id") % 9).cast(pl.String)
)
rlfs("append", "lake", "many", "-", "--create", data=written(many.write_ipc, compression="zstd", record_batch_size=len(many)))
rlfs("cp", "lake", "main/many/data", "stored")
assert pl.read_parquet("stored").equals(many)
assert pl.from_arrow(pq.read_table("stored")).equals(many)

pathlib.Path("parts/day=1").mkdir(parents=True)
pathlib.Path("parts/day=2").mkdir()
pl.DataFrame({"id": [1], "note": ["a"]}).write_ipc("parts/day=1/part.ipc")
pl.DataFrame({"id": [2], "note": ["b"]}).write_ipc_stream("parts/day=2/part.arrows")
pl.DataFrame({"id": [2, 3], "score": [0.5, 1.5]}).write_ipc("scores.arrow")
pathlib.Path("cut.arrows").write_bytes(pyarrow_bytes(pa.ipc.new_stream, pa.table({"id": [1, 2, 3]}))[:-8])
