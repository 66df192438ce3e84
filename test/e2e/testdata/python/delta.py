"""Write a Delta table with deltalake, one step for each line of input.

usage: delta.py TABLE ANSWERS [S3_ENDPOINT]

After each step, it saves deltalake's own rows of the newest version as ANSWERS/<version>.parquet, and prints that version.
"""

import datetime
import decimal
import functools
import os
import shutil
import sys
from collections.abc import Callable

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

URI, ANSWERS = sys.argv[1:3]
OPTIONS = {"endpoint": sys.argv[3], "allow_http": "true", "conditional_put": "etag"} if sys.argv[3:] else None
PLACES = ["plain", "a b", "100%", "x/y=é"]  # deltalake vacuums only the first, and fails on NULL
START = datetime.datetime(2026, 1, 5, tzinfo=datetime.UTC)


@functools.cache
def table() -> DeltaTable:
    """The table, which each change that is made through it brings up to date."""
    return DeltaTable(URI, storage_options=OPTIONS)


def rows(ids: range, note: str) -> pa.Table:
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "place": pa.array([PLACES[i % len(PLACES)] for i in ids], pa.string()),
            "at": [START + datetime.timedelta(hours=i) for i in ids],
            "price": pa.array([decimal.Decimal(i) / 4 for i in ids], pa.decimal128(9, 2)),
            "detail": [{"note": note, "sizes": [i, None]} for i in ids],
        }
    )


def create(ids: range, note: str) -> None:
    keep_no_log = {"delta.logRetentionDuration": "interval 0 seconds"}
    write_deltalake(URI, rows(ids, note), partition_by=["place"], configuration=keep_no_log, storage_options=OPTIONS)


def append() -> None:
    first = 100 * (table().version() + 1)
    write_deltalake(table(), rows(range(first, first + 8), "appended"), mode="append")


def merge() -> None:
    merger = table().merge(rows(range(6, 12), "merged"), "t.id = s.id", source_alias="s", target_alias="t")
    merger.when_matched_update_all().when_not_matched_insert_all().execute()


def add_columns() -> None:
    wider = rows(range(50, 54), "wider").append_column("flag", pa.array([True, False, None, True]))
    detail = pa.array([{"note": "wider", "sizes": [1], "weight": 1.5}] * len(wider))
    write_deltalake(table(), wider.set_column(4, "detail", detail), mode="append", schema_mode="merge")


def replace_schema() -> None:
    other = pa.table({"place": ["here", "there"], "id": ["one", "two"]})
    write_deltalake(table(), other, mode="overwrite", schema_mode="overwrite", partition_by=["place"])


def clean_log() -> None:
    table().create_checkpoint()
    table().cleanup_metadata()


def erase() -> None:
    table.cache_clear()
    if OPTIONS is None:
        shutil.rmtree(URI)
        return

    s3 = pyarrow.fs.S3FileSystem(
        endpoint_override=OPTIONS["endpoint"],
        region=os.environ["AWS_REGION"],
        access_key=os.environ["AWS_ACCESS_KEY_ID"],
        secret_key=os.environ["AWS_SECRET_ACCESS_KEY"],
    )
    s3.delete_dir_contents(URI.removeprefix("s3://"))


STEPS: dict[str, Callable[[], object]] = {
    "create": lambda: create(range(8), "first"),
    "append": append,
    "delete": lambda: table().delete("id % 3 = 0"),
    "merge": merge,
    "add-columns": add_columns,
    "replace-schema": replace_schema,
    "optimize": lambda: table().optimize.compact(),
    "restore-2": lambda: table().restore(2),
    "clean-log": clean_log,
    "vacuum": lambda: table().vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False),
    "erase": erase,
    "create-another": lambda: create(range(1000, 1008), "another"),
}


def save() -> int:
    table().update_incremental()
    answer = QueryBuilder().register("t", table()).execute("SELECT * FROM t").read_all()
    plain = pa.schema(table().schema().to_arrow())
    pq.write_table(pa.table(answer).select(plain.names).cast(plain), f"{ANSWERS}/{table().version()}.parquet")
    return table().version()


for line in sys.stdin:
    step = line.strip()
    STEPS[step]()
    print(-1 if step == "erase" else save(), flush=True)
