"""Reads each folder with default options, and saves what Polars and pandas saw."""
import sys

import pandas as pd
import polars as pl

for i, folder in enumerate(sys.argv[1:]):
    pl.read_parquet(folder + "/**/*.parquet").write_parquet(f"polars-{i}.parquet")
    pd.read_parquet(folder).to_parquet(f"pandas-{i}.parquet")
