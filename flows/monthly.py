"""The monthly run: read, check, merge, retrain, forecast, impact, report, publish."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from prefect import State, flow

from footfall.distribution.prediction import Model
from footfall.errors import SettingsError
from footfall.flows.lifecycle import begun, ended
from footfall.intake.inbox import Arrival, by_month, series_of
from footfall.intake.verdict import Verdict
from footfall.run import mount_check
from footfall.run.cluster import sharded
from footfall.run.inputs import Draft, Edition
from footfall.run.outcome import Outcome
from footfall.run.state import Figures
from footfall.settings import Settings
from footfall.store import OvertakenError, Run, Store
from footfall.store.scratch import sweep
from footfall.tasks.intake import (
    check,
    load_history,
    merge,
    note,
    read_again,
    read_drivers,
    read_files,
    read_inbox,
    refuse,
)
from footfall.tasks.monitoring import chase, name_run, notify, show
from footfall.tasks.production import assess, forecast, mirror, publish, retrain, save, write_report
from footfall.tasks.workers import hired

log = logging.getLogger(__name__)

RACES = 50  # each lost one means that another run was published


@flow(name="monthly", persist_result=False)
def monthly(
    files: list[str] | None = None,
    accept: str | None = None,
    dry_run: str | None = None,
    config: str | None = None,
    flags: dict[str, Any] | None = None,
) -> State[Any]:
    """Take in new figures, and publish the forecast and the report.

    Args:
        files: Paths or s3:// addresses. Without any, what is new in the inbox.
        accept: Why the files named are true although they look implausible. The report keeps the reason.
        dry_run: A folder to write the report to, instead of publishing it.
        config: The path of footfall.toml.
        flags: Settings that overrule it. They are shown here, so give no secret.
    """
    if accept is not None and not (files and accept.strip()):
        raise SettingsError("Accepting needs a reason, and the name of the file that it is for.")
    with begun(config, flags) as (settings, store):
        job = Job(settings, store, read_drivers(settings), accept)
        from_inbox = not files and settings.inbox
        arrivals = read_inbox(from_inbox, store, settings) if from_inbox else read_files(files or [], settings)
        if dry_run:
            job.rehearse(arrivals, dry_run)
        else:
            batches = by_month(arrivals) if from_inbox and arrivals else [arrivals]
            del arrivals
            while batches:
                job.deliver(batches.pop(0), to_come=[arrival for later in batches for arrival in later])
            job.finish()
            if from_inbox and job.outcome.status == "nothing new":
                job.outcome.late = chase(store, settings)
        if job.outcome.as_of:
            name_run(f"as of {job.outcome.as_of}")
        return ended(job.outcome)


def produce(edition: Edition, model: Model, store: Store, *earlier: Run | None) -> Draft:
    """The same steps for a live run, a dry run and a backfilled month. Earlier runs lend their counterfactuals."""
    outlook = forecast(edition, model)
    assessment = assess(edition, outlook, store, earlier)
    return write_report(edition, model, outlook, assessment, store)


@dataclass
class Job:
    """What the steps of one flow run share."""

    settings: Settings
    store: Store
    drivers: pd.DataFrame | None
    accept: str | None = None
    outcome: Outcome = field(default_factory=Outcome)

    def deliver(self, batch: list[Arrival], to_come: Sequence[Arrival] = (), afresh: bool = False) -> None:
        """Publish the history with these files in it, if that is new or `afresh`. The loser of a race merges again."""
        for _ in range(RACES):
            figures = self.admit(batch, self.store, to_come)
            if figures.history is None or (batch and not figures.receipts):
                return
            batch.clear()  # a parsed file can be larger than the whole history, and training needs the room
            edition = Edition(figures, self.settings, self.drivers)
            if edition.is_published and not afresh:
                if note(figures, self.store):
                    return
            elif self.release(edition, to_come):
                return
            log.info("Another run was published meanwhile: merging again.")
            batch = read_again(figures.receipts, self.store, self.settings)
        raise OvertakenError("Other runs kept being published first. Run again when the store is quieter.")

    def admit(self, batch: Sequence[Arrival], keeping: Store | None, to_come: Sequence[Arrival] = ()) -> Figures:
        figures = load_history(self.store, self.settings)
        if figures.history is None and not batch and not self.settings.inbox:
            raise SettingsError("There are no figures yet. Name a file, or set `inbox` in footfall.toml.")
        for count, arrival in enumerate(batch, 1):
            if any(refused.sha256 == arrival.sha256 for refused in self.outcome.refused):
                continue
            settings = figures.applicable(self.settings, arrival, [*batch[count:], *to_come])
            verdict = check(arrival, figures, settings, self.accept)
            if isinstance(verdict, Verdict) and verdict.passed:
                figures = merge(arrival, verdict, figures, settings, keeping)
            else:
                self.outcome.refused.append(refused := refuse(arrival, verdict, self.settings, keeping))
                if keeping:
                    notify(str(refused), self.settings)
        return figures if batch else figures.renamed(self.settings)

    def release(self, edition: Edition, to_come: Sequence[Arrival]) -> bool:
        edition.require(also=series_of(to_come, self.settings))
        self.store.prepare()
        with hired(self.settings, self.store) as workers:
            model = sharded(retrain(edition), self.settings, workers)
            draft = produce(edition, model, self.store, edition.figures.base)
        run = publish(draft, self.store, edition.figures.base)
        if run:
            self.outcome.published.append(run.path)
            self.present(draft)
            notify(draft.announcement(self.store.address(run.path)), self.settings)
        return run is not None

    def rehearse(self, arrivals: list[Arrival], folder: str) -> None:
        self.outcome.dry_run = True
        figures = self.admit(arrivals, keeping=None)
        if figures.history is not None and (figures.receipts or not arrivals):
            arrivals.clear()
            edition = Edition(figures, self.settings, self.drivers)
            edition.require()
            draft = produce(edition, retrain(edition), self.store, figures.base)
            self.outcome.as_of, self.outcome.report = edition.as_of, save(draft, folder)
            self.present(draft)

    def present(self, draft: Draft) -> None:
        self.outcome.summary, self.outcome.worse_than_seasonal_naive = draft.summary, draft.worse
        show(draft.artifacts, self.settings)

    def finish(self) -> None:
        mirror(self.store)
        mount_check.require(self.store, self.settings)
        if self.settings.cluster:
            sweep(self.store)
        if run := self.store.ledger().current:
            self.outcome.as_of, self.outcome.run = run.as_of, run.path
            self.outcome.report = self.store.address("latest/report.html")
