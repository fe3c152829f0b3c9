"""What all flows share: their settings and time limit, their final state, and running one in this process."""

import faulthandler
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import httpx
from prefect import Flow, State, get_client, tags
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import get_current_settings
from prefect.states import Completed, Failed
from prefect.utilities.timeout import timeout

from footfall.errors import FootfallError, SettingsError
from footfall.intake.lateness import today
from footfall.run.outcome import RunOutcome
from footfall.run.pipeline import Pipeline
from footfall.settings import Settings
from footfall.settings.sources import gather
from footfall.store import Store
from footfall.tasks.monitoring import name_run, notify, watch_for_crashes
from footfall.tasks.steps import PrefectSteps

GRACE_SECONDS = 300
STANDARD_ERROR = 2


class _RunTimeoutError(TimeoutError):
    """The run's own time limit has passed, as against a time-out inside some library."""


class AttentionError(FootfallError):
    """A run did its work, and a person must act. Prefect wants an exception in a failed state."""

    def __init__(self, outcome: RunOutcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return self.outcome.headline


@contextmanager
def run_context(
    config: str | None,
    flags: Mapping[str, Any] | None,
    name: str | None = None,
    accept: str | None = None,
    dry_run: str | None = None,
) -> Iterator[Pipeline]:
    """A flow run's pipeline, under its time limit. Each run reads the settings afresh, so an edit needs no restart."""
    settings = gather(config, flags)
    name_run(name or f"{today(datetime.now(UTC), settings):%Y-%m} run")
    watched = watch_for_crashes(settings)
    try:
        with _time_limit(settings):
            yield Pipeline(PrefectSteps(settings, Store(settings.store, settings.single_writer), dry_run), accept)
    except Exception as error:
        if not watched:
            notify(f"The run failed. {error if isinstance(error, FootfallError) else type(error).__name__}", settings)
        raise


@contextmanager
def _time_limit(settings: Settings) -> Iterator[None]:
    """Fail a run at its time-out. One that cannot be interrupted, as on a dead share, is then killed where it hangs."""
    faulthandler.dump_traceback_later(settings.timeout_seconds + GRACE_SECONDS, exit=True, file=STANDARD_ERROR)
    try:
        with timeout(settings.timeout_seconds, _RunTimeoutError):
            yield
    except _RunTimeoutError:
        raise FootfallError(
            f"The run was ended after {settings.timeout_hours:g} hours. Check that the store, the inbox and any "
            "cluster answer. If it only needed longer, raise `timeout_hours`."
        ) from None
    finally:
        faulthandler.cancel_dump_traceback_later()


def final_state(outcome: RunOutcome) -> State[Any]:
    """A state named for the outcome: red if a person must act, and otherwise green."""
    name, message = outcome.status.capitalize(), outcome.headline
    if outcome.status in ("refused", "data late"):
        return Failed(name=name, message=message, data=AttentionError(outcome))
    return Completed(name=name, message=message, data=outcome)


def await_server() -> str:
    """The server's address, once it answers."""
    url = httpx.URL(get_current_settings().api.url or "")
    address = str(url.copy_with(userinfo=b"")).removesuffix("/api")
    try:
        with get_client(sync_client=True) as client:
            client.api_version()
    except httpx.HTTPStatusError as error:
        raise SettingsError(
            f"The Prefect server at {address} answered {error.response.status_code}. "
            "Check PREFECT_API_URL, and PREFECT_API_AUTH_STRING if it has a password."
        ) from None
    except (httpx.HTTPError, RuntimeError):
        raise FootfallError(
            f"The Prefect server at {address} did not answer. Start it, or unset PREFECT_API_URL to do without."
        ) from None
    return address


def run_flow(flow: Flow[..., Any], parameters: Mapping[str, Any], settings: Settings) -> RunOutcome:
    """Run a flow in this process. One that fails raises its error here."""
    await_server()
    try:
        with tags(settings.name):
            outcome: RunOutcome = flow(**parameters)
    except AttentionError as error:
        return error.outcome
    finally:  # task records and logs are sent in the background, and this process or its server may be about to end
        EventsWorker.drain_all()
        APILogWorker.drain_all()
    return outcome
