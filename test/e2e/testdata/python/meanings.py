"""Writes Parquet files whose meaning is in their writers' metadata."""

import datetime
import decimal
import json
import pathlib
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


def save(name: str, metadata: dict[str, str] | None = None, int96: bool = False, **columns: pa.Array) -> None:
    table = pa.table(columns)
    with pq.ParquetWriter(f"{name}.parquet", table.schema, store_schema=metadata is None, use_deprecated_int96_timestamps=int96) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(metadata or {})


def spark_schema(**types: str) -> dict[str, str]:
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    return {"org.apache.spark.version": "3.5.1", "org.apache.spark.sql.parquet.row.metadata": json.dumps({"type": "struct", "fields": fields})}


for unit, count in {"s": 2, "ms": 3_000, "us": 4_000_000, "ns": 1}.items():
    save(f"took-{unit}", took=pa.array([count], pa.duration(unit)))
    save(f"laps-{unit}", laps=pa.array([[count]], pa.list_(pa.duration(unit))))
save("took-spark", spark_schema(took="interval day to second"), took=pa.array([5_000_000]))
save("took-months", spark_schema(took="interval year to month"), took=pa.array([14], pa.int32()))

frame = pd.DataFrame({"v": [7, 8, 9]})
frame.to_parquet("index-default.parquet")
frame.set_axis(pd.RangeIndex(10, 16, 2, name="id")).to_parquet("index-range.parquet", row_group_size=2)
frame.set_axis([5, 3, 4]).to_parquet("index-unnamed.parquet")
frame.set_axis(pd.Index(["a", "b", "c"], name="code")).to_parquet("index-named.parquet")
pd.DataFrame({"p": pd.period_range("2026-01", periods=1, freq="M")}).to_parquet("period-month.parquet")
pd.DataFrame({"p": pd.period_range("2026-01-01", periods=1, freq="D")}).to_parquet("period-day.parquet")
pd.DataFrame({"size": pd.Categorical(["S", "L"], ["S", "L"], ordered=True)}).to_parquet("ordered.parquet")

save(
    "kinds",
    flag=pa.array([0, 2], pa.int8()).view(pa.bool8()),
    id=pa.array([uuid.UUID(int=n).bytes for n in (1, 2)], pa.uuid()),
    document=pa.array(['{"a":1}', "[]"], pa.json_()),
    day=pa.array([datetime.date(2026, 1, 2), None], pa.date64()),
    clock=pa.array([3661, None], pa.time32("s")),
    second=pa.array([86400, None], pa.timestamp("s", "Asia/Tokyo")),
    half=pa.array([1.5, None], pa.float16()),
    price=pa.array([decimal.Decimal("1.25"), None], pa.decimal256(10, 2)),
    text=pa.array(["a", None], pa.large_string()),
    word=pa.array(["b", None]).dictionary_encode(),
    pair=pa.array([[1, 2], [3, 4]], pa.list_(pa.int32(), 2)),
)
for name, shape in {"square": [2, 2], "flat": [1, 4]}.items():
    cells = pa.array([[1, 2, 3, 4]], pa.list_(pa.int32(), 4))
    save(f"tensor-{name}", t=pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int32(), shape), cells))
pl.DataFrame({"n": [-(10**30)]}, schema={"n": pl.Int128}).write_parquet("int128.parquet")

# What Spark stores for 0001-01-01, 1500-03-01, 1582-10-04 and 2026-01-01 in its legacy calendar.
days = [-719164, -171595, -141428, 20454]
hybrid = {"d": pa.array(days, pa.date32()), "t": pa.array([n * 86400_000_000 for n in days], pa.timestamp("us", "UTC"))}
legacy = {"org.apache.spark.legacyDateTime": "", "org.apache.spark.legacyINT96": "", "org.apache.spark.timeZone": "UTC"}
save("spark-legacy", {"org.apache.spark.version": "3.5.1"} | legacy, **hybrid)
save("spark-int96", {"org.apache.spark.version": "3.5.1"} | legacy, int96=True, **hybrid)
save("spark-2", {"org.apache.spark.version": "2.4.8"}, **hybrid)
save("spark-3", {"org.apache.spark.version": "3.5.1"}, **hybrid)
save("spark-modern", {"org.apache.spark.version": "2.4.8"}, d=pa.array(days[3:], pa.date32()))

# Older writers give a timestamp only its converted type. Here the logical type, field 10, becomes an unknown field.
for unit, converted in {"ms": b"\x12", "us": b"\x14"}.items():
    save(f"bare-{unit}", {}, seen=pa.array([datetime.datetime(2026, 1, 2, 3)], pa.timestamp(unit, "UTC")))
    path = pathlib.Path(f"bare-{unit}.parquet")
    path.write_bytes(path.read_bytes().replace(b"\x25" + converted + b"\x4c\x8c", b"\x25" + converted + b"\xec\x8c"))
    assert "timestamp" in str(pq.read_schema(path)) and converted + b"\xec" in path.read_bytes()

save("null", id=pa.array([1]), note=pa.nulls(1), tags=pa.array([[]]), place=pa.array([{"city": "Lima", "zip": None}]))
save("filled", id=pa.array([2]), note=pa.array(["a"]), tags=pa.array([["b"]]), place=pa.array([{"city": "Rome", "zip": "00118"}]))
pd.DataFrame({"id": [3], "note": [float("nan")]}).to_parquet("null-pandas.parquet")

waits = pa.Table.from_pandas(pd.DataFrame({"id": [1], "wait": pd.to_timedelta([2], unit="s")}))
pathlib.Path("by-wait/wait=2").mkdir(parents=True)
pq.write_table(waits.drop_columns("wait"), "by-wait/wait=2/part.parquet")
