"""The run of each past month, seeing nothing after that month."""

from typing import Any, cast
from uuid import UUID

from prefect import State, flow
from prefect.artifacts import create_progress_artifact, update_progress_artifact

from footfall.flows.lifecycle import Flags, Text, final_state, report_crash, run_context
from footfall.run.backfill import backfill_span, reconstruct


@flow(name="backfill", persist_result=False, on_crashed=[report_crash])
def backfill(
    from_month: str,
    to_month: Text = "",
    file: Text = "",
    accept: Text = "",
    config: Text = "",
    flags: Flags = {},  # noqa: B006 (it is never changed)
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
    span = backfill_span(from_month, to_month or None)
    name = f"backfill {span.start} to {span.end or 'date'}"
    with run_context(config, flags, name, accept=accept or None) as pipeline:
        for batch in pipeline.receive([file]) if file else ():
            pipeline.publish(pipeline.admit(batch))
        if not pipeline.outcome.refused:
            progress = cast(UUID, create_progress_artifact(0, description=name))
            for done in reconstruct(pipeline, span):
                update_progress_artifact(progress, 100 * done)
        return final_state(pipeline)
