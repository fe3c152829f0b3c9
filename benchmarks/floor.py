"""Time a whole run on one series against the floor: a process that imports the same libraries and runs an empty flow.

python benchmarks/floor.py [--repeats 5]

Run and floor take turns, each in a new process, and medians are shown. CPU time includes a temporary server's.
"""

import argparse
import os
import resource
import socket
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from footfall.flows import launch as server
from footfall.settings import Settings

FOOTFALL = [sys.executable, "-m", "footfall.cli"]
FIGURES = files("footfall.demo") / "q_city.csv"
QUIET = {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
EPHEMERAL = {"PREFECT_SERVER_EPHEMERAL_ENABLED": "true", "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300"}

EMPTY = """
import great_expectations, numba, pandas, pytorch_lightning, torch
from prefect import flow
flow(lambda: None, name="empty")()
"""
# The command also spares itself the garbage collector while it loads, which any program could.
TUNED = f"import gc\ngc.set_threshold(100_000)\n{EMPTY}\ngc.freeze()"
ON_OURS = f"import footfall.flows.launch\nwith footfall.flows.launch.temporary():\n    exec({TUNED!r})"


def timed(command: list[str], folder: Path, variables: dict[str, str]) -> tuple[float, float]:
    """Seconds of wall and CPU time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stderr)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def one_round(folder: Path, alone: dict[str, str], served: dict[str, str]) -> dict[str, tuple[float, float]]:
    first, second = (["--store", mkdtemp(dir=folder)] for _ in range(2))
    run, python = [*FOOTFALL, "run", str(FIGURES)], [sys.executable, "-c"]
    cases = {
        "With a server: run": ([*run, *first], served),
        "With a server: floor": ([*python, EMPTY], served),
        "With a server: floor, collector tuned": ([*python, TUNED], served),
        "Without: run": ([*run, *second], alone),
        "Without: floor on Prefect's temporary server": ([*python, EMPTY], alone | EPHEMERAL),
        "Without: floor on ours, collector tuned": ([*python, ON_OURS], alone),
        "Nothing new, with a server": ([*FOOTFALL, "run", *first], served),
        "Nothing new, without": ([*FOOTFALL, "run", *first], alone),
        "--help": ([*FOOTFALL, "--help"], alone),
        "runs": ([*FOOTFALL, "runs", *first], alone),
    }
    return {name: timed(command, folder, variables) for name, (command, variables) in cases.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    for name in [name for name in os.environ if name.startswith(("PREFECT_", "FOOTFALL_"))]:
        del os.environ[name]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    times = defaultdict(list)
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(QUIET)
        alone = os.environ | {"PREFECT_HOME": str(folder / "own")}
        with server.lasting(Settings(port=port, prefect_home=str(folder / "served"))):
            # Not counted: it fills the caches, and builds the database of Prefect's temporary server.
            one_round(folder, alone, dict(os.environ))
            for _ in range(repeats):
                for case, seconds in one_round(folder, alone, dict(os.environ)).items():
                    times[case].append(seconds)

    medians = {case: [statistics.median(kind) for kind in zip(*both, strict=True)] for case, both in times.items()}
    print("| Case | Wall, s | CPU, s | Run over floor: wall, CPU |\n|---|---|---|---|")
    for case, (wall, cpu) in medians.items():
        run = medians.get(f"{case.partition(':')[0]}: run")
        ratio = f"{run[0] / wall:.2f}, {run[1] / cpu:.2f}" if "floor" in case and run else ""
        print(f"| {case} | {wall:.2f} | {cpu:.2f} | {ratio} |")


if __name__ == "__main__":
    main()
