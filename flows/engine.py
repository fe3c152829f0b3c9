"""What a Prefect server adds to a run: tasks, a name, a final state, and notice of a crash."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast
from uuid import UUID

import httpx
from prefect import Flow, State, get_client, tags
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.settings import get_current_settings
from prefect.states import Completed, Failed
from pydantic.json_schema import SkipJsonSchema

from footfall.errors import FootfallError, SettingsError
from footfall.flows.launch import ServerError
from footfall.flows.lifecycle import Engine, is_routine, mark_failing
from footfall.run.health import link, overview
from footfall.run.outcome import RunOutcome
from footfall.settings import Settings
from footfall.tasks.monitoring import end_tasks, name_run, retract_withdrawn, was_cancelled, watch_for_crashes

if TYPE_CHECKING:
    from footfall.run.pipeline import Pipeline
    from footfall.run.steps import Steps

# A flow's optional parameters. Where a form is told of None, it hides the field behind a tab.
Text = str | SkipJsonSchema[None]
Texts = list[str] | SkipJsonSchema[None]
Flags = dict[str, Any] | SkipJsonSchema[None]


class AttentionError(FootfallError):
    """A run did its work, and a person must act. Prefect wants an exception in a failed state."""

    def __init__(self, outcome: RunOutcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return self.outcome.message


@dataclass(frozen=True)
class PrefectEngine(Engine):
    run: UUID | None = None  # if not the flow run that this process is in

    def steps(self) -> type["Steps"]:
        from footfall.tasks.recorded import PrefectSteps

        return PrefectSteps

    def name_run(self, name: str) -> None:
        with suppress(httpx.HTTPError):  # the server may be what failed
            name_run(name, self.run)

    def watch_for_crashes(self, settings: Settings) -> bool:
        return watch_for_crashes(settings)

    def progress_bar(self, name: str) -> Callable[[float], object]:
        artifact = cast(UUID, create_progress_artifact(0, description=name))
        return lambda share: update_progress_artifact(artifact, 100 * share)

    def finish(self, pipeline: "Pipeline") -> None:
        if pipeline.finish().health:
            retract_withdrawn(pipeline.store.ledger(), pipeline.settings)


def report_crash(flow: Flow[..., Any], run: FlowRun, state: State[Any]) -> None:
    """For a run whose process was killed. The runner or worker calls this, and the server tells the webhook."""
    end_tasks(state, flow_run_filter=FlowRunFilter(id={"any_": [run.id]}))
    if flow.name == "monthly" and not was_cancelled(run.id):
        mark_killed(run, "The run's process was killed. If that recurs, check the machine's memory.")


def mark_killed(run: FlowRun, cause: str) -> None:
    """Count a monthly run that never ended as a failure of the job, if it spoke for the job's health."""
    given = run.parameters
    engine = PrefectEngine(given.get("config"), given.get("flags"), run.id)
    if is_routine(settings := engine.settings(), given.get("files") or [], given.get("dry_run")):
        mark_failing(engine, settings, cause)


def final_state(pipeline: "Pipeline") -> State[Any]:
    """A finished run's state, which is named for what it did, and is red while a person must act."""
    outcome, settings = pipeline.outcome, pipeline.settings
    name, message, health = outcome.status.capitalize(), outcome.message, outcome.health
    if health and health.waiting:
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
