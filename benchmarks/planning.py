"""Whether targets are reached as often as their chance says, and what ten scenarios add to a run.

    python benchmarks/planning.py chances DATA     # the folder holds panels/*.csv (unique_id, ds, y)
    python benchmarks/planning.py time --series 39

Each forecast of `chances` is made from the months up to its origin alone, with default settings.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from speed.inputs import figures

import footfall

CHANCES = (20, 50, 80)
CALM = range(2012, 2020)
KNOWN = ((0, 6), (3, 9))  # months of the year that have been reported, in even and in odd years
MOST = 60  # series of a panel, evenly spread over their sizes


def trials(path):
    """For each series, year and chance: whether the target that had that chance was reached."""
    wide = pd.read_csv(path, parse_dates=["ds"]).pivot(index="ds", columns="unique_id", values="y").asfreq("MS")
    sizes = wide[: f"{CALM[0]}"].mean().dropna().sort_values()
    wide = wide[sizes.index[np.unique(np.linspace(0, len(sizes) - 1, MOST).round().astype(int))]]
    for year in CALM:
        outcome = wide.loc[f"{year}"].sum(min_count=12).dropna()
        for known in KNOWN[year % 2]:
            past = wide[wide.index < pd.Timestamp(year, known + 1, 1)]
            outlook = footfall.outlook(past.stack().dropna().rename("y").reset_index())
            names = [name for name in outlook.names if outcome.get(name, 0) > 0 and past[name].count() >= 36]
            sums = outlook.paths(names, 12 - known).sum(2) + past[names][f"{year}" :].sum().to_numpy()[:, None]
            for chance in CHANCES:
                for name, target in zip(names, np.quantile(sums, 1 - chance / 100, axis=1), strict=True):
                    said = outlook.chance(name, f"{year}-01", f"{year}-12", at_least=target)
                    if abs(100 * said - chance) <= 2:
                        yield path.stem, year, known, chance, 100.0 * (outcome[name] >= target)


def chances(data):
    rows = [row for path in sorted(data.glob("panels/*.csv")) for row in trials(path)]
    table = pd.DataFrame(rows, columns=["panel", "year", "months known", "chance", "reached"])
    print("Per cent of targets reached, by the chance that they were given")
    for by in ("panel", "months known", "year"):
        print(table.pivot_table("reached", by, "chance").round(1), end="\n\n")
    print(table.groupby("chance").reached.agg(["mean", "count"]).round(1))


def scenarios(names):
    """Ten, of every kind that needs no driver. Half of them move every series."""
    summer, few = {"start": "2025-06", "end": "2025-08"}, {"series": names[:3]}
    changes = [
        *({"start": "2025-02", "end": "2026-01", "factor": factor} for factor in (0.8, 1.1)),
        summer | {"add": 5000},
        summer | {"total": 2000 * len(names)},
        {"start": "2025-03", "replay": "2020"},
        *(summer | few | kind for kind in ({"factor": 0.5}, {"add": -10}, {"value": 900}, {"closed": True})),
        {"start": "2025-09", "replay": "2020-03"} | few,
    ]
    return [{"name": f"Scenario {number}", "changes": [change]} for number, change in enumerate(changes, 1)]


def seconds(history, **settings):
    """Processor time from a checked history to a published run. Reading, the gate and Prefect would only add to it."""
    from footfall.intake.verdict import Verdict
    from footfall.run.pipeline import Pipeline
    from footfall.run.steps import Steps
    from footfall.settings import Settings
    from footfall.store import Receipt, Store, new_id

    with TemporaryDirectory() as folder:
        steps, receipt = (
            Steps(Settings.of(**settings), Store(folder)),
            Receipt(sha256=new_id(), name="-", status="merged"),
        )
        state = steps.load_history().merged(history, receipt, Verdict(), steps.settings)
        started = time.process_time()
        Pipeline(steps).publish(state)
        return time.process_time() - started


def timed(count, repeats):
    history, small = figures(count, 0).astype({"value": float}), figures(5, 0).astype({"value": float})
    seconds(small, scenarios=scenarios(small.series.unique().tolist()), retrain=False)  # imports and compiling
    ten = scenarios(history.series.unique().tolist())
    without, with_ten = np.min([(seconds(history), seconds(history, scenarios=ten)) for _ in range(repeats)], 0)
    print(f"{count:,} series: {without:.1f} s, and {with_ten:.1f} s with ten scenarios ({with_ten / without - 1:+.1%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("chances").add_argument("data", type=Path)
    timing = parts.add_parser("time")
    timing.add_argument("--series", type=int, default=39)
    timing.add_argument("--repeats", type=int, default=1)
    given = parser.parse_args()
    chances(given.data) if given.part == "chances" else timed(given.series, given.repeats)
