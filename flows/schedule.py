"""The monthly and backfill deployments, and the runner that serves them."""

from typing import Any

from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType

from footfall.errors import SettingsError
from footfall.flows.backfill import backfill
from footfall.flows.monthly import monthly
from footfall.settings.operation import Operation
from footfall.tasks.monitoring import watch_for_crashes


def cron_schedule(settings: Operation) -> CronSchedule:
    try:
        return CronSchedule(cron=settings.schedule, timezone=settings.timezone)
    except ValueError:
        raise SettingsError(
            f"setting 'schedule': {settings.schedule!r} is not a cron line; write one such as '0 6 * * *'"
        ) from None


def register(settings: Operation, parameters: dict[str, Any]) -> Runner:
    """A runner of one run at a time. The schedule goes on while it is down, so that a missed tick runs late."""
    runner = Runner(name=settings.name, limit=1, pause_on_shutdown=False)
    for flow, schedules in ((monthly, [cron_schedule(settings)]), (backfill, [])):
        deployment = RunnerDeployment.from_flow(
            flow,
            name=f"{settings.name}-{flow.name}",
            schedules=schedules,
            parameters=parameters,
            tags=[settings.name],
            description=(flow.description or "").partition("\n")[0],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        runner.add_deployment(deployment)
    watch_for_crashes(settings)
    return runner
