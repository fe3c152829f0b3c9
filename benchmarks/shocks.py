"""Forecasts made just after real shocks from before 2020, beside what followed: python benchmarks/shocks.py DATA

DATA is as for accuracy.py. Each figure is a year's sum over that of a year before the origin.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import read

import footfall

LAST = "2019-12"


def shocks(wide):
    """For each kind: months by series of where it is seen, the sums to compare with, and the months to forecast."""
    year, growth = wide.rolling(12).sum(), wide / wide.shift(12)
    steady = (growth.rolling(6).min() > 0.6) & (wide.shift(11) > 100)
    lone = (growth < 0.25) & steady.shift(1, fill_value=False) & (growth.median(axis=1) > 0.8).to_numpy()[:, None]
    held = (year < 0.5 * year.shift(24)) & (abs(np.log(year / year.shift(12))) < 0.25) & (year > 1200)
    return {
        "one month under a quarter of normal: the next year": (lone, year.shift(1), 12),
        "a fall by half, steady for two years: the third year on": (held & (held.rolling(24).sum() == 1), year, 36),
    }


def cases(table):
    wide = table.pivot(index="month", columns="series", values="value").asfreq("MS")[:LAST]
    for kind, (seen, base, horizon) in shocks(wide).items():
        actual = wide.rolling(12).sum().shift(-horizon) / base
        for month, name in seen.where(seen & actual.notna()).stack().dropna().index:
            names = [name, *wide.loc[month].dropna().nlargest(10).index]
            past = table[(table.month <= month) & table.series.isin(names)]
            made = footfall.forecast(past, horizon, retrain=False).query("series == @name")
            yield {
                "kind": kind,
                "actual": actual[name][month],
                "forecast": made.forecast[-12:].sum() / base[name][month],
            }


def main():
    data = Path(sys.argv[1])
    paths = sorted([*data.glob("panels/*.csv"), *data.glob("corpus/test/*.csv.gz")])
    with np.errstate(divide="ignore"):
        rows = pd.DataFrame(case for path in paths for case in cases(read(path)))
    for kind, own in rows.assign(error=(rows.forecast - rows.actual).abs()).groupby("kind"):
        print(f"{kind}\n{own.describe().round(2).to_string()}\n")


if __name__ == "__main__":
    main()
