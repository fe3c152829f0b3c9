"""How often the gate stops true data, and how often it stops damaged data.

python benchmarks/gate.py true FILE_OR_FOLDER ...      every real month, quarter and whole file
python benchmarks/gate.py damaged FILE_OR_FOLDER ...   spoiled months, by kind of damage

A folder stands for its CSV files. Each file has three columns: series, month, value.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from footfall import check


def panels(paths):
    for path in (file for one in paths for file in (sorted(one.glob("*.csv")) if one.is_dir() else [one])):
        table = pd.read_csv(path).set_axis(["series", "month", "value"], axis=1)
        yield path.stem, table.assign(month=pd.to_datetime(table.month), value=table.value.astype(float))


def in_turn(panel, frequency, since, whole=False):
    """Each period's delivery with the history before it."""
    periods = panel.month.dt.to_period(frequency)
    for period in sorted(set(periods[panel.month >= since])):
        if (periods < period).any():
            yield period, panel[periods <= period if whole else periods == period], panel[periods < period]


def true(paths, since, alone):
    for name, panel in panels(paths):
        some = panel.series.drop_duplicates().sample(min(alone, panel.series.nunique()), random_state=0)
        ways = {
            "first delivery": [("whole", panel, None)],
            "monthly": in_turn(panel, "M", since),
            "quarterly": in_turn(panel, "Q", since),
            "whole history each year": in_turn(panel, "Y", since, whole=True),
            "one series, 2020 to 2023": (
                turn
                for series in some
                for turn in in_turn(panel[(panel.series == series) & (panel.month < "2024")], "M", "2020")
            ),
        }
        for way, turns in ways.items():
            verdicts = [(period, check(delivery, history)) for period, delivery, history in turns]
            stopped = [f"{period} {verdict.errors[0].rule}" for period, verdict in verdicts if not verdict.passed]
            print(f"{name}, {way}: {len(stopped)} of {len(verdicts)} stopped", *stopped, sep="; ", flush=True)


def spoil(month, history, random):
    last = history[history.month == history.month.max()]
    anyone = np.arange(len(month)) == random.choice(np.flatnonzero(month.value > 0))
    yield "unit x1000", month.assign(value=month.value * 1000)
    yield "unit /1000", month.assign(value=month.value / 1000)
    yield "extra digit, any series", month.assign(value=month.value * np.where(anyone, 10, 1))
    yield "last month again", last.assign(month=month.month.iloc[0])
    yield "next year", month.assign(month=month.month + pd.DateOffset(years=1))
    yield "last year", month.assign(month=month.month - pd.DateOffset(years=1))
    if len(month) >= 4:
        yield "half the rows", month.sample(frac=0.5, random_state=random)
        yield "shuffled", month.assign(value=random.permutation(month.value))
        yield "shifted a row", month.assign(value=np.roll(month.value, 1))


def damaged(paths, since, until, trials):
    random, tried, stopped = np.random.default_rng(0), Counter(), Counter()
    for _, panel in panels(paths):
        panel = panel[panel.month < until]
        for _ in range(trials):
            one = panel[panel.series == random.choice(panel.series.unique())]
            for size, table in {"whole table": panel, "one series": one}.items():
                months = table.month[(table.month >= since) & (table.value > 0)].unique()
                months = months[months > table.month.min() + pd.DateOffset(years=1)]
                if len(months):
                    when = random.choice(months)
                    history = table[table.month < when]
                    for kind, delivery in spoil(table[table.month == when], history, random):
                        tried[kind, size] += 1
                        stopped[kind, size] += not check(delivery, history).passed
    print(pd.Series({key: f"{stopped[key]} of {count}" for key, count in tried.items()}).unstack(fill_value=""))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["true", "damaged"])
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--since", default="2015", help="first month delivered")
    parser.add_argument("--until", default="2020", help="damage only months before this one")
    parser.add_argument("--samples", type=int, default=5, help="series tried alone, or months damaged, in each file")
    args = parser.parse_args()
    if args.what == "true":
        true(map(Path, args.inputs), args.since, args.samples)
    else:
        damaged(map(Path, args.inputs), args.since, args.until, args.samples)


if __name__ == "__main__":
    main()
