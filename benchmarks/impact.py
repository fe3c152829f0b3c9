"""Measure impact estimates on real data: python benchmarks/impact.py DATA [PART ...]

DATA holds panels/*.csv and australia_nights.csv, each with the columns unique_id, ds and y.
"""

import argparse
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

import footfall
from footfall.events.detection import disruptions
from footfall.history import tidy
from footfall.history.months import month_range, shifted
from footfall.history.table import grid

Panels = dict[str, pd.DataFrame]
YEARS = ("2017-01", "2019-01")  # kept for scoring: choices are made on the earlier years and on Australia
EARLIER = ("2013-01", "2014-07", "2016-01")


def load(path: Path) -> pd.DataFrame:
    history = tidy(pd.read_csv(path))
    return history[history.series != "TOTAL"]


def unbroken(panel: pd.DataFrame, start: str, months: int) -> pd.DataFrame:
    """Up to the end of the window: each series since its last gap, if that gives it 36 months before the start."""
    figures = grid(panel).loc[:, : shifted(pd.Timestamp(start), months - 1)]
    run = figures.notna().iloc[:, ::-1].cummin(axis=1).iloc[:, ::-1]
    kept = figures.where(run)[(run.sum(axis=1) >= 36 + months) & (figures.loc[:, start:].sum(axis=1) > 0)]
    return kept.stack().dropna().rename_axis(["series", "month"]).reset_index(name="value")


def estimate(history: pd.DataFrame, start: str, months: int, **options: object) -> pd.DataFrame:
    return footfall.impact(history, start, shifted(pd.Timestamp(start), months - 1), **options).summary


def scores(summaries: list[pd.DataFrame]) -> dict[str, float]:
    """Where nothing happened, any loss or gain is a false alarm. Sizes are per cent of the actual total."""
    rows = pd.concat(summaries, ignore_index=True)
    expected, low, high = (rows[column] / rows.actual for column in ("expected", "lo95", "hi95"))
    outside = (low - 1).clip(lower=0) + (1 - high).clip(lower=0)
    return {
        "cases": len(rows),
        "false alarms %": 100 * (outside > 0).mean(),
        "false gains %": 100 * (high < 1).mean(),
        "outside 80 %": 100 * (~rows.actual.between(rows.lo80, rows.hi80)).mean(),
        "median error %": 100 * (expected - 1).abs().median(),
        "median bias %": 100 * (expected - 1).median(),
        "median width %": 100 * (high - low).median(),
        "interval score": (high - low + 40 * outside).mean(),
    }


def coverage(panels: Panels, australia: pd.DataFrame) -> pd.DataFrame:
    """Pretended events in years with none, by length of window."""
    trials = {
        "2017, 2019": [(panel, start) for panel in panels.values() for start in YEARS],
        "2013 to 2016": [(panel, start) for panel in panels.values() for start in EARLIER],
        "Australia": [(australia, start) for start in ("2009-01", "2014-01")],
    }
    rows = {}
    for label, cases in trials.items():
        last = pd.Timestamp("2019-12" if label == "2017, 2019" else "2016-12")
        for months in (3, 12, 36):
            fitting = [(panel, start) for panel, start in cases if shifted(pd.Timestamp(start), months - 1) <= last]
            made = [estimate(unbroken(panel, start, months), start, months) for panel, start in fitting]
            rows[label, f"{months} months"] = scores(made)
    return pd.DataFrame(rows).T


def alone(panels: Panels, _: pd.DataFrame) -> pd.DataFrame:
    """Every third series by itself, with four years of history."""
    rows = {}
    for label, starts in {"2017, 2019": YEARS, "2016": EARLIER[-1:]}.items():
        made = [
            estimate(history[history.series == name].tail(60), start, 12)
            for history, start in _years(panels, starts)
            for name in history.series.unique()[::3]
        ]
        rows[label] = scores(made)
    return pd.DataFrame(rows).T


