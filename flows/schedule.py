"""The monthly and backfill deployments, and the runner that serves them."""

import asyncio
import os
import signal
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from threading import Event, Thread
from typing import Any
from uuid import UUID

import httpx
from prefect.client.schemas.objects import StateType
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.states import Cancelled, Crashed
from prefect.types.entrypoint import EntrypointType

from footfall.errors import FootfallError, SettingsError
from footfall.flows.backfill import backfill
from footfall.flows.engine import mark_killed
from footfall.flows.launch import Server, ServerError
from footfall.flows.monthly import monthly
from footfall.settings.operation import Operation
from footfall.store import Store
from footfall.tasks import collect_garbage_again
from footfall.tasks.monitoring import end_unfinished, retract_withdrawn, watch_for_crashes

POLL_SECONDS = 0.25
ROLLBACK_SECONDS = 30  # between looks for a rollback, which is no run and so cannot tell the UI itself


def cron_schedule(settings: Operation) -> CronSchedule:
    try:
        return CronSchedule(cron=settings.schedule, timezone=settings.timezone)
    except ValueError:
        raise SettingsError(
            f"setting 'schedule': {settings.schedule!r} is not a cron line; write one such as '0 6 * * *'"
        ) from None


class Schedule:
    """Runs one run at a time. The schedule goes on while this is down, so that a missed tick runs late."""

    def __init__(self, settings: Operation, parameters: Mapping[str, Any], server: Server | None) -> None:
        self.settings, self.server, self.stopping = settings, server, Event()
        self._folder = tempfile.TemporaryDirectory(prefix="footfall-")
        self.runner = _runner_in(self._folder.name, settings.name)
        self.deployments: list[UUID] = []
        for flow, schedules in ((monthly, [cron_schedule(settings)]), (backfill, [])):
            deployment = RunnerDeployment.from_flow(
                flow,
                name=f"{settings.name}-{flow.name}",
                schedules=schedules,
                parameters={name: value for name, value in parameters.items() if value is not None},
                tags=[settings.name],
                description=(flow.description or "").partition("\n")[0],
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
            self.deployments.append(self.runner.add_deployment(deployment))  # type: ignore[arg-type]
        watch_for_crashes(settings)
        if server:  # on another's server, another runner may be at work
            self._end_killed_runs()

    def run(self) -> None:
        """Until SIGTERM or Ctrl-C. A run that is under way is cancelled, and the next one finishes its job."""
        Thread(target=self._follow_rollbacks, daemon=True).start()
        _stop_on_interrupt(self.stopping)
        collect_garbage_again()
        with self._folder, suppress(asyncio.CancelledError):
            asyncio.run(self._run())
        if self._has_lost_server():
            raise ServerError
        self._cancel_unfinished()

    async def _run(self) -> None:
        running = asyncio.create_task(self.runner.start())
        await asyncio.sleep(0)  # the runner begins by setting its own handler of SIGTERM
        signal.signal(signal.SIGTERM, lambda *_: self.stopping.set())
        # Without its server the runner would wait for ever, and nothing would restart the two.
        while not (running.done() or self.stopping.is_set() or self._has_lost_server()):
            await asyncio.wait([running], timeout=POLL_SECONDS)
        if self.runner.started:
            await asyncio.to_thread(self._cancel_unfinished)
            await self.runner.astop()
        else:
            running.cancel()
        while not running.done():
            await self.runner.cancel_all()  # it misses a run whose process is only now starting
            await asyncio.wait([running], timeout=POLL_SECONDS)
        await running

    def _end_killed_runs(self) -> None:
        """Those that were killed together with the last `footfall serve`, so that nothing could report them."""
        cause = "The run was killed together with `footfall serve`, as when its machine stops."
        current = Store(self.settings.store).ledger().current
        for run in end_unfinished(self.deployments, Crashed(message=f"{cause} The next run finishes the job.")):
            made_good = current and run.updated and datetime.fromisoformat(current.published) > run.updated
            if run.deployment_id == self.deployments[0] and run.state_type != StateType.CANCELLING and not made_good:
                with suppress(SettingsError):  # its flags may be wrong, and must not keep the schedule from starting
                    mark_killed(run, cause)

    def _cancel_unfinished(self) -> None:
        with suppress(httpx.HTTPError):  # the next start ends them
            end_unfinished(self.deployments, Cancelled(message="footfall serve was stopped."))

    def _has_lost_server(self) -> bool:
        return self.server is not None and self.server.process.poll() is not None

    def _follow_rollbacks(self) -> None:
        while not self.stopping.wait(ROLLBACK_SECONDS):
            with suppress(FootfallError, httpx.HTTPError):  # the next run reports it
                retract_withdrawn(Store(self.settings.store).ledger(), self.settings)


def _runner_in(folder: str, name: str) -> Runner:
    """Left alone, every user's runner works in /tmp/runner_storage, which belongs to whoever came first."""
    shared, tempfile.tempdir = tempfile.tempdir, folder
    try:
        return Runner(name=name, limit=1, pause_on_shutdown=False)
    finally:
        tempfile.tempdir = shared


def _stop_on_interrupt(stopping: Event) -> None:
    """Take Ctrl-C in this process alone, so that the runner ends its run in good order.

    A terminal sends it to the whole process group. The runs inherit this thread's mask, and so never see it.
    """

    def listen() -> None:
        while signal.sigwait({signal.SIGINT}):
            stopping.set()

    signal.signal(signal.SIGINT, lambda *_: stopping.set())  # for threads that began earlier, and for Windows
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        Thread(target=listen, daemon=True).start()
