"""The time and memory of whatever this process has started, and a table of them."""

import json
import resource
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import median
from threading import Event, Thread

import pandas as pd
import psutil

FOOTFALL = [sys.executable, "-m", "footfall.cli"]
SAMPLE_SECONDS = 0.1


class FailedError(Exception):
    """What was being timed did not do its job."""


@dataclass
class Cost:
    seconds: float = 0
    processor: float = 0  # seconds
    peak: float = 0  # GB resident in all processes together, so that what several share counts once for each

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.processor:.2f} s of processor time, {self.peak:.2f} GB"

    @classmethod
    def median_of(cls, costs):
        return cls(*(median(vars(one)[name] for one in costs) for name in vars(cls())))

    def cells(self):
        return {"Wall, s": f"{self.seconds:.1f}", "Processor, s": f"{self.processor:.1f}", "GB": f"{self.peak:.2f}"}


def processor_seconds(processes):
    """With those of their children that have ended."""
    return _sum_over(processes, lambda process: sum(process.cpu_times()[:4]))


def _sum_over(processes, measure):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += measure(process)
    return total


def _descendants():
    return psutil.Process().children(recursive=True)


def _spent():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + processor_seconds(_descendants())


@contextmanager
def watched(label):
    """Yield a Cost, which is filled in and printed when the block ends."""
    cost, over = Cost(), Event()

    def sample():
        while True:
            cost.peak = max(cost.peak, _sum_over(_descendants(), lambda process: process.memory_info().rss) / 1e9)
            if over.wait(SAMPLE_SECONDS):
                return

    Thread(target=sample, daemon=True).start()
    spent, began = _spent(), time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds, cost.processor = time.perf_counter() - began, _spent() - spent
        over.set()
    print(f"{label}: {cost}", file=sys.stderr, flush=True)


def execute(*command, statuses=(0,)):
    """A command's standard output."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode not in statuses:
        raise FailedError(f"{' '.join(done.args)} ended with status {done.returncode}.\n{done.stderr[-2000:]}")
    return done.stdout


def run_flow(*command, publishes=True):
    """Execute a command that runs a flow, and make sure that it published, or that it did not."""
    outcome = json.loads(execute(*command, "--json"))
    if bool(outcome["published"] or outcome["reconstructed"]) != publishes:
        raise FailedError(f"{' '.join(map(str, command))} ended as {outcome['status']!r}.")


def print_markdown(rows):
    table = pd.DataFrame(rows).fillna("")
    header, *body = ("| " + " | ".join(map(str, row)) + " |" for row in [table.columns, *table.to_numpy()])
    print("", header, "|---" * table.shape[1] + "|", *body, sep="\n", flush=True)