def injected(panels: Panels, _: pd.DataFrame) -> pd.DataFrame:
    """Known effects, put into the quiet years."""
    rows = {}
    for effect in (-10, -50, 20):
        made = pd.concat(
            estimate(_inject(history, start, effect), start, 12) for history, start in _years(panels, YEARS)
        )
        rows[f"{effect:+} %"] = {
            "median bias, points": made.percent.median() - effect,
            "median error, points": (made.percent - effect).abs().median(),
            "found %": 100 * (made.verdict == ("loss" if effect < 0 else "gain")).mean(),
        }
    return pd.DataFrame(rows).T


def controls(panels: Panels, _: pd.DataFrame) -> pd.DataFrame:
    """A fall of 10 % put into every other series, measured without and with the rest as controls."""
    rows = {}
    for label, starts in {"2017, 2019": YEARS, "2013 to 2016": EARLIER, "2009, 2011": ("2009-01", "2011-01")}.items():
        for use in (False, True):
            made = []
            for history, start in _years(panels, starts):
                names = history.series.unique()
                hit, rest = list(names[::2]), list(names[1::2])
                changed = _inject(history, start, -10, hit)
                made.append(estimate(changed, start, 12, series=hit, controls=rest if use else ()))
            found = 100 * (pd.concat(made).verdict == "loss").mean()
            untouched = [summary.assign(actual=summary.actual / 0.9) for summary in made]
            rows[label, "with" if use else "without"] = scores(untouched) | {"found %": found}
    return pd.DataFrame(rows).T


def detection(panels: Panels, australia: pd.DataFrame) -> pd.DataFrame:
    """Dating of the 2020 collapse, against its first month 30 % below the year before; and flags from 2015 to 2019."""
    rows = {}
    for name, panel in {**panels, "australia": australia}.items():
        figures = grid(panel)
        found, before = disruptions(figures), figures.shift(12, axis=1)
        fell = ((figures <= 0.7 * before) & (before > 0)).reindex(
            columns=month_range(pd.Timestamp("2020-01"), 12), fill_value=False
        )
        truth = fell.idxmax(axis=1)[fell.any(axis=1)]
        dated = found.series[(found.start - truth.reindex(found.series).to_numpy()).abs() <= pd.Timedelta(days=31)]
        years = {
            (series, month.year)
            for series, month in zip(panel.series, panel.month, strict=True)
            if 2015 <= month.year <= 2019
        }
        flagged = {(row.series, year) for row in found.itertuples() for year in range(row.start.year, row.end.year + 1)}
        rows[name] = {
            "series": len(figures),
            "fell in 2020": len(truth),
            "dated": dated.nunique(),
            "series-years": len(years),
            "flagged": len(years & flagged),
        }
    table = pd.DataFrame(rows).T
    table.loc["the panels"] = table.loc[list(panels)].sum()
    return table.assign(
        **{
            "dated %": 100 * table.dated / table["fell in 2020"],
            "flagged %": 100 * table.flagged / table["series-years"],
        }
    )


def q_city(*_: object) -> str:
    """The demo's 2020."""
    result = footfall.impact(footfall.read(str(files("footfall") / "demo" / "q_city.csv")), "2020-01")
    tables = result.summary.T, result.recovery, result.sensitivity, result.placebo
    return "\n\n".join(table.to_string(float_format="{:.1f}".format) for table in tables)


def _years(panels: Panels, starts: tuple[str, ...]) -> Iterator[tuple[pd.DataFrame, str]]:
    return ((unbroken(panel, start, 12), start) for panel in panels.values() for start in starts)


def _inject(history: pd.DataFrame, start: str, effect: float, names: list[str] | None = None) -> pd.DataFrame:
    hit = (history.month >= start) & (history.series.isin(names) if names else True)
    return history.assign(value=history.value * np.where(hit, 1 + effect / 100, 1))


PARTS: dict[str, Callable[..., object]] = {
    part.__name__: part for part in (coverage, alone, injected, controls, detection, q_city)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    arguments = parser.parse_args()
    everything = {path.stem: load(path) for path in sorted((arguments.data / "panels").glob("*.csv"))}
    for name in arguments.parts:
        result = PARTS[name](everything, load(arguments.data / "australia_nights.csv"))
        text = result.round(2).to_string() if isinstance(result, pd.DataFrame) else result
        print(f"{name}: {PARTS[name].__doc__}\n{text}\n", flush=True)
