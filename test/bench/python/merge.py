"""Load a Delta table, and merge each of some files into it by id. usage: merge.py TABLE FIRST CHANGE...

It prints the bytes that the table takes at first, the seconds that the merges take, and then its live files.
"""

import sys
import time
from pathlib import Path

import deltalake
import pyarrow.parquet as pq


def main(path: str, first: str, *changes: str) -> None:
    deltalake.write_deltalake(path, pq.read_table(first))
    print(sum(file.stat().st_size for file in Path(path).rglob("*") if file.is_file()))

    table = deltalake.DeltaTable(path)
    start = time.monotonic()
    for change in changes:
        merger = table.merge(pq.read_table(change), "stored.id = given.id", source_alias="given", target_alias="stored")
        merger.when_matched_update_all().when_not_matched_insert_all().execute()
    print(time.monotonic() - start)

    print(*table.file_uris(), sep="\n")


main(*sys.argv[1:])
