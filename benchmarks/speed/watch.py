"""Wall time and peak memory of whatever this process has started."""

import time
from contextlib import contextmanager, suppress
from threading import Event, Thread

import psutil


def resident():
    """In bytes. Libraries that several processes share count once for each."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_info().rss
    return total


@contextmanager
def watched():
    measured, over = {"peak": 0}, Event()

    def sample():
        while not over.wait(0.1):
            measured["peak"] = max(measured["peak"], resident())

    Thread(target=sample, daemon=True).start()
    began = time.perf_counter()
    try:
        yield measured
    finally:
        measured.update(seconds=time.perf_counter() - began, peak=max(measured["peak"], resident()))
        over.set()
