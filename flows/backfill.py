"""The run of each past month, seeing nothing after that month."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any, cast
from uuid import UUID

from prefect import State, flow
from prefect.artifacts import create_progress_artifact, update_progress_artifact

from footfall.flows.lifecycle import begun, ended
from footfall.flows.monthly import Job, produce
from footfall.run import cluster
from footfall.run.backfill import Hindsight, span
from footfall.run.inputs import Draft, Edition
from footfall.run.state import Figures
from footfall.settings.forecasting import Span
from footfall.store import OvertakenError
from footfall.tasks.intake import read_drivers, read_files
from footfall.tasks.production import next_model, publish
from footfall.tasks.workers import hired

log = logging.getLogger(__name__)


@flow(name="backfill", persist_result=False)
def backfill(
    from_month: str,
    to_month: str | None = "",  # with None as the default, the form hides the box
    file: str | None = "",
    accept: str | None = "",
    config: str | None = None,
    flags: dict[str, Any] | None = None,
) -> State[Any]:
    """Reconstruct the forecast of each past month, and score them in the current report.

    Args:
        from_month: The first as-of month, as YYYY-MM.
        to_month: The last. Without it, the month of the current run.
        file: A path or s3:// address to take in first, as an ordinary delivery.
        accept: Why that file is true although it looks implausible.
        config: The path of footfall.toml.
        flags: Settings that overrule it. They are shown here, so give no secret.
    """
    wanted = span(from_month, to_month or None)
    with begun(config, flags, f"backfill {wanted.start} to {wanted.end or 'date'}") as (settings, store):
        job = Job(settings, store, read_drivers(settings), accept or None)
        if file:
            job.deliver(read_files([file], settings))
        if not job.outcome.refused:
            reconstruct(job, wanted)
            if store.ledger().backfilled_since_current:
                log.info("Refreshing the current report's track record.")
                job.deliver([], afresh=True)
        job.finish()
        return ended(job.outcome)


def reconstruct(job: Job, wanted: Span) -> None:
    """Each month is published as it is finished, so an interrupted backfill resumes where it stopped."""
    past = Hindsight.of(job.store, job.settings, job.drivers)
    Edition(Figures(history=past.history), job.settings).require()
    if not (months := past.to_do(wanted)):
        return
    job.store.prepare()
    progress = cast(UUID, create_progress_artifact(0, description=f"{months[0]} to {months[-1]}"))
    with (
        hired(job.settings, job.store) as workers,
        closing(cluster.drafts(past, months, workers) if workers else _drafts(past, months)) as drafts,
    ):
        for count, draft in enumerate(drafts, 1):
            if not (run := publish(draft, job.store, past.current)):
                raise OvertakenError("The figures were rolled back during the backfill. Start it again.")
            job.outcome.reconstructed.append(run.path)
            log.info("Reconstructed %s (%d of %d).", run.as_of, count, len(months))
            update_progress_artifact(progress, 100 * count / len(months))


def _drafts(past: Hindsight, months: Sequence[str]) -> Generator[Draft]:
    """On this machine. Each month is published before the next is begun, and lends it its counterfactuals."""
    last = None
    with closing(past.models(months)) as models:
        for month in months:
            yield produce(past.edition(month), next_model(models, month), past.store, past.current, last)
            last = past.store.ledger().vintages("reconstructed").get(month)
