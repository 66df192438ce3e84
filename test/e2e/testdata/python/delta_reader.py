"""Use a mounted table as a Delta table, and print what was seen.

usage: delta_reader.py COMMAND FOLDER [ARGUMENT...]
"""

import datetime
import os
import subprocess
import sys
from collections.abc import Callable

import polars as pl
import pyarrow.parquet as pq
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError


def try_to_open(path: str) -> None:
    try:
        DeltaTable(path)
    except (DeltaError, OSError):
        print("failed")


def count_beside_nan(path: str) -> None:
    """Counts the rows whose f is not 1, which delta-rs loses if their file has bounds for other columns only."""
    print(DeltaTable(path).to_pyarrow_table(filters=[("f", "!=", 1.0)]).num_rows)


def follow(path: str, *commands: str) -> None:
    """Keeps one DeltaTable, and brings it up to date after each shell command."""
    table = DeltaTable(path)
    for command in ("true", *commands):
        subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)
        table.update_incremental()
        print(table.version(), pl.scan_delta(table).sort(pl.all()).collect().to_dict(as_series=False))


def write_year(folder: str) -> None:
    """Writes the files in which sum_day looks. They differ only in id and day."""
    files, rows = 1000, 6000
    row = pl.int_range(rows, eager=True)
    others = pl.DataFrame({name: row.hash(seed).reinterpret(signed=True) for seed, name in enumerate("abcd")})
    others = others.with_columns(amount=(row % 97).cast(pl.Int32), e=(row % 7).cast(pl.Int32), f=row % 2 == 0, g=row % 3 == 0)

    os.mkdir(folder)
    for file in range(files):
        ids = row + file * rows
        days = (ids * 365 // (files * rows) + (datetime.date(2026, 1, 1) - datetime.date(1970, 1, 1)).days).cast(pl.Date)
        frame = others.with_columns(id=ids, day=days)
        pq.write_table(frame.to_arrow(), f"{folder}/{file:03}.parquet", compression="none", use_dictionary=False)


def sum_day(path: str, day: str) -> None:
    rows = pl.scan_delta(path).filter(pl.col("day") == datetime.date.fromisoformat(day)).select("id", "amount").collect()
    print(f"{rows['id'].count()},{rows['amount'].sum()}")


COMMANDS: dict[str, Callable[..., None]] = {
    "open": try_to_open,
    "filter": count_beside_nan,
    "follow": follow,
    "write-year": write_year,
    "day": sum_day,
}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
    sys.stdout.flush()
    os._exit(0)  # an orderly exit sometimes aborts, after pyarrow's threads have read through deltalake
