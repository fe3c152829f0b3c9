"""What is timed: real panels, offices' own files, and made-up figures of any size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import footfall

MONTHS = pd.date_range("2015-01", periods=121, freq="MS", unit="us")
EVENT = "2020-03"


@dataclass(frozen=True)
class Input:
    name: str
    file: Path
    next_month: Path | None  # an office's own file has none
    reading: dict[str, list[str]]  # settings that the file needs
    largest: list[str]  # up to three series that are still going, but not the very largest, which may be a total
    count: int  # of series
    as_of: pd.Period

    def month(self, ahead):
        return str(self.as_of + ahead)

    @property
    def event(self):
        """The pandemic's first month, or a year before the end of a file that stops sooner."""
        return self.month(-11) if self.month(0) < EVENT else EVENT

    def plan(self):
        """Settings with something of every kind: targets, scenarios, an override and a spend."""
        summer, few = {"start": self.month(4), "end": self.month(6)}, {"series": self.largest}
        replay = {"start": self.month(2), "replay": self.event}
        changes = [summer | {"factor": 0.8}, summer | few | {"add": 5000}, replay]
        return {
            "targets": [{"series": name, "year": (self.as_of + 1).year, "value": 1e6} for name in self.largest],
            "scenarios": [{"name": f"Scenario {place}", "changes": [one]} for place, one in enumerate(changes, 1)],
            "overrides": [summer | {"series": self.largest[:1], "factor": 1.1, "reason": "An exhibition"}],
            "spend": 12.5,
        }

    def audiences(self):
        return {f"Audience {count}": self.largest[:count] for count in range(1, len(self.largest) + 1)}


def figures(count, seed):
    """Sites of all sizes. A tenth open late, and all collapse in 2020 and take up to five years to recover.

    They share no code with the simulator that the model was pretrained on.
    """
    rng, time = np.random.default_rng(seed), np.arange(len(MONTHS))

    def each(low, high):
        return rng.uniform(low, high, (count, 1))

    logs = each(4, 11) + each(-0.002, 0.005) * time + each(0.1, 0.6) * np.cos((time - each(5, 8)) * np.pi / 6)
    logs += rng.normal(0, each(0.03, 0.15), logs.shape) + rng.normal(0, 0.012, logs.shape).cumsum(1)
    since = time - MONTHS.get_loc(EVENT + "-01")
    lost = (each(0.7, 1.2) * np.exp(-since.clip(0) / each(6, 25))).clip(0, 1) * (since >= 0)
    values = rng.poisson(np.exp(logs) * (1 - lost))
    open_ = (time >= each(-400, 45)).ravel()
    names = pd.Index([f"Visitor centre number {number}" for number in range(count)])
    table = {"series": names.repeat(len(MONTHS)), "month": np.tile(MONTHS, count), "value": values.ravel()}
    return pd.DataFrame(table)[open_]


def made_up(count):
    """Ten years, and the month after, in the working folder."""
    return _split(f"{count:,}", figures(count, seed=2027))


def panel(path):
    """Up to its last month that half of its series have, which is held back as the next month."""
    table = pd.read_csv(path, parse_dates=["ds"]).set_axis(["series", "month", "value"], axis=1)
    counts = table.month.value_counts()
    return _split(path.stem, table[table.month <= counts.index[2 * counts >= counts.max()].max()])


def published(data):
    """By name, the path and the reading settings of each file and sheet that expected.csv lists."""
    folder = data / "as-published"
    listed = pd.read_csv(folder / "expected.csv", keep_default_na=False, dtype=str).drop_duplicates(["file", "sheet"])
    return {
        f"{file}:{sheet}".rstrip(":"): (folder / file, {"sheet": [sheet]} if sheet else {})
        for file, sheet in zip(listed.file, listed.sheet, strict=True)
    }


def chosen(data, word):
    """Yield the inputs that a word names: a number of made-up series, "panels", "published", or how a name begins."""
    if word.isdigit():
        yield made_up(int(word))
        return
    panels = [path for path in sorted(data.glob("panels/*.csv")) if word == "panels" or path.stem.startswith(word)]
    files = {name: one for name, one in published(data).items() if word == "published" or name.startswith(word)}
    if not (panels or files):
        raise SystemExit(f"No panel or published file in {data} begins with {word!r}.")
    yield from map(panel, panels)
    for name, (path, reading) in {} if panels else files.items():
        yield _described(name, footfall.read(path, **reading), path, None, reading)


def _split(name, table):
    last = table.month == table.month.max()
    paths = [Path(f"{name.replace(',', '')}{ending}.csv").absolute() for ending in ("", "-next")]
    for rows, path in zip((table[~last], table[last]), paths, strict=True):
        arrow = pa.table({"series": rows.series, "month": pa.array(rows.month).cast(pa.date32()), "value": rows.value})
        quoting = "needed" if pd.Series(rows.series.unique()).str.contains('[,"]').any() else "none"
        csv.write_csv(arrow, path, csv.WriteOptions(quoting_style=quoting))
    return _described(name, table[~last], *paths, {})


def _described(name, table, file, next_month, reading):
    sizes = table[table.month == table.month.max()].sort_values("value", ascending=False).series.tolist()
    as_of = table.month.max().to_period("M")
    return Input(name, file, next_month, reading, sizes[1:4] or sizes, table.series.nunique(), as_of)
