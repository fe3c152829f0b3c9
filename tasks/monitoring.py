"""Telling people what happened: in the Prefect UI, and through the webhook."""

import html
import logging
from datetime import timedelta
from typing import Any

import httpx
from prefect import get_client, runtime
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.client.schemas.objects import StateType
from prefect.events.actions import ChangeFlowRunState, SendNotification
from prefect.events.schemas.automations import AutomationCore, EventTrigger
from prefect.exceptions import PrefectHTTPStatusError
from prefect.settings import get_current_settings

from footfall.settings.operation import Operation

log = logging.getLogger(__name__)

MISSED_HEARTBEATS = 4
LONGEST_MESSAGE = 3000


def name_run(name: str) -> None:
    with get_client(sync_client=True) as client:
        client.update_flow_run(runtime.flow_run.id, name=name)


def notify(text: str, settings: Operation) -> bool:
    """Whether the webhook took the message. A broken webhook never stops a run."""
    if settings.webhook is None:
        return False
    block = _webhook(settings.name, url=settings.webhook.get_secret_value())
    # In chat programs, <!channel> in a file's name would otherwise call everyone.
    body = html.escape(text[:LONGEST_MESSAGE], quote=False)
    for _ in range(2):
        try:
            block.notify(body)
            return True
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # httpx's own message quotes the address, which is a secret.
            cause = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
    log.warning("The webhook did not take the message (%s). Check the `webhook` setting.", cause)
    return False


def is_server_persistent() -> bool:
    """Whether the server is a lasting one. A temporary one keeps no record and runs no automation."""
    prefect = get_current_settings()
    return bool(prefect.api.url) and prefect.server.services.triggers.enabled


def watch_for_crashes(settings: Operation) -> bool:
    """Have the server end a run whose process has died, and tell the webhook. Returns whether it will."""
    if not is_server_persistent():
        return False
    prefect = get_current_settings()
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
    block = _webhook(settings.name, url="{{address}}", secrets={"address": settings.webhook.get_secret_value()})
    return SendNotification(
        block_document_id=block.save(f"{settings.name.lower()}-webhook", overwrite=True),
        body="Run {{ flow_run.name }} {{ event.event.split('.')[-1] | lower }}. "
        "{{ event.resource['prefect.state-message'] | e }}",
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


def _webhook(name: str, **address: Any) -> Any:
    return CustomWebhookNotificationBlock(name=name, json_data={"text": f"{name}: {{{{body}}}}"}, **address)
