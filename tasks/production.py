"""Steps from the history to a published run."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from footfall import events, forecasting
from footfall.distribution.prediction import Model
from footfall.events import Assessment
from footfall.forecasting import Outlook
from footfall.run import inputs as editions
from footfall.run import mount_check
from footfall.run.inputs import Draft, Edition
from footfall.run.previous import Earlier, kept
from footfall.store import OvertakenError, Run, Store
from footfall.tasks.step import step

log = logging.getLogger(__name__)


@step("Retrain", "Retrain as of {edition.as_of}")
def retrain(edition: Edition) -> Model:
    if edition.settings.retrain:
        log.info("Training on %s series, as of %s.", f"{edition.history.series.nunique():,}", edition.as_of)
    return forecasting.retrain(edition.panel, edition.drivers)


@step("Retrain", "Retrain as of {month}")
def next_model(models: Iterator[Model], month: str) -> Model:
    """Wait for a backfill's training, which runs ahead in other processes."""
    return next(models)


@step("Forecast", "Forecast as of {edition.as_of}")
def forecast(edition: Edition, model: Model) -> Outlook:
    return forecasting.predict(edition.panel, model, drivers=edition.drivers)


@step("Estimate the impact", "Estimate the impact as of {edition.as_of}")
def assess(edition: Edition, outlook: Outlook, store: Store, earlier: Sequence[Run | None]) -> Assessment:
    if edition.kind == "live":
        log.info("Estimating the impact of events.")
    return events.assess(edition.panel, edition.settings, outlook, kept(store, earlier))


@step("Write the report", "Write the report as of {edition.as_of}")
def write_report(edition: Edition, model: Model, outlook: Outlook, assessment: Assessment, store: Store) -> Draft:
    return editions.draft(edition, model, outlook, assessment, Earlier.of(store))


@step("Publish", "Publish as of {draft.edition.as_of}")
def publish(draft: Draft, store: Store, base: Run | None) -> Run | None:
    """None if another run got there first."""
    mount_check.require(store, draft.edition.settings)
    try:
        return draft.publish(store, base)
    except OvertakenError:
        return None


@step("Save the report")
def save(draft: Draft, folder: str) -> str:
    return str(editions.save(draft.files, Path(folder)))


@step("Refresh latest/")
def mirror(store: Store) -> None:
    store.mirror()
