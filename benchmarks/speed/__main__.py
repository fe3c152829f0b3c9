"""The figures of docs/speed.md. Each part prints what it measures as it goes, and ends in a Markdown table.

    python benchmarks/speed DATA targets
    python benchmarks/speed DATA large --against old/.venv/bin/footfall
    python benchmarks/speed DATA backfill --against old/.venv/bin/footfall
    python benchmarks/speed DATA features --inputs panels published 10000 --through python --features read check
    python benchmarks/speed DATA cluster --input 10000

DATA holds panels/*.csv (unique_id, ds, y), and as-published/ with expected.csv. An input is a number of made-up series,
or how the name of a panel or a published file begins.
"""

import argparse
import os
import shutil
import sys
from collections import defaultdict
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from cluster import local_cluster
from features import FEATURES, INTERFACES, applicable
from inputs import chosen, made_up
from measuring import FOOTFALL, Cost, FailedError, execute, print_markdown, processor_seconds, run_flow, watched

import footfall

FLOOR = "import pytorch_lightning, great_expectations, prefect"
COMPARED_FILES = ["forecast.csv", "impact.csv", "trend.csv"]
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "GX_ANALYTICS_ENABLED": "false", "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}


def targets(data, input, repeats):
    """A first run, its next month and a look that finds nothing new, taking turns with the libraries' imports."""
    given, costs = next(chosen(data, input)), defaultdict(list)
    run = [*FOOTFALL, "run", "--inbox", "inbox", "--set", "settle_seconds=0"]
    cases = {
        "The floor": lambda: execute(sys.executable, "-c", FLOOR),
        "A first run": lambda: run_flow(*run, given.file),
        "Its next month": lambda: run_flow(*run, given.next_month),
        "Nothing new: the same file": lambda: run_flow(*run, given.file, publishes=False),
        "Nothing new: an unchanged inbox": lambda: run_flow(*run, publishes=False),
    }
    _warm_up(FOOTFALL)
    for _ in range(repeats):
        with _empty_folder():
            Path("inbox").mkdir()
            for file in (given.file, given.next_month):
                shutil.copy(file, "inbox")
            for name, case in cases.items():
                with watched(name) as cost:
                    case()
                costs[name].append(cost)
    medians = {name: Cost.median_of(each) for name, each in costs.items()}
    floor = medians["The floor"].seconds
    print_markdown(
        {"": name, **cost.cells(), "Times the floor": f"{cost.seconds / floor:.2f}"} for name, cost in medians.items()
    )


def large(data, input, against):
    """From a file to a published report, beside another release."""
    _side_by_side(["run", next(chosen(data, input)).file], against)


