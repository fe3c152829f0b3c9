"""A Dask cluster, as the run's rules want one: see footfall.run.cluster."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import version
from secrets import token_hex
from typing import Any

import httpx
from prefect.settings import get_current_settings

from footfall.errors import FootfallError, SettingsError
from footfall.run import backfill, cluster
from footfall.run.retries import RETRY_SECONDS
from footfall.settings import Settings
from footfall.store import Store
from footfall.store.scratch import Scratch
from footfall.tasks.monitoring import in_flow_run
from footfall.tasks.task import as_task

log = logging.getLogger(__name__)

CONNECT_SECONDS = 20
WORKER_SECONDS = 120  # for one to join, or to be restarted
TASK_NAMES: dict[cluster.Work, str] = {
    backfill.forecast_month: "Retrain and forecast as of",
    backfill.report_month: "Estimate the impact and write the report as of",
}


@contextmanager
def connect_cluster(settings: Settings, store: Store) -> Iterator["DaskCluster | None"]:
    """The cluster, if one is set, once all of its workers have passed their checks."""
    if settings.cluster is None:
        yield None
        return
    try:
        from prefect_dask.client import PrefectDaskClient
    except ImportError:
        raise SettingsError("`cluster` is set, but Dask is not installed. Run: pip install prefect-dask") from None
    try:
        client = PrefectDaskClient(settings.cluster, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError:
        raise FootfallError(
            f"The Dask scheduler at {settings.cluster} did not answer. Start it, or unset `cluster` to do without."
        ) from None
    except (RuntimeError, TypeError):  # what distributed raises for tls:// without certificates, and the reverse
        raise SettingsError(
            f"Dask's TLS settings do not suit {settings.cluster}. Check the DASK_DISTRIBUTED__COMM__* variables."
        ) from None
    with Scratch.opened(store, settings.timeout_seconds) as scratch, client:
        cluster.put_settings(scratch, settings)
        workers = DaskCluster(client, scratch, settings.cluster)
        workers.check_workers()
        yield workers


@dataclass(frozen=True)
class DaskCluster:
    client: Any
    scratch: Scratch
    address: str
    # The flow's context. From within a task, Prefect would send along its arguments: the history, and the secrets.
    context: Context = field(default_factory=copy_context)

    def check_workers(self) -> None:
        with self._translating_errors():
            self._await_worker()
            # The first question needs no footfall to answer it.
            here, installed = version("footfall"), self.client.run(version, "footfall", on_error="return")
            installed["the scheduler"] = self._schedulers_version()
            for name, there in installed.items():
                if there != here:
                    has = f"footfall {there}" if isinstance(there, str) else "no footfall"
                    raise SettingsError(f"In the cluster, {name} has {has}, and this run {here}. Install {here} there.")
            self.client.run_on_scheduler(import_module, "footfall.tasks")  # for its switches of Prefect's telemetry
            api = get_current_settings().api.url if in_flow_run() else None
            faults = self.client.run(_worker_fault, self.scratch.store.address(), self.scratch.id, api)
        for name, fault in faults.items():
            if fault:
                raise SettingsError(f"The worker {name} cannot take part. {fault}")
        log.info("Workers in the cluster: %d.", len(faults))

    def map(self, work: cluster.Work, parts: Iterable[str]) -> Iterator[str]:
        """Yield each part, in order, once a worker has done it. Dask gives the part of one that dies to another."""
        with self._translating_errors():
            futures = {part: self.context.run(self._submit, work, part, -place) for place, part in enumerate(parts)}
            for part in list(futures):
                self._wait(futures.pop(part))
                yield part

    def _submit(self, work: cluster.Work, part: str, priority: int) -> Any:
        given = (work, self.scratch.store.address(), self.scratch.id, part)
        options = {"key": f"footfall-{token_hex(16)}", "priority": priority}
        if not in_flow_run():
            return self.client.submit(cluster.execute, *given, **options, retries=len(RETRY_SECONDS))
        name = f"{work.name}, shard" if isinstance(work, cluster.ShardWork) else TASK_NAMES[work]
        task = as_task(cluster.execute, "Work on the cluster", f"{name} {part}")
        return self.client.submit(task, *given, **options, return_type="state")

    def _wait(self, future: Any) -> None:
        while True:
            try:
                error = future.exception(timeout=1)  # `result` would raise the work's own TimeoutError like this wait's
                break
            except TimeoutError:
                self._await_worker()
        if error is None and (state := future.result()) is not None:
            error = state.result(raise_on_failure=False)
        if isinstance(error, OSError):  # which is not the loss of the cluster
            raise FootfallError(f"A worker failed ({error}). Put that right on its machine, then run again.")
        if error is not None:
            raise error

    def _await_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise FootfallError(
                f"The cluster at {self.address} has had no workers for {WORKER_SECONDS} s. "
                f"Start some with `dask worker {self.address} --nthreads 1`, then run again."
            ) from None

    def _schedulers_version(self) -> str | None:
        try:
            return str(self.client.run_on_scheduler(version, "footfall"))
        except ImportError:
            return None

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        from distributed import CancelledError, KilledWorker

        try:
            yield
        except KilledWorker:
            raise FootfallError(
                "Workers kept dying on one piece of the work. Give each more memory (--memory-limit), then run again."
            ) from None
        except (CancelledError, OSError):
            raise FootfallError(f"The connection to the cluster at {self.address} was lost. Run again.") from None


def _worker_fault(store: str, id: str, api: str | None) -> str | None:
    """On a worker: why it could not do its part."""
    try:
        cluster.execute(None, store, id)
        if api:
            httpx.get(f"{api}/health", timeout=CONNECT_SECONDS)
    except FootfallError as error:
        return str(error)
    except httpx.HTTPError:
        return (
            f"It cannot reach the Prefect server at {httpx.URL(api or '').copy_with(userinfo=b'')}. "
            "Set PREFECT_API_URL, or `host` for `footfall serve`, to an address that the workers can reach."
        )
    return None
