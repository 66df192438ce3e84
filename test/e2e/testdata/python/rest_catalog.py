"""Appends ids to Iceberg tables in a catalog, and prints each table's metadata after each commit, one a line.

Usage: rest_catalog.py PROPERTIES_AS_JSON [NAMESPACE.TABLE=ID,ID...]...
"""

import json
import os
import sys

import pyarrow as pa
from pyiceberg.catalog import Catalog, load_catalog
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.table import Table


def table_in(catalog: Catalog, name: str, schema: pa.Schema) -> Table:
    try:
        return catalog.load_table(name)
    except NoSuchTableError:
        catalog.create_namespace_if_not_exists(name.rpartition(".")[0])
        return catalog.create_table(name, schema)


os.environ["AWS_REQUEST_CHECKSUM_CALCULATION"] = "when_required"  # gofakes3 takes no chunked uploads
catalog = load_catalog("test", **json.loads(sys.argv[1]))
for step in sys.argv[2:]:
    name, ids = step.split("=")
    rows = pa.table({"id": [int(text) for text in ids.split(",")]})
    table = table_in(catalog, name, rows.schema)
    table.append(rows)
    print(table.metadata.model_dump_json())
