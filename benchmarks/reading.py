"""Check the reader against offices' own files, and time it on large ones.

    python benchmarks/reading.py DATA [--rows 1000000 10000000]

DATA/as-published/expected.csv lists true values (file, sheet, series, ds, y) of the files beside it.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from footfall.reading import load, parse, read
from footfall.settings.reading import Reading

MONTHS = pd.period_range("2010-01", periods=125, freq="M")


def published(folder: Path) -> None:
    expected = pd.read_csv(folder / "expected.csv", keep_default_na=False, dtype={"sheet": str}, parse_dates=["ds"])
    for (file, sheet), truth in expected.groupby(["file", "sheet"]):
        history = read(folder / file, sheet=sheet or ())
        names = truth.series.replace("", history.series[0])
        found = history.set_index(["series", "month"]).value.reindex(zip(names, truth.ds, strict=True))
        right = (found.to_numpy() == truth.y).sum()
        print(
            f"{file} {sheet}: {right} of {len(truth)} right, {history.series.nunique()} series, {len(history)} figures"
        )


def write(path: Path, rows: int, layout: str) -> None:
    names = [f"Site {number}" for number in range(rows // len(MONTHS))]
    values = np.random.default_rng(0).lognormal(10, 2, (len(names), len(MONTHS))).round(1)
    table = pd.DataFrame(values, pd.Index(names, name="series"), MONTHS.astype(str).rename("month"))
    if layout == "long":
        table.stack().rename("value").to_csv(path)
    elif layout == "long, 1.234,5":
        table.stack().map(lambda value: f"{value:_}".replace(".", ",").replace("_", ".")).to_csv(path, sep=";")
    else:
        (table if layout == "months across" else table.T).to_csv(path)


def timed(path: Path) -> str:
    start = time.process_time()
    figures = len(parse(*load(path), Reading()).table)
    seconds, memory = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"{figures:,} figures in {seconds:.1f} s of CPU, {memory:.1f} GB"


def apart(function, *arguments):
    """In a process of its own, so that the peak memory is that call's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, nargs="*", default=[1_000_000, 10_000_000])
    arguments = parser.parse_args()
    apart(published, arguments.data / "as-published")
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "large.csv")
        for rows in arguments.rows:
            for layout in ("long", "long, 1.234,5", "months across", "series across"):
                apart(write, file, rows, layout)
                print(f"{layout}: {apart(timed, file)}", flush=True)
