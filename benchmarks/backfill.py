"""Time a backfill of Japan's arrivals, and hold its months against live runs on the data of those months.

python benchmarks/backfill.py DATA [--from 2019-01] [--to 2023-12] [--every 12]
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import footfall
from footfall.history import cut


def command(folder: Path, *arguments: object) -> None:
    line = [sys.executable, "-m", "footfall.cli", *map(str, arguments)]
    subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds panels/japan_arrivals.csv")
    parser.add_argument("--from", dest="first", default="2019-01")
    parser.add_argument("--to", dest="last", default="2023-12")
    parser.add_argument("--every", type=int, default=12, help="compare every so many months; 1 for all")
    given = parser.parse_args()
    file = given.data.resolve() / "panels" / "japan_arrivals.csv"
    months = list(pd.period_range(given.first, given.last, freq="M").strftime("%Y-%m"))

    with TemporaryDirectory() as name:
        folder, start = Path(name), time.monotonic()
        command(folder, "backfill", file, "--from", given.first, "--to", given.last, "--store", "past")
        wall, used = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{len(months)} months: {wall:.0f} s, of CPU {used.ru_utime + used.ru_stime:.0f} s")

        history, compared = footfall.read(file), months[::-1][:: given.every]
        for month in compared:
            cut(history, month).to_csv(folder / "then.csv", index=False)
            command(folder, "run", "then.csv", "--store", month)
            live, past = footfall.load(folder / month), footfall.load(folder / "past", month)
            pd.testing.assert_frame_equal(live, past, check_exact=True)
        print(f"Identical to a live run in all {len(compared)} months compared.")


if __name__ == "__main__":
    main()
