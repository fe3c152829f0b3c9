"""Check the reader against offices' own files.

    python benchmarks/reading.py DATA

DATA/as-published/expected.csv lists true values (file, sheet, series, ds, y) of the files beside it.
"""

import argparse
from pathlib import Path

import pandas as pd

from footfall.reading import read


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    published(parser.parse_args().data / "as-published")
