"""What the tidy table costs as a store ages: python benchmarks/tidy.py [SERIES], for 1, 3, 10 and 20 years of runs."""

import resource
import sys
import time
from io import BytesIO

import numpy as np
import pandas as pd
from pyarrow import parquet

from footfall.history.panel import Panel
from footfall.report.tidy import CSV, PARQUET, Vintage, tidy_files
from footfall.settings import Settings

count = int(sys.argv[1]) if sys.argv[1:] else 10_000
random, names = np.random.default_rng(0), pd.Categorical([f"Site {number}" for number in range(count)])


def table(months: pd.DatetimeIndex, *columns: str) -> pd.DataFrame:
    figures = {name: random.uniform(900, 1100, count * len(months)) for name in columns}
    return pd.DataFrame({"series": names.repeat(len(months)), "month": np.tile(months, count), **figures})


def vintage(as_of: pd.Timestamp) -> Vintage:
    months = pd.date_range(as_of, periods=13, freq="MS")[1:]
    return Vintage(as_of, "earlier forecast", table(months, "forecast", "lo80", "hi80", "lo95", "hi95"))


past = pd.date_range(end="2025-12", periods=240, freq="MS")
panel = Panel.of(table(past, "value").round({"value": 0}), Settings())
for years in (1, 3, 10, 20):
    start = time.process_time()
    files = tidy_files(panel, map(vintage, past[::-1][: 12 * years])).files
    seconds, rows = time.process_time() - start, parquet.read_metadata(BytesIO(files[PARQUET])).num_rows
    sizes = ", ".join(f"{name} {len(files[name]) / 1e6:.0f} MB" for name in (PARQUET, CSV))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{years:2} years of runs: {seconds:.1f} s, {rows:,} rows, {sizes}, peak memory {peak:.1f} GB")
