"""Check that S3's clients get through a gateway what a mount gives. usage: gateway.py CLIENT ENDPOINT MOUNT TABLE...

A table is its folder's path in the tree. One with no @ in it is live: while commits go on, its ids must always be 1 to n.
"""

import sys
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

BUCKET = "bucket"


def check_ids(what: str, table: str, ids: list[int]) -> None:
    """Hold the ids that a client read to the mount's, or to the rule of a live table."""
    want = list(range(1, max(len(ids), 1) + 1))
    if "@" in table:
        files = sorted((MOUNT / table / "data").iterdir())
        want = sorted(pl.read_parquet(files, glob=False)["id"].to_list())
    assert sorted(ids) == want, f"{what} read {len(ids)} other ids from {table}"


def is_plain(table: str) -> bool:
    return urllib.parse.quote(table, safe="/@") == table


def options() -> dict[str, str]:
    return {"AWS_ENDPOINT_URL": ENDPOINT, "AWS_ALLOW_HTTP": "true"}


def with_polars(table: str) -> None:
    files = "*.parquet" if is_plain(table) else ""  # on any store, its globs match no name that a URL escapes
    rows = pl.scan_parquet(f"s3://{BUCKET}/{table}/data/{files}", storage_options=options())
    check_ids("Polars", table, rows.collect()["id"].to_list())


def with_delta(table: str) -> None:
    if "%" in table:  # which delta-rs cannot open, on any store
        return
    url = f"s3://{BUCKET}/{urllib.parse.quote(table, safe='/@')}"
    rows = pl.scan_delta(url, storage_options=options(), use_pyarrow=not is_plain(table))
    check_ids("scan_delta", table, rows.collect()["id"].to_list())


def with_pyarrow(table: str) -> None:
    import pyarrow.fs
    import pyarrow.parquet

    files = pyarrow.fs.S3FileSystem(endpoint_override=ENDPOINT, region="us-east-1")
    check_ids("pyarrow", table, pyarrow.parquet.read_table(f"{BUCKET}/{table}/data", filesystem=files)["id"].to_pylist())


def with_boto3(table: str) -> None:
    import boto3
    import botocore.config

    client = boto3.client("s3", endpoint_url=ENDPOINT, config=botocore.config.Config(signature_version="s3v4"))

    def keys(call: str) -> Iterator[str]:
        for page in client.get_paginator(call).paginate(Bucket=BUCKET, Prefix=f"{table}/data/", PaginationConfig={"PageSize": 300}):
            yield from (item["Key"] for item in page["Contents"])

    if "@" not in table:
        for call in ("list_objects", "list_objects_v2"):
            files = [MOUNT / key for key in keys(call)]
            check_ids(call, table, pl.read_parquet(files, glob=False)["id"].to_list())
        return

    want = [f"{table}/data/{file.name}" for file in sorted((MOUNT / table / "data").iterdir())]
    assert list(keys("list_objects")) == list(keys("list_objects_v2")) == want, f"boto3 listed other keys in {table}"
    for key in (want[0], want[-1], f"{table}/about.txt", f"{table}/@rows/20.csv"):
        content = (MOUNT / key).read_bytes()
        assert client.get_object(Bucket=BUCKET, Key=key)["Body"].read() == content, key
        presigned = client.generate_presigned_url("get_object", {"Bucket": BUCKET, "Key": key})
        assert urllib.request.urlopen(presigned).read() == content, presigned


CLIENTS: dict[str, Callable[[str], None]] = {"polars": with_polars, "delta": with_delta, "pyarrow": with_pyarrow, "boto3": with_boto3}

ENDPOINT = sys.argv[2]
MOUNT = Path(sys.argv[3])
for path in sys.argv[4:]:
    CLIENTS[sys.argv[1]](path)
