"""What all flows share: their settings and time limit, their final state, and running one in this process."""

import faulthandler
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import httpx
from prefect import Flow, State, get_client, tags
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.settings import get_current_settings
from prefect.states import Completed, Failed
from prefect.utilities.timeout import timeout
from pydantic.json_schema import SkipJsonSchema

from footfall.errors import FootfallError, SettingsError
from footfall.flows.launch import ServerError
from footfall.intake.lateness import today
from footfall.run.health import Health, link, overview, record_failure
from footfall.run.notifications import Notification, send_to_services, send_to_webhook
from footfall.run.outcome import RunOutcome
from footfall.run.pipeline import Pipeline
from footfall.settings import Settings
from footfall.settings.sources import gather
from footfall.store import Store
from footfall.tasks.monitoring import end_tasks, name_run, retract_withdrawn, was_cancelled, watch_for_crashes
from footfall.tasks.steps import PrefectSteps

GRACE_SECONDS = 300
STANDARD_ERROR = 2
# A flow's optional parameters. Where a form is told of None, it hides the field behind a tab.
Text = str | SkipJsonSchema[None]
Texts = list[str] | SkipJsonSchema[None]
Flags = dict[str, Any] | SkipJsonSchema[None]


class _RunTimeoutError(TimeoutError):
    """The run's own time limit has passed, as against a time-out inside some library."""


class AttentionError(FootfallError):
    """A run did its work, and a person must act. Prefect wants an exception in a failed state."""

    def __init__(self, outcome: RunOutcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return self.outcome.message


@contextmanager
def run_context(
    config: str | None,
    flags: Mapping[str, Any] | None,
    name: str | None = None,
    accept: str | None = None,
    dry_run: str | None = None,
    files: Sequence[str] | None = None,
) -> Iterator[Pipeline]:
    """A flow run's pipeline, under its time limit. Each run reads the settings afresh, so an edit needs no restart.

    `files` are those named for a monthly run. Other flows give none, not even an empty list.
    """
    settings = gather(config, flags)
    name_run(name or f"{today(datetime.now(UTC), settings):%Y-%m} run")
    watched = watch_for_crashes(settings)
    with _killed_if_hung(settings):
        try:
            with _time_limit(settings):
                steps = PrefectSteps(settings, Store(settings.store, settings.single_writer), dry_run)
                yield Pipeline(steps, accept, routine=is_routine(settings, files, dry_run))
        except Exception as error:
            cause = str(error) if isinstance(error, FootfallError) else f"{type(error).__name__}, in the run's log."
            if is_routine(settings, files, dry_run) and not _is_first_try(error, settings):
                _mark_failing(settings, cause)
            if not watched:  # or else the server tells it
                send_to_webhook(Notification("failure", "a run failed", f"The run failed. {cause}"), settings)
            raise


def _is_first_try(error: Exception, settings: Settings) -> bool:
    """A slip in setting up, with no inbox and nothing published, leaves no store behind: there is no job to fail."""
    return isinstance(error, SettingsError) and not (settings.inbox or Health.read(settings).as_of)


def _mark_failing(settings: Settings, cause: str, run: UUID | None = None) -> None:
    health = record_failure(settings, cause)
    send_to_services(Notification("failure", "the job is failing", health.message), settings)
    with suppress(httpx.HTTPError):  # the server may be what failed
        name_run(health.title, run)


def is_routine(settings: Settings, files: Sequence[str] | None, dry_run: str | None) -> bool:
    """Whether a run speaks for the job's health: a look in the inbox, or where there is none, any monthly run."""
    return files is not None and not dry_run and not (files and settings.inbox)


def report_crash(flow: Flow[..., Any], run: FlowRun, state: State[Any]) -> None:
    """For a run whose process was killed. The runner or worker calls this, and the server tells the webhook."""
    end_tasks(state, flow_run_filter=FlowRunFilter(id={"any_": [run.id]}))
    if was_cancelled(run.id):
        return
    given, cause = run.parameters, "The run's process was killed. If that recurs, check the machine's memory."
    settings = gather(given.get("config") or None, given.get("flags"))
    if flow.name == "monthly" and is_routine(settings, given.get("files") or [], given.get("dry_run")):
        _mark_failing(settings, cause, run.id)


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
    try:
        with timeout(settings.timeout_seconds, _RunTimeoutError):
            yield
    except _RunTimeoutError:
        raise FootfallError(
            f"The run was ended after {settings.timeout_hours:g} hours. Check that the store, the inbox and any "
            "cluster answer. If it only needed longer, raise `timeout_hours`."
        ) from None


def final_state(pipeline: Pipeline) -> State[Any]:
    """Finish a run, in a state that is named for what it did, and is red while a person must act."""
    outcome, settings = pipeline.finish(), pipeline.settings
    name, message, health = outcome.status.capitalize(), outcome.message, outcome.health
    if health:
        retract_withdrawn(pipeline.store.ledger(), settings)
        if health.waiting:
            message += f" To see why, accept or dismiss: {overview(settings) or '`footfall status`'}"
        if outcome.run:
            message += f" Report: {link(settings, f'{outcome.run}/report.html')}"
    if outcome.status in ("refused", "data late") or (health and health.waiting):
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
        if error.response.is_server_error:
            raise _server_failed() from None
        raise SettingsError(
            f"The Prefect server at {address} answered {error.response.status_code}. "
            "Check PREFECT_API_URL, and PREFECT_API_AUTH_STRING if it has a password."
        ) from None
    except (httpx.HTTPError, RuntimeError):
        raise ServerError(
            f"The Prefect server at {address} did not answer. Start it, or unset PREFECT_API_URL to do without."
        ) from None
    return address


def run_flow(flow: Flow[..., Any], parameters: Mapping[str, Any], settings: Settings) -> RunOutcome:
    """Run a flow in this process. One that fails raises its error here."""
    await_server()
    try:
        with tags(settings.name):
            outcome: RunOutcome = flow.with_options(on_crashed=[])(**parameters)  # here a crash is a Ctrl-C
    except AttentionError as error:
        return error.outcome
    except httpx.HTTPError:
        raise _server_failed() from None
    return outcome


def _server_failed() -> ServerError:
    return ServerError("The Prefect server failed or went away. Check its log and its free space, then run again.")
