"""The steps of a run, one plain call each. footfall.tasks names and retries them; run/pipeline.py has the rules.

A step imports the model or the report when it needs them, so a look that finds nothing new loads neither.
"""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

from footfall.errors import DataError, SettingsError
from footfall.intake import inbox
from footfall.intake.habits import Habit
from footfall.intake.hashes import InboxHashes
from footfall.intake.inbox import ReceivedFile
from footfall.intake.verdict import Verdict
from footfall.reading import read_drivers
from footfall.run.inputs import RunInputs
from footfall.run.latest import refresh
from footfall.run.mount_check import require_mounted
from footfall.run.outcome import RefusedFile
from footfall.run.state import HistoryState
from footfall.run.withdrawal import without_delivery, without_figures
from footfall.settings import Settings
from footfall.settings.forecasting import Span
from footfall.store import OvertakenError, Receipt, Run, Store
from footfall.store.ledger import Awaited

if TYPE_CHECKING:
    from footfall.events import Assessment
    from footfall.forecasting import Outlook
    from footfall.methods import Method
    from footfall.report import Contents
    from footfall.run.cluster import Cluster
    from footfall.run.draft import Draft
    from footfall.run.previous import PreviousForecasts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Steps:
    """Each step can be repeated, as it is when the store was briefly away."""

    settings: Settings
    store: Store
    dry_run: str | None = None  # a folder for the report, in which case nothing is written to the store

    def read_files(self, addresses: Sequence[str]) -> list[ReceivedFile]:
        return inbox.read_files(addresses, self.settings, self.store.ledger())

    def read_inbox(self, address: str) -> list[ReceivedFile]:
        ledger = self.store.ledger()
        seen = [(receipt.sha256, receipt.name) for receipt in ledger.deliveries]
        hashes = InboxHashes.load(self.store)
        files = inbox.read_inbox(address, seen, self.settings, ledger.as_of, hashes, Habit.of(ledger.merged))
        if hashes.changed and not self.dry_run:
            require_mounted(self.store, self.settings)
            hashes.save(self.store)
        return files

    def read_again(self, receipts: Sequence[Receipt]) -> list[ReceivedFile]:
        habits = Habit.of([*self.store.ledger().merged, *receipts])
        return [ReceivedFile.of(one.name, self.store.delivery(one), self.settings, habits) for one in receipts]

    def read_drivers(self) -> pd.DataFrame | None:
        settings = self.settings
        try:
            return read_drivers(settings.drivers, settings.decimal, settings.date_order) if settings.drivers else None
        except DataError as error:
            raise SettingsError(f"setting 'drivers': {error}") from None

    def load_history(self) -> HistoryState:
        ledger = self.store.ledger()
        if ledger.current is None:
            require_mounted(self.store, self.settings)
        return HistoryState.load(self.store, ledger, ledger.current)

    def check(
        self, file: ReceivedFile, state: HistoryState, accept: str | None, elsewhere: Collection[str]
    ) -> Verdict | DataError:
        log.info("Checking %s.", file.name)
        return state.check(file, self.settings, accept, elsewhere)

    def merge(self, file: ReceivedFile, state: HistoryState, verdict: Verdict) -> HistoryState:
        receipt = state.receipt(file, self.settings)
        if receipt.names:
            log.info("%s is stored as %s.", file.name, ", ".join(receipt.names.values()))
        decided = {"file": self._keep(file), "accepted": verdict.accepted, "confirmed": tuple(verdict.confirmed)}
        return state.merged(file.table, receipt.replace(**decided), verdict, self.settings)

    def refuse(self, file: ReceivedFile, problem: Verdict | DataError, awaits: Awaited) -> RefusedFile:
        from footfall import report

        refusal, page = report.refusal(problem, file.name, self.settings), None
        if not self.dry_run:
            reasons = problem.to_dict() if isinstance(problem, Verdict) else {"passed": False, "error": str(problem)}
            receipt = Receipt(sha256=file.sha256, name=file.name, status="refused", file=self._keep(file))
            receipt = receipt.replace(awaits=awaits, acceptable=isinstance(problem, Verdict) and problem.acceptable)
            page = self.store.refuse(receipt, refusal.html.encode(), reasons)
        self.show({"verdict": refusal.markdown}, page and f"refused/{file.sha256}.html")
        return RefusedFile(file.name, file.sha256, refusal.text, page)

    def withdraw(self, what: str | Span) -> HistoryState:
        """The current history without one delivery, given by its name or id, or without the figures of a span."""
        if isinstance(what, Span):
            return without_figures(self.store, self.settings, what)
        return without_delivery(self.store, self.settings, what)

    def list_unchanged(self, state: HistoryState) -> bool:
        """List deliveries that changed nothing, so that the inbox passes over them. False if a run came between."""
        base = state.base.path if state.base else None
        receipts = [receipt.replace(run=base) for receipt in state.receipts]
        try:
            self.store.amend(lambda ledger: ledger.require_current(base).with_receipts(receipts))
        except OvertakenError:
            return False
        return True

    def retrain(self, inputs: RunInputs) -> Method:
        from footfall import forecasting

        if inputs.settings.retrain:
            log.info("Training on %s series, as of %s.", f"{inputs.ends.series.nunique():,}", inputs.as_of)
        return forecasting.retrain(inputs.panel, inputs.drivers)

    def produce(
        self,
        inputs: RunInputs,
        model: Method,
        runs: Sequence[Run | None],
        earlier: PreviousForecasts | None = None,
        cluster: Cluster | None = None,
    ) -> Draft:
        """From a model to a report, for a live, dry, backfilled or clustered run alike.

        The counterfactuals of `runs` are reused. The track record scores `earlier`, or else the store's forecasts.
        """
        from footfall.run.cluster import sharing_jobs

        with sharing_jobs(cluster):
            outlook = self.forecast(inputs, model)
            contents = self.look_back(inputs, model, outlook, earlier)  # before the assessment takes up room
            return self.write_report(inputs, model, replace(contents, assessment=self.assess(inputs, outlook, runs)))

    def forecast(self, inputs: RunInputs, model: Method) -> Outlook:
        from footfall import forecasting

        return forecasting.predict(inputs.panel, model, drivers=inputs.drivers)

    def look_back(
        self, inputs: RunInputs, model: Method, outlook: Outlook, earlier: PreviousForecasts | None
    ) -> Contents:
        """Score the earlier forecasts, and work out what moved this one since the last."""
        from footfall.run.bridge import bridge
        from footfall.run.draft import contents_of
        from footfall.run.previous import PreviousForecasts

        contents = contents_of(inputs, model, outlook, earlier or PreviousForecasts.of(self.store), self.store)
        return replace(contents, bridge=bridge(inputs, model, outlook, contents.previous, self.store))

    def assess(self, inputs: RunInputs, outlook: Outlook, runs: Sequence[Run | None]) -> Assessment:
        from footfall import events
        from footfall.run.previous import cached_counterfactuals

        if inputs.kind == "live":
            log.info("Estimating the impact of events.")
        return events.assess(inputs.panel, inputs.settings, outlook, cached_counterfactuals(self.store, runs))

    def write_report(self, inputs: RunInputs, model: Method, contents: Contents) -> Draft:
        from footfall.run.draft import Draft

        return Draft.of(inputs, model, contents, self.store, listed=not self.dry_run)

    def commit(self, draft: Draft, base: Run | None) -> Run | None:
        """Publish a run that was made while `base` was current. None if another run got there first."""
        require_mounted(self.store, self.settings)
        inputs = draft.inputs
        try:
            return self.store.publish(
                draft.files,
                draft.facts,
                id=draft.id,
                as_of=inputs.as_of,
                kind=inputs.kind,
                key=inputs.key,
                base=base.path if base else None,
                receipts=inputs.state.receipts,
                withdrawn=inputs.state.withdrawn,
            )
        except OvertakenError:
            return None

    def mirror(self) -> None:
        refresh(self.store)

    def connect_cluster(self) -> AbstractContextManager[Cluster | None]:
        """The cluster of the settings. footfall.tasks supplies it, and the next."""
        return nullcontext()

    def show(self, pages: Mapping[str, str], key: str | None) -> None:
        """Put Markdown pages in the UI, with a link to the page that the store has under `key`."""

    def _keep(self, file: ReceivedFile) -> str | None:
        return None if self.dry_run or (data := file.data) is None else self.store.keep(file.name, data)
