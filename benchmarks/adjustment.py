"""Seasonal adjustment beside X-13ARIMA-SEATS and robust STL: python benchmarks/adjustment.py DATA [PART ...]

DATA is as for accuracy.py. The parts are real, collapse and sureness. X-13's x13as_ascii must be on the PATH
(conda-forge: x13as). With --training, the panels and seeds are those that the constants were chosen on.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import read
from dateutil.easter import easter
from statsmodels.tsa.seasonal import STL

from footfall.forecasting.adjustment import SPAN, Adjustment
from footfall.history.panel import Panel
from footfall.settings.forecasting import Forecasting

# What a statistical office runs unattended: automatic model, outliers of all three kinds, trading days and Easter.
SPEC = """series {{ start = {start:%Y.%m} period = 12 data = (
{data}
) }}
transform {{ function = {transform} }}
regression {{ aictest = (td easter) }}
outlier {{ types = all }}
automdl {{ }}
x11 {{ save = (d11 d12) }}
"""


def x13(series, transform="auto"):
    """The adjusted series and its trend; NaN where the program gives up."""
    with tempfile.TemporaryDirectory() as folder:
        data = "\n".join(f"{value:.4f}" for value in 1000 * series / series.mean())
        Path(folder, "a.spc").write_text(SPEC.format(start=series.index[0], data=data, transform=transform))
        subprocess.run(["x13as_ascii", "a"], cwd=folder, capture_output=True, check=False)
        saved = [Path(folder, f"a.{table}") for table in ("d11", "d12")]
        tables = [np.loadtxt(path, skiprows=2, usecols=1) if path.exists() else series * np.nan for path in saved]
    return np.array(tables) * series.mean() / 1000


def stl(series):
    """Robust STL of the logs, with its factors scaled to average 1, as the others' do."""
    made = STL(np.log(series), period=12, seasonal=11, robust=True).fit()
    mean = np.exp(made.seasonal).mean()
    return np.array([series / np.exp(made.seasonal), np.exp(made.trend)]) * mean


def adjustment(wide, **settings):
    table = wide.rename_axis(index="month", columns="series").stack().rename("value").reset_index()
    return Adjustment(Panel.of(table, Forecasting.of(**settings)))


def footfall(wide):
    _, adjusted, trend = adjustment(wide).grids(list(wide))
    return np.array([adjusted, trend])


def each(method, wide, **options):
    return np.stack([method(wide[name], **options) for name in wide], 1)


def distance(one, other):
    return 100 * np.abs(one / other - 1)


def calm_panels(paths, each_panel=12):
    """Series with every month from 2010 to 2019, evenly spread over their sizes."""
    for path in paths:
        wide = read(path).pivot(index="month", columns="series", values="value").asfreq("MS")["2010":"2019"]
        sizes = wide.loc[:, (wide > 0).all()].mean().sort_values()
        if len(wide) >= 72 and len(sizes):
            places = np.unique(np.linspace(0, len(sizes) - 1, each_panel).round().astype(int))
            yield path.name.split(".")[0], wide[sizes.index[places]]


def real(paths):
    rows = []
    for name, wide in calm_panels(paths):
        ours, census, loess = footfall(wide)[0], each(x13, wide)[0], each(stl, wide)[0]
        pairs = {"footfall": ours, "robust STL": loess, "unadjusted": wide.to_numpy().T}
        medians = {method: np.median(distance(made, census), 1) for method, made in pairs.items()}
        rows.append(pd.DataFrame(medians).assign(panel=name).dropna())
    table = pd.concat(rows).set_index("panel")
    table = pd.concat([table, table.rename(index=lambda _: "ALL")]).groupby("panel", sort=False)
    print("Per cent from X-13's adjusted series: the median month of the median series")
    print(table.median().assign(series=table.size()).round(2).to_string(), "\n")


def simulated(seed, count, months, collapse=False, shared=0.0):
    """Figures, their true adjusted series and their true trends. None of the three methods has this model: trends
    bend and wander, seasons morph from one shape to another, and noise has heavy tails and a memory.
    """
    rng, time, index = (
        np.random.default_rng(seed),
        np.arange(months),
        pd.date_range(end="2024-12", periods=months, freq="MS"),
    )

    def sized(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high), (count, 1)))

    def draws(kind=rng.standard_normal):
        return np.sqrt(1 - shared) * kind((count, months)) + np.sqrt(shared) * kind((1, months))

    def shape():
        waves = (
            np.cos(np.pi / 6 * k * time + rng.uniform(0, 7, (count, 1))) * rng.normal(size=(count, 1)) / k
            for k in range(1, 7)
        )
        return sum(waves)

    swing = sized(0.005, 0.12) * np.sin(2 * np.pi * time / sized(30, 120) + rng.uniform(0, 7, (count, 1)))
    trend = rng.normal(0.001, 0.004, (count, 1)) * time + swing + (sized(0.001, 0.02) * draws()).cumsum(1)
    noise, memory = sized(0.01, 0.1) * draws(lambda size: rng.standard_t(6, size)), rng.uniform(0, 0.4, count)
    for month in range(1, months):
        noise[:, month] += memory * noise[:, month - 1]
    season = sized(0.08, 0.5) * (shape() + rng.uniform(0, 0.3, (count, 1)) * shape() * time / 120)
    factors = pd.DataFrame(np.exp(np.hstack([season[:, :12], season, season[:, -12:]])).T)
    season -= np.log(factors.rolling(12, center=True).mean().rolling(2).mean().shift(-1).to_numpy().T[:, 12:-12])
    days = pd.date_range("2000", "2024-12-31")
    holy = days.isin(
        [pd.Timestamp(easter(year)) - pd.Timedelta(days=day) for year in range(2000, 2025) for day in range(-1, 7)]
    )
    for marked, size in ((holy / 8, 0.12), (((days.day_of_week >= 5) - 2 / 7), 0.012)):
        monthly = pd.Series(marked, days).resample("MS").sum()
        moved = (monthly - monthly.groupby(monthly.index.month).transform("mean"))[index].to_numpy()
        season += moved * size * rng.exponential(size=(count, 1)) * (rng.random((count, 1)) < 0.5)
    if collapse:  # a fall over two months, a floor with waves, and a recovery
        since = time - index.searchsorted("2020-03")
        left = np.clip(1 - (since - rng.integers(2, 18, (count, 1))) / rng.integers(3, 24, (count, 1)), 0, 1)
        waves = 1 + 0.35 * np.sin(since / rng.uniform(1, 2.5, (count, 1)) + rng.uniform(0, 7, (count, 1)))
        fall = np.log(sized(0.02, 0.5)) * np.clip((since + 1) / 2, 0, 1) * left * waves
        trend, noise = trend + fall, noise * (1 + np.abs(fall))
    parts = trend + noise + season, trend + noise, trend
    return [pd.DataFrame(1e5 * np.exp(part).T, index, [f"s{row}" for row in range(count)]) for part in parts]


