"""Query the table of the network benchmark. usage: events.py polars|pandas FOLDER ENDPOINT QUERY...

Prints the seconds that the queries took, and then their answers. FOLDER is local, or an s3:// URL at ENDPOINT.
"""

import sys
import time
from datetime import date

import pandas as pd
import polars as pl
import pyarrow.dataset
import pyarrow.fs

DAY = date(2026, 7, 1)


def with_polars(folder: str, endpoint: str, query: str) -> object:
    options = {"aws_endpoint_url": endpoint, "aws_allow_http": "true"} if folder.startswith("s3://") else None
    rows = pl.scan_parquet(folder + "/*.parquet", storage_options=options, credential_provider=None)
    match query:
        case "all":
            return rows.select(pl.all().hash().max()).collect(engine="streaming").row(0)
        case "three" | "day":
            chosen = rows.filter(pl.col("day") == DAY) if query == "day" else rows
            return chosen.group_by("day", "city").agg(pl.col("cents").sum()).collect()["cents"].max()
        case "peek":
            return rows.head(5).collect().shape
        case "one":
            return rows.select(pl.col("cents").sum()).collect().item()
        case "other":
            return rows.select(pl.col("customer").sum(), pl.col("quantity").sum()).collect().row(0)
    sys.exit(__doc__)


def with_pandas(folder: str, endpoint: str, query: str) -> object:
    store = pyarrow.fs.S3FileSystem(endpoint_override=endpoint) if folder.startswith("s3://") else None
    path = folder.removeprefix("s3://")
    match query:
        case "all":
            return pd.read_parquet(path, filesystem=store)["cents"].sum()
        case "three" | "day":
            filters = [("day", "=", DAY)] if query == "day" else None
            rows = pd.read_parquet(path, filesystem=store, columns=["day", "city", "cents"], filters=filters)
            return len(rows), rows["cents"].sum()
        case "peek":  # pandas itself cannot read the first rows of a folder
            first = next(pyarrow.dataset.dataset(path, filesystem=store).get_fragments())
            return first.subset(row_group_ids=[0]).head(5).to_pandas().shape
        case "one":
            return pd.read_parquet(path, filesystem=store, columns=["cents"])["cents"].sum()
        case "other":
            return pd.read_parquet(path, filesystem=store, columns=["customer", "quantity"]).sum().tolist()
    sys.exit(__doc__)


def main(reader: str, folder: str, endpoint: str, *queries: str) -> None:
    ask = {"polars": with_polars, "pandas": with_pandas}[reader]
    start = time.monotonic()
    answers = [ask(folder, endpoint, query) for query in queries]
    print(time.monotonic() - start, answers)


main(*sys.argv[1:])
