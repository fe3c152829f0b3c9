"""A Dask scheduler and its workers on this machine, started as docs/cluster.md says."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice

import psutil
from features import free_port, running

DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Loaded before the clock starts, as on a cluster that has worked before. They would swell the workers' share.
PRELOADED = ["footfall.tasks.cluster", "footfall.lightning_module.model"]


@contextmanager
def local_cluster(count):
    """Yield the scheduler's address and the workers' processes. Each has one thread, and is held to one core."""
    from distributed import Client

    address, quiet = f"tcp://127.0.0.1:{(port := free_port())}", {"stderr": subprocess.DEVNULL}
    worker = [*DASK, "worker", address, *LOCAL, "--nthreads", 1, "--no-nanny", "--memory-limit", 0]
    with ExitStack() as stack:
        stack.enter_context(running(*DASK, "scheduler", *LOCAL, "--port", port, **quiet))
        workers = []
        for core in islice(cycle(psutil.Process().cpu_affinity()), count):
            process = stack.enter_context(running(*worker, *(f"--preload={name}" for name in PRELOADED), **quiet))
            workers.append(psutil.Process(process.pid))
            workers[-1].cpu_affinity([core])
        with Client(address, timeout=120) as client:
            client.wait_for_workers(count, timeout=300)
        yield address, workers
