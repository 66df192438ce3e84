"""Make, change and scan an Iceberg table for the benchmark. usage: iceberg.py COMMAND ENDPOINT TABLE

Its catalog is a SQLite file in the working folder, so finding the table's metadata costs pyiceberg no request.
"""

import sys
import time

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import Table

NAME = "main.lineitem"


def convert(catalog: SqlCatalog, endpoint: str, location: str) -> None:
    """Make a table of the files in its data folder."""
    store = pyarrow.fs.S3FileSystem(endpoint_override=endpoint, region="us-east-1")
    paths = sorted(file.path for file in store.get_file_info(pyarrow.fs.FileSelector(location.removeprefix("s3://") + "/data")))
    catalog.create_namespace("main")
    table = catalog.create_table(NAME, pq.read_schema(paths[0], filesystem=store), location=location)
    table.add_files(["s3://" + path for path in paths])


def scan(table: Table) -> None:
    """Print the seconds since the start, and then how many rows the query of the other scans has counted."""
    columns = ("l_returnflag", "l_linestatus", "l_quantity", "l_extendedprice", "l_discount", "l_tax")
    rows = table.scan(row_filter="l_shipdate <= '1998-09-02'", selected_fields=columns).to_arrow()
    price, discount, tax = (rows[name].cast(pa.float64()) for name in columns[3:])
    rows = rows.append_column("charge", pc.multiply(pc.multiply(price, pc.subtract(1, discount)), pc.add(1, tax)))
    answer = rows.group_by(columns[:2]).aggregate([("l_quantity", "sum"), ("charge", "sum"), ([], "count_all")])
    print(time.monotonic() - START, pc.sum(answer["count_all"]))


def append(table: Table) -> None:
    """Commit one row, and print the time."""
    table.append(table.scan(row_filter="l_orderkey = 1", limit=1).to_arrow())
    print(time.time())


def main(command: str, endpoint: str, location: str) -> None:
    catalog = SqlCatalog("bench", uri="sqlite:///iceberg.db", **{"s3.endpoint": endpoint, "s3.region": "us-east-1"})
    match command:
        case "convert":
            convert(catalog, endpoint, location)
        case "append":
            append(catalog.load_table(NAME))
        case "scan":
            scan(catalog.load_table(NAME))
        case _:
            sys.exit(__doc__)


START = time.monotonic()
main(*sys.argv[1:])
