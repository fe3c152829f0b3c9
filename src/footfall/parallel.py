"""Work on many series, a batch at a time: on every core of this machine, or on a cluster's workers."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from threading import RLock
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from threadpoolctl import ThreadpoolController

log = logging.getLogger(__name__)

THREADS = 8  # at most; each holds a batch's arrays, about 100 MB
ROWS = 1000  # of a grid of series by months, that stay in the processor's cache
LOG_SECONDS = 10  # between lines of progress

Item = TypeVar("Item")
Arrays = Sequence[Any]  # arrays and numbers, which can be stored without pickling
_libraries = cache(ThreadpoolController)
_blas_lock, _blas_limit, _blas_holders = RLock(), ExitStack(), set[object]()


class Job(NamedTuple):
    """`work(*common, *inputs(rows))` for the rows of each batch. `work` is importable, and lets go of the GIL."""

    name: str  # for the log and the UI
    work: Callable[..., Arrays]
    common: Arrays
    inputs: Callable[[np.ndarray], Arrays]
    batches: Sequence[np.ndarray]
    portable: bool = True  # False if its results cost more to send than to make, so that no cluster should take it

    def results(self) -> Iterator[Arrays]:
        """Each batch's, in order. They are the same wherever the work is done, and on any number of cores."""
        return with_progress(executor.get()(self), len(self.batches), self.name)


def cores() -> int:
    """That this process may use, within any container's limit."""
    from joblib import cpu_count  # which a look that finds nothing new need not wait for

    return int(cpu_count())


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Inside it, NumPy's products come out the same on any number of cores.

    The limit is the whole process's, and threads and abandoned generators leave in any order, so the last one lifts it.
    """
    holder = object()
    try:
        with _blas_lock:
            _blas_holders.add(holder)
            if len(_blas_holders) == 1:
                _blas_limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        yield
    finally:
        with _blas_lock:
            _blas_holders.discard(holder)
            if not _blas_holders:
                _blas_limit.close()


def on_threads(job: Job) -> Iterator[Arrays]:
    """Only a few batches are done ahead of the caller, so their results cannot pile up."""
    threads, ahead = min(cores(), THREADS), deque[Future[Arrays]]()

    def do(rows: np.ndarray) -> Arrays:
        return job.work(*job.common, *job.inputs(rows))

    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        for rows in job.batches:
            ahead.append(pool.submit(do, rows))
            if len(ahead) > 2 * threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


executor: ContextVar[Callable[[Job], Iterator[Arrays]]] = ContextVar("executor", default=on_threads)


def batches_of(rows: np.ndarray, most: int) -> list[np.ndarray]:
    """The fewest batches, of nearly equal size, that have at most so many rows."""
    return np.array_split(rows, -(-len(rows) // most)) if len(rows) else []


def by_rows(work: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`work(*arrays)`, where each row of the result comes from that row of each array, on every core of this machine.

    It is given a few rows at a time, so that its own steps take next to no memory.
    """
    batches, whole = batches_of(np.arange(len(arrays[0])), ROWS), None
    if len(batches) < 2:
        return work(*arrays)
    job = Job("", lambda *own: [work(*own)], (), lambda rows: [one[rows[0] : rows[-1] + 1] for one in arrays], batches)
    for rows, (part,) in zip(batches, on_threads(job), strict=True):
        whole = np.empty((len(arrays[0]), *part.shape[1:]), part.dtype) if whole is None else whole
        whole[rows] = part
    return cast(np.ndarray, whole)


def with_progress(items: Iterable[Item], count: int, name: str) -> Iterator[Item]:
    """The items, with a line in the log now and then if they are slow to come."""
    told = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - told >= LOG_SECONDS and done < count:
            log.info("%s: %d%% done.", name, 100 * done // count)
            told = time.monotonic()