def backfill(data, input, first, last, against, checked):
    """A backfill beside another release's. Some of its months are then held against live runs on their figures."""
    file = next(chosen(data, input)).file
    _side_by_side(["backfill", file, "--from", first, "--to", last], against)
    history, months = footfall.read(file), pd.period_range(first, last, freq="M")
    for month in months[:: -max(len(months) // checked, 1)][:checked] if checked else ():
        history[history.month <= month.start_time].to_csv("then.csv", index=False)
        run_flow(*FOOTFALL, "run", "then.csv", "--store", month)
        pd.testing.assert_frame_equal(footfall.load(str(month)), footfall.load("ours", str(month)), check_exact=True)
        print(f"{month} is identical to a live run.", flush=True)


def features(data, inputs, through, features):
    """Every feature, or some. A cell has seconds, and in brackets the peak memory in GB."""
    tables, failed = {name: defaultdict(dict) for name in through}, False
    if through != ["python"]:
        _warm_up(FOOTFALL)
    for given in (one for word in inputs for one in chosen(data, word)):
        for name, table in tables.items():
            print(f"Through {name}:", file=sys.stderr)
            with _empty_folder():
                for feature, cost in INTERFACES[name](given, applicable(given, features)):
                    table[feature][given.name], failed = _cell(cost), failed or not cost
    for name, table in tables.items():
        cells = pd.DataFrame(table)  # inputs x features
        print_markdown((cells if len(cells) > cells.shape[1] else cells.T).rename_axis(name).reset_index())
    if failed:
        raise FailedError("Some features failed.")


def cluster(data, input, workers, months):
    """A run, or a backfill of its last months, on so many Dask workers. All must publish the same figures."""
    given, rows, published = next(chosen(data, input)), [], set()
    _warm_up(FOOTFALL)
    for count in workers:
        with _empty_folder(), local_cluster(count) if count else nullcontext(("", [])) as (address, processes):
            job = ["backfill", given.file, "--from", given.month(-months)] if months else ["run", given.file]
            before = processor_seconds(processes)
            with watched(f"{count} workers") as cost:
                run_flow(*FOOTFALL, *job, "--cluster", address)
            share = (processor_seconds(processes) - before) / cost.processor
            rows.append({"Workers": count, **cost.cells(), "Workers' share of processor time": f"{100 * share:.0f} %"})
            published.add(tuple(Path("footfall-store/latest", name).read_bytes() for name in COMPARED_FILES))
    print_markdown(rows)
    if len(published) > 1:
        raise FailedError("The published figures depend on the number of workers.")


def _side_by_side(arguments, against):
    """This release publishes in the store "ours"."""
    costs = {}
    for store, command in ({"ours": FOOTFALL} | ({"theirs": [against]} if against else {})).items():
        _warm_up(command)
        release = execute(*command, "--version").strip()
        with watched(release) as costs[store, release]:
            run_flow(*command, *arguments, "--store", store)
    *_, base = costs.values()
    print_markdown(
        {"": release, **cost.cells()} | ({"Ratio": f"{cost.seconds / base.seconds:.2f}"} if against else {})
        for (_, release), cost in costs.items()
    )


def _cell(cost):
    if cost is None:
        return "failed"
    seconds = f"{cost.seconds:.{2 if cost.seconds < 1 else 1 if cost.seconds < 100 else 0}f}"
    return f"{seconds} ({cost.peak:.1f})" if cost.peak else seconds


def _warm_up(command):
    """A run that is not counted, which compiles whatever is not compiled yet."""
    with _empty_folder():
        run_flow(*command, "run", made_up(2).file)


@contextmanager
def _empty_folder():
    with TemporaryDirectory(prefix="speed-") as folder, chdir(folder):
        yield


def _parser():
    def absolute(path):
        return Path(path).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=absolute)
    subparsers, parts = parser.add_subparsers(required=True), {}
    for part in (targets, large, backfill, features, cluster):
        parts[part] = subparsers.add_parser(part.__name__, help=part.__doc__, description=part.__doc__)
        parts[part].set_defaults(part=part)
    for part, usual in ((targets, "japan"), (large, "100000"), (backfill, "japan"), (cluster, "10000")):
        parts[part].add_argument("--input", default=usual, help=f"by default {usual}")
    for part in (large, backfill):
        parts[part].add_argument("--against", type=absolute, help="the `footfall` command of another release")
    parts[targets].add_argument("--repeats", type=int, default=3)
    parts[backfill].add_argument("--from", dest="first", default="2019-01")
    parts[backfill].add_argument("--to", dest="last", default="2023-12")
    parts[backfill].add_argument("--checked", type=int, default=2, help="months to hold against live runs")
    parts[features].add_argument("--inputs", nargs="+", default=["japan"], help='also "panels" and "published"')
    parts[features].add_argument("--through", nargs="+", default=list(INTERFACES), choices=INTERFACES)
    parts[features].add_argument("--features", nargs="+", default=FEATURES, choices=FEATURES)
    parts[cluster].add_argument("--workers", nargs="+", type=int, default=[1, 2], help="0 is no cluster")
    parts[cluster].add_argument("--months", type=int, default=0, help="of a backfill; without it, one run")
    return parser


if __name__ == "__main__":
    options = vars(_parser().parse_args())
    for variable in [name for name in os.environ if name.startswith(("FOOTFALL_", "PREFECT_"))]:
        del os.environ[variable]
    os.environ.update(NO_TELEMETRY)
    try:
        with _empty_folder():
            options.pop("part")(**options)
    except FailedError as error:
        sys.exit(str(error))
