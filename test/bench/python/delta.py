"""Make, change and scan Delta tables for the benchmark. usage: delta.py COMMAND ENDPOINT TABLE"""

import sys
import time
from datetime import date

import deltalake
import polars as pl


def scan(rows: pl.LazyFrame) -> None:
    """Print the seconds since the start, and then how many rows the query of the other scans has counted."""
    price = pl.col("l_extendedprice") * (1 - pl.col("l_discount")) * (1 + pl.col("l_tax"))
    shipped = rows.filter(pl.col("l_shipdate") <= date(1998, 9, 2))
    answer = shipped.group_by("l_returnflag", "l_linestatus").agg(pl.col("l_quantity").sum(), price.sum(), pl.len()).collect()
    print(time.monotonic() - START, answer["len"].sum())


def append(table: str, options: dict[str, str]) -> None:
    """Commit one row, and print the time."""
    row = pl.scan_delta(table, storage_options=options).head(1).collect().to_arrow()
    deltalake.write_deltalake(table, row, mode="append", storage_options=options)
    print(time.time())


def main(command: str, endpoint: str, table: str) -> None:
    options = {"AWS_ENDPOINT_URL": endpoint, "AWS_ALLOW_HTTP": "true"}
    match command:
        case "convert":
            deltalake.convert_to_deltalake(table, storage_options=options)
        case "checkpoint":
            deltalake.DeltaTable(table).create_checkpoint()
        case "append":
            append(table, options)
        case "scan":
            scan(pl.scan_delta(table, storage_options=options))
        case "scan-folder":
            scan(pl.scan_parquet(table + "/*.parquet"))
        case "scan-bucket":
            scan(pl.scan_parquet(table + "/*.parquet", storage_options=options))
        case _:
            sys.exit(__doc__)


START = time.monotonic()
main(*sys.argv[1:])
