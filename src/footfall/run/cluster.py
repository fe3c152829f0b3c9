"""Work for a cluster's workers. Each is told only names, and takes and leaves its data in the store."""

import gc
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import chain, count, islice
from secrets import token_hex
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Protocol, Self

import numpy as np
from joblib import Parallel, delayed

from footfall import forecasting, provenance
from footfall.errors import FootfallError, SettingsError
from footfall.methods import Method
from footfall.parallel import Arrays, Job, executor, on_threads
from footfall.run.retries import retried
from footfall.settings import Settings
from footfall.settings.operation import Operation
from footfall.store import Store, as_json
from footfall.store.scratch import Scratch

ONE_AT_A_TIME = Lock()  # seeds and thread counts are the whole process's, and a worker may have several threads
SHARD = 2048  # series that a worker is given at a time

Work = Callable[[Scratch, Settings, str], None]


class Cluster(Protocol):
    @property
    def scratch(self) -> Scratch: ...

    def map(self, work: Work, parts: Iterable[str]) -> Iterator[str]:
        """Have the workers do every part, and yield each, in order, once it is done."""


def release_name() -> str:
    return f"{version('footfall')} with weights {provenance.fingerprint()[:8]}"


def put_settings(scratch: Scratch, settings: Settings) -> None:
    """Leave the run's release and settings for the workers, without the operation's, which hold the secrets."""
    chosen = settings.model_dump_json(exclude=set(Operation.model_fields), exclude_unset=True)
    scratch.put("settings", {"release": release_name().encode(), "settings": chosen.encode()})


def execute(work: Work | None, store: str, id: str, part: str = "", folder: str | None = None) -> None:
    """Do one part of some work, on a worker. With no work, only check this worker's release and access to the store."""
    scratch = Scratch(Store(store), id, folder)
    given = scratch.get("settings")
    if (wanted := given["release"].decode()) != release_name():
        raise SettingsError(f"It has footfall {release_name()}, and this run {wanted}. Install the same on both.")
    if work is None:
        scratch.put("probe", {})
        return
    with ONE_AT_A_TIME:
        work(scratch, Settings.of(**json.loads(given["settings"])), part)


@dataclass(frozen=True)
class LocalCluster:
    """Other processes of this machine. When idle they leave by themselves, as they must if this one is killed."""

    scratch: Scratch
    workers: int

    @classmethod
    @contextmanager
    def started(cls, store: Store, settings: Settings, workers: int) -> Iterator[Self]:
        with TemporaryDirectory(prefix="footfall-", ignore_cleanup_errors=True) as folder:
            put_settings(scratch := Scratch(store, "local", folder), settings)
            yield cls(scratch, workers)

    def map(self, work: Work, parts: Iterable[str]) -> Iterator[str]:
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # joblib's advice after a Ctrl-C
        eased = {"initializer": gc.set_threshold, "initargs": (100_000,)}  # loading libraries makes no garbage
        pool = Parallel(self.workers, return_as="generator", batch_size=1, idle_worker_timeout=10, **eased)
        scratch, parts = self.scratch, list(parts)
        attempt = partial(execute, work, scratch.store.address(), scratch.id, folder=scratch.folder)
        jobs = (delayed(retried)(partial(attempt, part)) for part in parts)
        try:
            with closing(pool(jobs)) as done:
                yield from (part for part, _ in zip(parts, done, strict=True))
        except BrokenProcessPool:
            raise FootfallError("A process that was helping was killed. Check the memory, then run again.") from None


@contextmanager
def sharing_jobs(cluster: Cluster | None) -> Iterator[None]:
    """Inside it, the workers take every job of several shards, whichever step it is for."""
    token = executor.set(partial(_in_shards, cluster) if cluster else on_threads)
    try:
        yield
    finally:
        executor.reset(token)


def _in_shards(cluster: Cluster, job: Job) -> Iterator[Arrays]:
    wanted = -(-sum(map(len, job.batches)) // SHARD)
    if wanted < 2 or not job.portable:
        yield from on_threads(job)
        return
    scratch, work = cluster.scratch, ShardWork(job.name, job.work, token_hex(8))
    places = np.array_split(np.arange(len(job.batches)), min(wanted, len(job.batches)))
    shards = {f"{number} of {len(places)}": own for number, own in enumerate(places, 1)}

    def stored(part: str) -> str:
        _put(scratch, f"{work.id} {part}", [job.common, *(job.inputs(job.batches[place]) for place in shards[part])])
        return part

    for part in cluster.map(work, map(stored, shards)):
        yield from _get(scratch, f"{work.id} {part} done")


@dataclass(frozen=True)
class ShardWork:
    """What a worker does with one shard of a job."""

    name: str
    work: Callable[..., Arrays]
    id: str

    def __call__(self, scratch: Scratch, settings: Settings, part: str) -> None:
        common, *inputs = _get(scratch, f"{self.id} {part}")
        job = Job(self.name, self.work, common, lambda place: inputs[place[0]], list(np.arange(len(inputs))[:, None]))
        _put(scratch, f"{self.id} {part} done", list(on_threads(job)))


def _put(scratch: Scratch, name: str, lists: Sequence[Arrays]) -> None:
    scratch.put_arrays(name, {"sizes": list(map(len, lists))} | {str(at): one for at, one in enumerate(chain(*lists))})


def _get(scratch: Scratch, name: str) -> list[Arrays]:
    stored = scratch.arrays(name)
    arrays = (stored[str(at)][()] for at in count())  # which makes a number of an array with no axes
    return [list(islice(arrays, size)) for size in stored["sizes"]]


def put_model(scratch: Scratch, name: str, model: Method) -> None:
    scratch.put(name, {"weights": model.weights(), "training": as_json([model.losses, str(model.device)])})


def get_model(scratch: Scratch, name: str, settings: Settings) -> Method:
    files = scratch.get(name)
    return forecasting.restore(files["weights"], settings, *json.loads(files["training"]))
