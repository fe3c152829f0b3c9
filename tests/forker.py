"""Runs footfall in processes of their own, paying only once for the imports.

Each line of input is a list of jobs to run at the same time, and each line of output what became of them.
A job has its `folder` and `variables`. It is a command line's `arguments`, or else the monthly flow, which is killed
at its `kill_at`-th operation on the store or after `kill_after` seconds.
"""

# ruff: noqa: E402
import gc
import json
import os
import signal
import sys
import time
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Thread, Timer

gc.set_threshold(100_000)  # as the command line does

import footfall.flows.monthly
import footfall.run.draft
import footfall.tasks.recorded
from footfall import cli, report
from footfall.flows.engine import run_flow
from footfall.settings.sources import gather


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def run(paths, flags, kill_at=None, kill_after=None):
    operations, start = 0, time.monotonic()

    def count(event, arguments):
        nonlocal operations
        if event == "http.client.send" or (event in ("open", "os.rename") and flags["store"] in str(arguments[0])):
            operations += 1
            if operations == kill_at:
                die()

    sys.addaudithook(count)
    if kill_after is not None:
        Timer(kill_after, die).start()
    outcome = run_flow(footfall.flows.monthly.monthly, {"files": paths, "flags": flags}, gather(None, flags))
    return {"status": outcome.status, "operations": operations, "seconds": time.monotonic() - start}


def command(arguments):
    """Its exit status and all that it said. One that waits for Ctrl-C gets it."""

    def interrupt():
        while b"Ctrl-C" not in Path(screen.name).read_bytes():
            time.sleep(0.2)
        Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()

    with NamedTemporaryFile() as screen:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(screen.fileno(), stream.fileno())
        signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored, if the tests run in the background
        Thread(target=interrupt, daemon=True).start()
        sys.argv = ["footfall", *arguments]
        try:
            cli.main()
        except SystemExit as ended:
            sys.stdout.flush()
            return {"status": ended.code, "said": Path(screen.name).read_text()}


def start(folder, variables, **job):
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(variables)
            os.write(writer, json.dumps((command if "arguments" in job else run)(**job)).encode())
        except Exception as error:
            os.write(writer, json.dumps({"status": repr(error)}).encode())
        finally:
            os._exit(0)
    os.close(writer)
    return child, reader


def finish(child, reader):
    with os.fdopen(reader) as pipe:
        said = pipe.read()
    killed = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    return {"status": "killed"} if killed else json.loads(said)


def warm_up():
    """Load what the libraries load on first use. No flow is run, as Prefect's threads would not survive a fork."""
    for name in ("anyio._backends._asyncio", "fastapi", "filelock", "prefect.flow_engine", "prefect.task_engine"):
        import_module(name)
    history = footfall.read(files("footfall.demo") / "q_city.csv")
    footfall.check(history)
    report.files(report.Contents(gather(), history, footfall.outlook(history)))
    gc.freeze()  # or each job's first collection would copy every page


warm_up()
for line in sys.stdin:
    started = [start(**job) for job in json.loads(line)]
    print(json.dumps([finish(*one) for one in started]), flush=True)
