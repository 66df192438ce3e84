"""Writes the same kind of rows as Polars, pandas and pyarrow each would, and a file with a marker."""
import datetime as dt

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

when = dt.datetime(2026, 12, 25, 10, 0, 0, 123000)
pl.DataFrame({"id": [2], "seen": [when], "zoned": [when], "kind": ["b"], "place": [{"city": "Oslo"}], "tags": [["x"]]}).with_columns(
    pl.col("seen").dt.cast_time_unit("ms"),
    pl.col("zoned").dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"),
    pl.col("kind").cast(pl.Enum(["a", "b"])),
).write_parquet("polars.parquet")
pd.DataFrame({"id": [3], "seen": pd.Series([when], dtype="datetime64[ns]"), "kind": pd.Categorical(["c"])}).to_parquet("pandas.parquet")
place = pa.struct([pa.field("city", pa.large_string(), nullable=False)])
pq.write_table(pa.table({"kind": pa.array(["d"]).dictionary_encode(), "id": pa.array([4], pa.int32()), "seen": [when],
                         "place": pa.array([{"city": "Rome"}], place), "tags": [["y", None]]}),
               "pyarrow.parquet", use_deprecated_int96_timestamps=True, use_compliant_nested_type=False)

text = [f"row {i}" for i in range(3000)]
text[1500] = "zz-marker"
pq.write_table(pa.table({"id": range(3000), "text": text, "other": ["yy-column"] * 3000}), "marker.parquet",
               compression="none", row_group_size=1000, write_page_index=True)
pq.write_table(pa.table({"v": [5, 6]}), "no-stats.parquet", write_statistics=False)
