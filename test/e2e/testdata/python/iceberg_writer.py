"""Changes an Iceberg table with pyiceberg, one step for each line of input.

Usage: iceberg_writer.py PROPERTIES_AS_JSON

A step is the name of a method of Writer. After each, the table's rows are saved as pyiceberg reads them,
and a line gives that file's path and the current snapshot's id.
"""

import datetime
import json
import os
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog import load_catalog
from pyiceberg.table import Table
from pyiceberg.transforms import BucketTransform, TruncateTransform
from pyiceberg.types import LongType, StringType

NAME = "shop.events"


class Writer:
    def __init__(self, properties: dict[str, str]) -> None:
        self.catalog = load_catalog("test", **properties)
        self.catalog.create_namespace("shop")
        self.last_id = 0

    @property
    def table(self) -> Table:
        return self.catalog.load_table(NAME)

    def rows(self, schema: pa.Schema) -> pa.Table:
        ids = range(self.last_id + 1, self.last_id + 5)
        self.last_id = ids[-1]
        values = [{"id": n, "kind": "ab"[n % 2], "note": f"n{n}", "day": datetime.date(2026, 1, n % 28 + 1)} for n in ids]
        return pa.Table.from_pylist(values, schema)

    def create(self) -> None:
        schema = pa.schema([("id", pa.int32()), ("kind", pa.string()), ("day", pa.date32())])
        with self.catalog.create_table(NAME, schema).update_spec() as spec:
            spec.add_identity("kind")

    def append(self) -> None:
        table = self.table
        table.append(self.rows(table.schema().as_arrow()))

    def delete(self) -> None:
        self.table.delete("id = 2 OR id = 7")

    def overwrite(self) -> None:
        table = self.table
        table.overwrite(self.rows(table.schema().as_arrow()), overwrite_filter="id > 6")

    def evolve(self) -> None:
        with self.table.update_schema() as schema:
            schema.update_column("id", LongType())
            schema.delete_column("day")
            schema.add_column("note", StringType())

    def repartition(self) -> None:
        with self.table.update_spec() as spec:
            spec.add_field("id", BucketTransform(2))
            spec.add_field("note", TruncateTransform(1))

    def tag(self) -> None:
        table = self.table
        table.manage_snapshots().create_tag(table.metadata.current_snapshot_id, "audit").commit()

    def rollback(self) -> None:
        table = self.table
        table.manage_snapshots().rollback_to_snapshot(table.refs()["audit"].snapshot_id).commit()

    def expire(self) -> None:
        """Expires all but the tagged and the current snapshots. pyiceberg would leave their files."""
        before = files_of(self.table)
        table = self.table
        table.maintenance.expire_snapshots().older_than(datetime.datetime.now(datetime.UTC)).commit()
        for path in before - files_of(self.table):
            table.io.delete(path)

    def forget(self) -> None:
        """Drops the table from the catalog, and makes another among its files."""
        self.catalog.drop_table(NAME)
        self.make_another()

    def purge(self) -> None:
        self.catalog.purge_table(NAME)
        self.make_another()

    def make_another(self) -> None:
        self.catalog.create_table(NAME, pa.schema([("note", pa.string()), ("id", pa.int64())]))
        self.append()


def files_of(table: Table) -> set[str]:
    paths = set()
    for snapshot in table.snapshots():
        paths.add(snapshot.manifest_list)
        for manifest in snapshot.manifests(table.io):
            paths.add(manifest.manifest_path)
            paths.update(entry.data_file.file_path for entry in manifest.fetch_manifest_entry(table.io))
    return paths


writer = Writer(json.loads(sys.argv[1]))
for number, step in enumerate(sys.stdin):
    getattr(writer, step.strip())()
    path = os.path.abspath(f"expected-{number}.parquet")
    pq.write_table(writer.table.scan().to_arrow(), path)
    print(path, writer.table.metadata.current_snapshot_id, flush=True)
