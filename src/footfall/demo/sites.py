"""Made-up figures for six sites that do not exist, to show a report of several series."""

import numpy as np
import pandas as pd

from footfall.history.months import YEAR

MONTHS = pd.date_range("2019-01", "2025-11", freq="MS")
NOISE = 0.035
SITES = {  # visits in an average month, the swing of the seasons, the busiest month, and growth a year
    "Castle": (41_000, 0.45, 8, 0.02),
    "Art gallery": (52_000, 0.12, 10, 0.03),
    "Science museum": (64_000, 0.18, 7, 0.04),
    "Maritime museum": (17_000, 0.35, 8, -0.03),
    "Botanic garden": (29_000, 0.7, 6, 0.05),
    "Lighthouse": (4_000, 0.8, 7, 0.01),
}
SHOCKS = [("Castle", "2025-04", "2025-11", 0.62), ("Art gallery", "2025-11", "2025-11", 1.22)]
SETTINGS = {
    "store": "demo-store",
    "title": "Six attractions (made-up figures)",
    "groups": {"Museums": ["Art gallery", "* museum"], "Outdoors": ["Castle", "Botanic garden", "Lighthouse"]},
    "events": [{"name": "Roof repairs", "start": "2025-04", "series": ["Castle"]}],
    "horizon": 14,
    "targets": [{"year": 2026, "value": 2_800_000}],
}


def deliveries() -> dict[str, bytes]:
    """Two CSV files by name: the history, and then its latest month."""
    random, sites = np.random.default_rng(0), {}
    for name, (size, swing, peak, growth) in SITES.items():
        season = 1 + swing * np.cos(2 * np.pi * (MONTHS.month.to_numpy() - peak) / YEAR)
        trend = (1 + growth) ** (np.arange(len(MONTHS)) / YEAR)
        sites[name] = size * season * trend * random.lognormal(0, NOISE, len(MONTHS))
    table = pd.DataFrame(sites, MONTHS.strftime("%Y-%m").rename("Month"))
    for name, first, last, factor in SHOCKS:
        table.loc[first:last, name] *= factor
    table = table.round().astype(int)
    return {"made-up-history.csv": table[:-1].to_csv().encode(), "made-up-month.csv": table[-1:].to_csv().encode()}
