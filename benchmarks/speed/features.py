"""Every feature through Python, the command line and a served flow. Each yields names and costs: None for a failure."""

import os
import pickle
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import tomlkit
from calls import CALLS
from inputs import made_up
from measuring import FOOTFALL, Cost, FailedError, execute, run_flow, watched

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
MOST_COMPARED = 1000  # series, which is the limit of `compare`
BACKFILLED = 3  # months
STEPS = {
    "reading": ("Read the files",),
    "checking": ("Check",),
    "retraining and forecasting": ("Retrain", "Forecast as of"),
    "the impact": ("Estimate the impact",),
    "the report": ("Write the report",),
}
# "plan" is a run with targets, scenarios, an override, a spend and audiences. "vintage" is `footfall report`.
FEATURES = [
    *("first-forecast", *CALLS, "inspect", "run", "nothing-new", "next-month", "status", "runs", "vintage"),
    *("audience", "plan", "backfill", "withdraw", "rollback"),
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def python(given, wanted):
    if "first-forecast" in wanted:  # with Python's start and the imports
        line = f"import footfall; footfall.forecast(footfall.read({str(given.file)!r}, **{given.reading}))"
        yield _timed(given, "first-forecast", partial(execute, sys.executable, "-c", line))
    if not (names := [name for name in CALLS if name in wanted]):
        return
    Path("inputs.pickle").write_bytes(pickle.dumps((made_up(2), given)))
    with running(sys.executable, Path(__file__).with_name("calls.py"), "inputs.pickle", *names, **PIPES) as process:

        def call():
            print(file=process.stdin, flush=True)
            if (answer := process.stdout.readline().strip()) != "done":
                raise FailedError(answer)

        while name := process.stdout.readline().strip():
            yield _timed(given, name, call)
            print(file=process.stdin, flush=True)


def command(given, wanted):
    _write_settings(given)
    plain, flow = partial(partial, execute, *FOOTFALL), partial(partial, run_flow, *FOOTFALL)
    series = ["--series", given.largest[0]]
    alone = {
        "inspect": plain("inspect", given.file),
        "impact": plain("impact", given.file, "--start", given.event),
        "compare": plain("compare", given.file),
    }
    stored = {
        "run": flow("run", given.file),
        "nothing-new": flow("run", given.file, publishes=False),
        "next-month": flow("run", given.next_month),
        "status": plain("status", statuses=(0, 4)),  # old figures are late
        "runs": plain("runs", "--verify"),
        "vintage": plain("report", "--run", given.month(0)),
        "audience": plain("report", *series),
        "scenarios": plain("scenario", "--config", "plan.toml"),
        "plan": flow("run", "--config", "plan.toml"),
        "backfill": flow("backfill", "--from", given.month(-BACKFILLED), "--to", given.month(-1)),
        "withdraw": flow("withdraw", "--month", given.month(-6), *series),
        "rollback": plain("rollback"),
    }
    yield from (_timed(given, name, action) for name, action in alone.items() if name in wanted)
    yield from (_timed(given, name, stored[name]) for name in _with_first_run(stored, wanted))


def served(given, wanted):
    """From the moment that the runner takes a run up. The steps of the first run are Prefect's own times."""
    asked = {
        "run": ("monthly", {"files": [str(given.file)]}),
        "nothing-new": ("monthly", {"files": [str(given.file)]}),
        "next-month": ("monthly", {"files": [str(given.next_month)]}),
        "plan": ("monthly", {"config": str(Path("plan.toml").absolute())}),
        "backfill": ("backfill", {"from_month": given.month(-BACKFILLED), "to_month": given.month(-1)}),
    }
    if not (names := _with_first_run(asked, wanted)):
        return
    _write_settings(given)
    with _server() as api:
        for name in names:
            run = _taken_up(api, *asked[name])
            yield _timed(given, name, partial(_finish, api, run, publishes=name != "nothing-new"))
            if name == "run":
                yield from _steps(api, run)


INTERFACES = {interface.__name__: interface for interface in (python, command, served)}


def applicable(given, wanted):
    impossible = {
        "compare": given.count > MOST_COMPARED,
        "next-month": not given.next_month,
        "rollback": not {"plan", "withdraw"} & set(wanted),  # there would be no earlier run
    }
    return {name for name in wanted if not impossible.get(name)}


def _timed(given, name, action):
    try:
        with watched(f"{given.name}, {name}") as cost:
            action()
    except FailedError as error:
        print(f"{given.name}, {name} failed: {error}", file=sys.stderr, flush=True)
        return name, None
    return name, cost


def _with_first_run(offered, wanted):
    """Those that are wanted, after the run that they need."""
    return [name for name in offered if name in wanted or name == "run"] if wanted & set(offered) else []


def _write_settings(given):
    Path("footfall.toml").write_text(tomlkit.dumps(given.reading))
    Path("plan.toml").write_text(tomlkit.dumps(given.reading | given.plan() | {"audiences": given.audiences()}))


@contextmanager
def _server():
    """`footfall serve`, with a schedule that hardly ever comes."""
    port, auth = free_port(), ("benchmark", secrets.token_hex())
    environment = os.environ | {"FOOTFALL_PASSWORD": ":".join(auth), "PREFECT_RUNNER_POLL_FREQUENCY": "2"}
    serve = [*FOOTFALL, "serve", "--port", port, "--schedule", "0 0 29 2 *"]
    with running(*serve, env=environment, stderr=subprocess.DEVNULL, **PIPES) as process:
        if not process.stdout.readline().startswith("Serving"):
            raise FailedError("footfall serve did not start.")
        with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", auth=auth, timeout=60, trust_env=False) as api:
            yield api


def _taken_up(api, flow, parameters):
    deployment = api.get(f"/deployments/name/{flow}/footfall-{flow}").json()["id"]
    run = api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": parameters}).json()["id"]
    _state_after(api, run, "SCHEDULED")
    return run


def _finish(api, run, publishes):
    state = _state_after(api, run, "PENDING", "RUNNING")
    if state["name"] not in (["Published"] if publishes else ["Nothing new", "Data late"]):
        raise FailedError(f"{state['name']}: {state['message']}")


def _state_after(api, run, *types):
    while (state := api.get(f"/flow_runs/{run}").json()["state"])["type"] in types:
        time.sleep(0.25)
    return state


def _steps(api, run):
    time.sleep(8)  # the server records tasks every few seconds
    tasks = api.post("/task_runs/filter", json={"flow_runs": {"id": {"any_": [run]}}}).json()
    for name, starts in STEPS.items():
        yield f"… {name}", Cost(sum(task["total_run_time"] for task in tasks if task["name"].startswith(starts)))
