"""Time every feature through Python, the command line and a served flow, with the peak memory of all processes.

python benchmarks/speed [--series 1 100] [--through python command flow]
"""

import argparse
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pandas as pd
from figures import EVENT, MONTHS, figures
from watch import watched

FOOTFALL = [sys.executable, "-m", "footfall.cli"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
COMPARED = 1000  # series, which is the limit of `compare`
BACKFILLED = f"{MONTHS[-4]:%Y-%m}", f"{MONTHS[-2]:%Y-%m}"
STEPS = {
    "read": ["Read the files"],
    "check": ["Check"],
    "forecast": ["Retrain", "Forecast"],
    "impact": ["Estimate the impact"],
    "report": ["Write the report"],
}


def python(count):
    command = [sys.executable, Path(__file__).with_name("calls.py"), "all.csv", str(count <= COMPARED)]
    with subprocess.Popen(command, **PIPES) as process:
        name = process.stdout.readline().strip()
        while name:
            with watched() as measured:
                print(file=process.stdin, flush=True)
                following = process.stdout.readline().strip()
            yield name, measured
            name = following
        print(file=process.stdin, flush=True)
    assert process.returncode == 0


def command(count):
    commands = {
        "read and check": ["inspect", "all.csv"],
        "impact": ["impact", "all.csv", "--start", EVENT],
        "run": ["run", "all.csv"],
        "run, nothing new": ["run", "all.csv"],
        "run, next month": ["run", "next.csv"],
        "backfill": ["backfill", "--from", BACKFILLED[0], "--to", BACKFILLED[1]],
        "runs": ["runs"],
        "compare": ["compare", "all.csv"],
    }
    for name, arguments in commands.items():
        if applies(name, count):
            with watched() as measured:
                done = subprocess.run([*FOOTFALL, *arguments], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            yield name, measured


def flow(count):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = [*FOOTFALL, "serve", "--store", "served", "--port", str(port), "--schedule", "0 0 29 2 *"]
    auth = "benchmark", secrets.token_hex()
    api = httpx.Client(base_url=f"http://127.0.0.1:{port}/api", auth=auth, timeout=60, trust_env=False)
    environment = os.environ | {"FOOTFALL_PASSWORD": ":".join(auth)}
    asked = {
        "run": ("monthly", {"files": [str(Path("all.csv").absolute())]}),
        "backfill": ("backfill", {"from_month": BACKFILLED[0], "to_month": BACKFILLED[1]}),
    }
    with subprocess.Popen(serve, env=environment, stderr=subprocess.DEVNULL, **PIPES) as process:
        try:
            assert process.stdout.readline().startswith("Serving")
            for name in filter(lambda name: applies(name, count), asked):
                run, measured = served(api, *asked[name])
                yield name, measured
                if name == "run":
                    yield from steps(api, run)
        finally:
            process.terminate()


def served(api, name, parameters):
    """From the moment that the runner takes the run up."""
    deployment = api.get(f"/deployments/name/{name}/footfall-{name}").json()["id"]
    run = api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": parameters}).json()["id"]

    def after(*states):
        while (state := api.get(f"/flow_runs/{run}").json()["state"])["type"] in states:
            time.sleep(0.25)
        return state

    after("SCHEDULED")
    with watched() as measured:
        state = after("PENDING", "RUNNING")
    assert state["name"] == "Published", state["message"]
    return run, measured


def steps(api, run):
    time.sleep(8)  # the server records tasks every few seconds
    tasks = api.post("/task_runs/filter", json={"flow_runs": {"id": {"any_": [run]}}}).json()
    for name, starts in STEPS.items():
        yield name, {"seconds": sum(task["total_run_time"] for task in tasks if task["name"].startswith(tuple(starts)))}


def applies(name, count):
    return count <= {"compare": COMPARED, "backfill": ARGUMENTS.backfill_up_to}.get(name, count)


def write(count):
    """Ten years, and the month after."""
    table = figures(count, ARGUMENTS.seed)
    table[table.month < MONTHS[-1]].to_csv("all.csv", index=False)
    table[table.month == MONTHS[-1]].to_csv("next.csv", index=False)


if __name__ == "__main__":
    interfaces = {function.__name__: function for function in (python, command, flow)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--series", nargs="+", type=int, default=[1, 100, 10_000, 100_000])
    parser.add_argument("--through", nargs="+", default=interfaces, choices=interfaces)
    parser.add_argument("--backfill-up-to", type=int, default=100_000, metavar="SERIES")
    parser.add_argument("--seed", type=int, default=2027)
    ARGUMENTS, rows = parser.parse_args(), []
    for name in [name for name in os.environ if name.startswith(("FOOTFALL_", "PREFECT_"))]:
        del os.environ[name]
    for count in ARGUMENTS.series:
        with TemporaryDirectory() as folder, chdir(folder):
            write(count)
            for through in ARGUMENTS.through:
                for name, measured in interfaces[through](count):
                    memory = f", {measured['peak'] / 1e9:.1f} GB" if "peak" in measured else ""
                    rows.append((through, name, count, f"{measured['seconds']:.2f} s{memory}"))
                    print(*rows[-1], sep=" | ", file=sys.stderr)
    table = pd.DataFrame(rows, columns=["through", "feature", "series", "cost"])
    print(table.pivot_table("cost", ["through", "feature"], "series", "first", "", sort=False).to_string())
