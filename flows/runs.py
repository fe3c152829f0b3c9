"""The three kinds of run. A flow calls one with Prefect's engine, and a command that has no server with the plain one.

The flows document the parameters. Each returns its finished pipeline.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from footfall.errors import SettingsError
from footfall.flows.lifecycle import Engine, run_context
from footfall.settings.forecasting import Span

if TYPE_CHECKING:
    from footfall.run.pipeline import Pipeline


def monthly(
    engine: Engine, files: Sequence[str] | None = None, accept: str | None = None, dry_run: str | None = None
) -> "Pipeline":
    if accept and not (files and accept.strip()):
        raise SettingsError("Accepting needs a reason, and the name of the file that it is for.")
    with run_context(engine, accept=accept or None, dry_run=dry_run or None, files=files or []) as pipeline:
        for batch in pipeline.receive(files or []):
            # Check and merge; then retrain, forecast, estimate the impact, write the report and commit.
            pipeline.publish(pipeline.admit(batch))
    engine.name_run(health.title if (health := pipeline.outcome.health) else "dry run")
    return pipeline


def backfill(
    engine: Engine, from_month: str, to_month: str | None = None, file: str | None = None, accept: str | None = None
) -> "Pipeline":
    from footfall.run.backfill import backfill_span, reconstruct

    span = backfill_span(from_month, to_month or None)
    name = f"backfill {span.start} to {span.end or 'date'}"
    with run_context(engine, name, accept=accept or None) as pipeline:
        for batch in pipeline.receive([file]) if file else ():
            pipeline.publish(pipeline.admit(batch))
        if not pipeline.outcome.refused:
            show = engine.progress_bar(name)
            for done in reconstruct(pipeline, span):
                show(done)
    return pipeline


def withdraw(
    engine: Engine, delivery: str | None = None, month: str | None = None, series: Sequence[str] | None = None
) -> "Pipeline":
    if bool(delivery) == bool(month) or (delivery and series):
        raise SettingsError("Say what to withdraw: either a file, or --month with or without --series.")
    wrong = delivery or Span.of(start=month, series=series or ())
    with run_context(engine, f"withdraw {delivery or month}") as pipeline:
        pipeline.publish(pipeline.steps.withdraw(wrong), even_if_unchanged=True)
    return pipeline
