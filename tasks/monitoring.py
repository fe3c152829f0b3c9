"""Keeping the Prefect UI true: runs' names, artifacts, and runs whose process has gone."""

import logging
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from prefect import State, get_client, runtime
from prefect.artifacts import create_markdown_artifact
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.client.schemas.filters import ArtifactFilter, DeploymentFilter, FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.sorting import ArtifactSort
from prefect.context import FlowRunContext
from prefect.events.actions import ChangeFlowRunState, SendNotification
from prefect.events.schemas.automations import AutomationCore, EventTrigger
from prefect.exceptions import PrefectHTTPStatusError
from prefect.settings import get_current_settings

from footfall.run.health import link, overview
from footfall.run.notifications import BREAK
from footfall.settings.operation import Operation
from footfall.store import Ledger

log = logging.getLogger(__name__)

MISSED_HEARTBEATS = 4
UNFINISHED = {"type": {"any_": [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]}}


def name_run(name: str, run: UUID | None = None) -> None:
    with get_client(sync_client=True) as client:
        client.update_flow_run(run or runtime.flow_run.id, name=name)


def show(pages: Mapping[str, str], key: str | None, settings: Operation) -> None:
    """Make artifacts that link to the store's page under `key`. A dry run has none, and its own artifact keys."""
    prefix, caption = f"{settings.name.lower()}-dry-run", "A dry run: this was not published."
    if key:
        prefix, address = settings.name.lower(), link(settings, key)
        label = "Open the reasons" if key.startswith("refused/") else "Open the report"
        caption = f"[{label}]({address})" if settings.url else f"{label}: `{address}`"
        if settings.url and key.startswith("refused/"):
            caption += f" · [Accept or dismiss the file]({overview(settings)})"
    for name, page in pages.items():
        create_markdown_artifact(f"{caption}\n\n{page}", key=f"{prefix}-{name}", description=caption)


def retract_withdrawn(ledger: Ledger, settings: Operation) -> None:
    """Delete the artifacts of runs that were rolled back, so that the newest forecast in the UI is the current one."""
    if not (withdrawn := [run.path for run in ledger.runs if run.status == "withdrawn"]):
        return
    ours = ArtifactFilter(key={"like_": f"{settings.name.lower()}-"})
    with get_client(sync_client=True) as client:
        for artifact in client.read_artifacts(artifact_filter=ours, sort=ArtifactSort.CREATED_DESC):
            if any(path in (artifact.description or "") for path in withdrawn):
                client.delete_artifact(artifact.id)


def end_unfinished(deployments: Sequence[UUID], state: State[Any]) -> list[FlowRun]:
    """Put all tasks left running, and the runs of these deployments that are under way, in a final state."""
    ours = DeploymentFilter(id={"any_": deployments})
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(deployment_filter=ours, flow_run_filter=FlowRunFilter(state=UNFINISHED))
        for run in runs:
            client.set_flow_run_state(run.id, state.model_copy(deep=True), force=True)
    end_tasks(state, deployment_filter=ours)
    return runs


def was_cancelled(run: UUID) -> bool:
    """A run that is too busy to hear that it is cancelled takes its end for a crash."""
    with get_client(sync_client=True) as client:
        return any(state.is_cancelling() or state.is_cancelled() for state in client.read_flow_run_states(run))


def end_tasks(state: State[Any], **filters: Any) -> None:
    """A task's state is reported by its own process, so one whose process was killed would run for good."""
    with get_client(sync_client=True) as client:
        for task in client.read_task_runs(task_run_filter=TaskRunFilter(state=UNFINISHED), **filters):
            client.set_task_run_state(task.id, State(type=state.type, message=state.message), force=True)


def in_flow_run() -> bool:
    """Whether this run is a flow run, on a server that a cluster's workers can be sent to."""
    return FlowRunContext.get() is not None and bool(get_current_settings().api.url)


def watch_for_crashes(settings: Operation) -> bool:
    """Have the server end a run whose process has died, and tell the webhook. Returns whether it will."""
    prefect = get_current_settings()
    if not prefect.api.url:  # a flow that is called from Python gets Prefect's temporary server, which outlives nothing
        return False
    ours: dict[str, Any] = {
        "match": {"prefect.resource.id": "prefect.flow-run.*"},
        "match_related": {"prefect.resource.id": f"prefect.tag.{settings.name}", "prefect.resource.role": "tag"},
        "for_each": {"prefect.resource.id"},
    }
    silence = EventTrigger(
        **ours,
        after={"prefect.flow-run.heartbeat"},
        expect={"prefect.flow-run.*"},
        posture="Proactive",
        within=timedelta(seconds=MISSED_HEARTBEATS * (prefect.flows.heartbeat_frequency or 180)),
    )
    crashed = ChangeFlowRunState(state=StateType.CRASHED, message="Its process stopped. The next run finishes the job.")
    failure = EventTrigger(**ours, expect={"prefect.flow-run.Crashed", "prefect.flow-run.Failed"})
    try:
        _upsert_automation(f"{settings.name}: end silent runs", silence, crashed)
        _upsert_automation(f"{settings.name}: report crashes", failure, _crash_notification(settings))
    except PrefectHTTPStatusError as error:
        log.warning(
            "The server refused an automation (%s), so a killed run will go unnoticed.", error.response.status_code
        )
        return False
    return True


def _crash_notification(settings: Operation) -> SendNotification | None:
    if settings.webhook is None:
        return None
    # The UI shows a block's address, but not its secrets.
    block = CustomWebhookNotificationBlock(
        name=settings.name,
        url="{{address}}",
        secrets={"address": settings.webhook.get_secret_value()},
        json_data={"text": f"{settings.name}: {{{{body}}}}"},
    )
    # The server fills this in, so it cannot call notifications.py. A run's name and message can hold a file's name.
    text = "flow_run.name ~ ' ' ~ event.event.split('.')[-1] | lower ~ '. ' ~ event.resource['prefect.state-message']"
    breaks = "".join(f" | replace('{live}', '{live[0]}{BREAK}{live[1:]}')" for live in ("@", "<", "](", "://"))
    return SendNotification(
        block_document_id=block.save(f"{settings.name.lower()}-webhook", overwrite=True),
        body=f"Run {{{{ ({text}){breaks} | e }}}}",
    )


def _upsert_automation(name: str, trigger: EventTrigger, action: ChangeFlowRunState | SendNotification | None) -> None:
    with get_client(sync_client=True) as client:
        present = client.read_automations_by_name(name)
        if action is None:
            for automation in present:
                client.delete_automation(automation.id)
            return
        wanted = AutomationCore(name=name, trigger=trigger, actions=[action])
        if not present:
            client.create_automation(wanted)
        elif present[0].actions != wanted.actions or getattr(present[0].trigger, "within", None) != trigger.within:
            client.update_automation(present[0].id, wanted)