def collapse(seed):
    wide, *truth = simulated(seed, 60, 144, collapse=True)
    made = {"footfall": footfall(wide), "X-13": each(x13, wide, transform="log"), "robust STL": each(stl, wide)}
    solved = ~np.isnan(made["X-13"]).any((0, 2))
    years = {
        "all": wide.index.year > 0,
        "2013-19": wide.index.year < 2020,
        "2020-22": wide.index.year.isin([2020, 2021, 2022]),
        "2023-24": wide.index.year > 2022,
    }
    rows = {
        (part, method): {
            span: distance(made[method][place], truth[place].to_numpy().T)[solved][:, months].mean()
            for span, months in years.items()
        }
        for place, part in enumerate(("adjusted", "trend"))
        for method in made
    }
    print(f"Mean per cent from the truth, on the {solved.sum()} of {len(solved)} series that X-13 could adjust")
    print(pd.DataFrame(rows).T.round(2).to_string(), "\n")


def in_hindsight(paths):
    """Directions as told at the time, every third month of 2015 to 2017, beside the trend as it looked in 2019."""
    tables = []
    for _, wide in calm_panels(paths):
        trend = adjustment(wide).grids(list(wide)).trend
        truth = 100 * (trend / trend.shift(SPAN, axis=1) - 1)
        for month in wide["2015":"2017"].index[::3]:
            tables.append(adjustment(wide[:month]).directions(list(wide)).assign(truth=truth[month]))
    return pd.concat(tables, ignore_index=True).dropna()


def sureness(seed, paths):
    def told(wide, trend, names, **settings):
        truth = 100 * (trend.iloc[-1] / trend.iloc[-1 - SPAN] - 1)
        return adjustment(wide, **settings).directions(names).assign(truth=truth)

    kinds = {"real, against hindsight": in_hindsight(paths)}
    for kind, months, fell in (("3 years", 36, False), ("10 years", 120, False), ("after a collapse", 120, True)):
        wide, _, trend = simulated(seed + months, 2000, months, fell)
        kinds[kind] = told(wide, trend, list(wide))
    families = [simulated(seed + 1000 + family, 5, 120, shared=family % 4 / 4) for family in range(400)]
    wide, trend = (
        pd.concat([made[part].add_prefix(f"f{n}_") for n, made in enumerate(families)], axis=1) for part in (0, 2)
    )
    groups = {f"f{family}": [f"f{family}_s{row}" for row in range(5)] for family in range(len(families))}
    totals = pd.DataFrame({name: trend[parts].sum(axis=1) for name, parts in groups.items()})
    kinds["totals of 5"] = told(wide, totals, list(groups), groups=groups)
    rows = {}
    for kind, table in kinds.items():
        sure, right = np.maximum(table.chance, 1 - table.chance), (table.chance > 0.5) == (table.truth > 0)
        bands = pd.DataFrame({"said": sure, "right": right}).groupby(pd.cut(sure, [0.5, 0.8, 0.9, 0.95, 1])).mean()
        rows[kind] = {str(band): f"{row.said:.0%} {row.right:.0%}" for band, row in bands.iterrows()}
        rows[kind]["in the 80% range"] = f"{table.truth.between(table.lo80, table.hi80).mean():.0%}"
        rows[kind]["called"] = f"{table.direction.isin(['up', 'down']).mean():.0%}"
    print("How sure the direction was said to be, and how often it was right")
    print(pd.DataFrame(rows).T.to_string(), "\n")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["real", "collapse", "sureness"])
    parser.add_argument("--training", action="store_true")
    given = parser.parse_args()
    patterns, seed = (["corpus/train/*"], 1) if given.training else (["panels/*.csv", "corpus/test/*"], 50_000)
    paths = [path for pattern in patterns for path in sorted(given.data.glob(pattern))]
    parts = {
        "real": lambda: real(paths),
        "collapse": lambda: collapse(seed),
        "sureness": lambda: sureness(seed, paths),
    }
    for part in given.parts:
        parts[part]()


if __name__ == "__main__":
    main()
