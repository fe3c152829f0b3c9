"""What reconciling and drivers do for accuracy, on real data.

python benchmarks/knowledge.py DATA    the folder holds australia_nights.csv and panels/
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import LEVELS, held_out, read, score

import footfall
from footfall.history.panel import Panel
from footfall.settings.forecasting import Declared

# A name spells state, zone and region, a letter each, and then the purpose of travel.
TIERS = {
    "nation": lambda name: "*",
    "purpose": lambda name: f"???{name[3:]}",
    "state": lambda name: f"{name[0]}*",
    "state by purpose": lambda name: f"{name[0]}??{name[3:]}",
    "zone": lambda name: f"{name[:2]}*",
    "region": lambda name: f"{name[:3]}*",
}


def scored(tables, cases, names):
    remaining = iter(tables)
    chosen = [[part[part.series.isin(names)] for part in case] for case in cases]
    return score(lambda *_: next(remaining), chosen)


def reconciling(history, years, tiers):
    """Each tier forecast in the hierarchy, and directly: a total from its own past alone, the parts with no totals."""
    groups = {name: patterns for tier in tiers.values() for name, patterns in tier.items()}
    panel = Panel.of(history, Declared(groups=groups))
    parts, sums = (
        history.series.unique().tolist(),
        panel.totals.loc[list(groups)].rename_axis(index="series", columns="month"),
    )
    cases = [held_out(pd.concat([history, sums.stack().rename("value").reset_index()]), year)[0] for year in years]
    added, direct = [], []
    for past, _ in cases:
        known = history[history.month <= past.month.max()]
        added.append(footfall.forecast(known, levels=LEVELS, groups=groups))
        apart = [known, *(past[past.series.isin(list(tier))] for tier in tiers.values())]
        direct.append(pd.concat(footfall.forecast(rows, levels=LEVELS) for rows in apart))
    return {
        (tier, way): scored(tables, cases, list(names))
        for tier, names in (tiers | {"parts": parts}).items()
        for way, tables in (("added up", added), ("direct", direct))
    }


def totals(data):
    nights, whole = read(data / "australia_nights.csv"), {"total": {"all": ["*"]}}
    tiers = {
        tier: {f"all {pattern(name)}": [pattern(name)] for name in nights.series.unique()}
        for tier, pattern in TIERS.items()
    }
    studies = {
        "Japan": (read(data / "panels" / "japan_arrivals.csv"), [*range(2010, 2020), 2023, 2024, 2025], whole),
        "UK museums": (read(data / "panels" / "uk_museums.csv"), [*range(2010, 2020), 2022, 2023, 2024], whole),
        "Australia": (nights, range(2012, 2017), tiers),
    }
    tables = {name: pd.DataFrame(reconciling(*study)).T for name, study in studies.items()}
    return pd.concat(tables)[["MASE", "SQL", "cover80", "cover95"]]


def drivers(data, years=range(2009, 2020)):
    """Each market's driver is drawn from all the other markets, and taken as known, as a flight schedule would be."""
    wide = read(data / "panels" / "japan_arrivals.csv").pivot(index="month", columns="series", values="value")
    wide = wide.loc[: str(years[-1])].dropna(axis=1)
    logs, noise = np.log(wide), 0 * wide + np.random.default_rng(0).normal(0, 0.1, wide.shape)
    cases = [held_out(wide.stack().rename("value").reset_index(), year)[0] for year in years]
    tables = {
        "other markets' geometric mean": np.exp(logs.rsub(logs.sum(axis=1), axis=0) / (wide.shape[1] - 1)),
        "other markets' sum": wide.rsub(wide.sum(axis=1), axis=0),
        "random": np.exp(noise),
        "random walk": np.exp(noise.cumsum()),
    }
    choices = {"none": None} | {name: table.stack().rename("driver").reset_index() for name, table in tables.items()}
    rows = {
        name: score(lambda past, horizon, known=known: footfall.forecast(past, horizon, LEVELS, known), cases)
        for name, known in choices.items()
    }
    return pd.DataFrame(rows).T[["MASE", "SQL", "cover80", "cover95"]]


if __name__ == "__main__":
    for study in (totals, drivers):
        print(study(Path(sys.argv[1])).round(3).to_string(), end="\n\n")
