"""What every run has, with a Prefect server or without: its settings, its time limit, and notice of its failure."""

import faulthandler
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NoReturn

from footfall.errors import FootfallError, SettingsError
from footfall.intake.lateness import today
from footfall.run.health import Health, record_failure
from footfall.run.notifications import Notification, send_to_services, send_to_webhook
from footfall.settings import Settings
from footfall.settings.sources import gather
from footfall.store import Store

if TYPE_CHECKING:
    from footfall.run.pipeline import Pipeline
    from footfall.run.steps import Steps

GRACE_SECONDS = 300
STANDARD_ERROR = 2


@dataclass(frozen=True)
class Engine:
    """Carries out a run with no Prefect server, and so with no UI to keep informed. engine.py has Prefect's."""

    config: str | None = None
    flags: Mapping[str, Any] | None = None

    def settings(self) -> Settings:
        """Read afresh for each run, so that an edit needs no restart."""
        return gather(self.config or None, self.flags)

    def steps(self) -> type["Steps"]:
        from footfall.tasks.steps import NamedSteps

        return NamedSteps

    def name_run(self, name: str) -> None:
        pass

    def watch_for_crashes(self, settings: Settings) -> bool:
        """Whether a server will tell the webhook if this run fails or is killed."""
        return False

    def progress_bar(self, name: str) -> Callable[[float], object]:
        """A function to call with the share that is done."""
        return lambda share: None

    def finish(self, pipeline: "Pipeline") -> None:
        pipeline.finish()


class _TimeIsUp(BaseException):
    """No Exception, so that no library takes it for an error of its own and carries on."""


@contextmanager
def run_context(
    engine: Engine,
    name: str | None = None,
    accept: str | None = None,
    dry_run: str | None = None,
    files: Sequence[str] | None = None,
) -> Iterator["Pipeline"]:
    """A run's pipeline, under its time limit. It is finished on leaving.

    `files` are those named for a monthly run. Other runs give none, not even an empty list.
    """
    from footfall.run.pipeline import Pipeline  # with pandas, which the runner of `footfall serve` need not hold

    settings = engine.settings()
    engine.name_run(name or f"{today(datetime.now(UTC), settings):%Y-%m} run")
    watched, routine = engine.watch_for_crashes(settings), is_routine(settings, files, dry_run)
    with _killed_if_hung(settings):
        try:
            with _time_limit(settings):
                steps = engine.steps()(settings, Store(settings.store, settings.single_writer), dry_run)
                yield (pipeline := Pipeline(steps, accept, routine))
                engine.finish(pipeline)
        except Exception as error:
            cause = str(error) if isinstance(error, FootfallError) else f"{type(error).__name__}, in the run's log."
            if routine and not _is_first_try(error, settings):
                mark_failing(engine, settings, cause)
            if not watched:  # or else the server tells it
                send_to_webhook(Notification("failure", "a run failed", f"The run failed. {cause}"), settings)
            raise


def is_routine(settings: Settings, files: Sequence[str] | None, dry_run: str | None) -> bool:
    """Whether a run speaks for the job's health: a look in the inbox, or where there is none, any monthly run."""
    return files is not None and not dry_run and not (files and settings.inbox)


def mark_failing(engine: Engine, settings: Settings, cause: str) -> None:
    health = record_failure(settings, cause)
    send_to_services(Notification("failure", "the job is failing", health.message), settings)
    engine.name_run(health.title)


def _is_first_try(error: Exception, settings: Settings) -> bool:
    """A slip in setting up, with no inbox and nothing published, leaves no store behind: there is no job to fail."""
    return isinstance(error, SettingsError) and not (settings.inbox or Health.read(settings).as_of)


@contextmanager
def _killed_if_hung(settings: Settings) -> Iterator[None]:
    """A run that its time limit cannot interrupt, as on a dead share, is killed where it hangs."""
    faulthandler.dump_traceback_later(settings.timeout_seconds + GRACE_SECONDS, exit=True, file=STANDARD_ERROR)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


@contextmanager
def _time_limit(settings: Settings) -> Iterator[None]:
    """Windows has no alarm, and only the main thread can take one. Elsewhere a run is left to `_killed_if_hung`."""
    if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> NoReturn:
        raise _TimeIsUp

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, settings.timeout_seconds)
        yield
    except _TimeIsUp:
        raise FootfallError(
            f"The run was ended after {settings.timeout_hours:g} hours. Check that the store, the inbox and any "
            "cluster answer. If it only needed longer, raise `timeout_hours`."
        ) from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
