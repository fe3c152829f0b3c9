"""The rules of a run: which files are merged, when a history is new, and what the loser of a race does."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from footfall.errors import SettingsError
from footfall.history import names_in
from footfall.intake import lateness
from footfall.intake.aligning import require_gate_names
from footfall.intake.inbox import ReceivedFile, by_month
from footfall.intake.sites import sites_in
from footfall.intake.verdict import Verdict
from footfall.run.draft import SUMMARY, save_report
from footfall.run.inputs import RunInputs
from footfall.run.mount_check import require_mounted
from footfall.run.outcome import WORSE, RunOutcome
from footfall.run.state import HistoryState
from footfall.run.steps import Steps
from footfall.store import OvertakenError
from footfall.store.scratch import sweep

log = logging.getLogger(__name__)

RACES = 50  # each lost one means that another run was published


class Pipeline:
    """One run, from `receive` through `admit` and `publish` to `finish`. `accept` is a reason to overrule the gate."""

    def __init__(self, steps: Steps, accept: str | None = None) -> None:
        self.steps, self.settings, self.store, self.accept = steps, steps.settings, steps.store, accept
        self.drivers = steps.read_drivers()
        self.outcome = RunOutcome(dry_run=bool(steps.dry_run))
        self._from_inbox = False
        self._queued: set[str] = set()  # the series of all files received, which settings may already name

    def receive(self, addresses: Sequence[str]) -> Iterator[list[ReceivedFile]]:
        """The files named, as one batch; or without any, the inbox's new files as a batch for each month."""
        inbox = None if addresses else self.settings.inbox
        files = self.steps.read_inbox(inbox) if inbox else self.steps.read_files(addresses)
        self._from_inbox = bool(inbox)
        self._queued = {
            self.settings.current_name(name)
            for file in files
            if len(file.table)
            for name in (*names_in(file.table), *filter(None, sites_in(file.labels)))
        }
        batches = by_month(files) if inbox and files and not self.steps.dry_run else [files]
        del files
        while batches:
            yield batches.pop(0)

    def admit(self, batch: list[ReceivedFile]) -> HistoryState | None:
        """The current history with the files that pass the gate; None if all are refused, or if there is no history.

        The batch is emptied: a parsed file can be larger than the whole history, and training needs the room.
        """
        state, settings = self.steps.load_history(), self.settings
        if state.history is None and not batch:
            if settings.inbox:
                return None
            raise SettingsError("There are no figures yet. Name a file, or set `inbox` in footfall.toml.")
        if not batch or any(len(file.table) for file in batch):
            require_gate_names(settings, state.names | self._queued)
        if not batch:
            return state.renamed(settings)
        state = replace(state, queued=tuple(file.labels for file in batch))
        series = [set(state.receipt(file, settings).names.values() or names_in(file.table)) for file in batch]
        together = Counter(name for names in series for name in names)
        for names in series:
            file = batch.pop(0)
            elsewhere = [name for name, files in together.items() if files > (name in names)]
            verdict = self.steps.check(file, state, self.accept, elsewhere)
            if isinstance(verdict, Verdict) and verdict.passed:
                state = self.steps.merge(file, state, verdict)
            else:
                self.outcome.refused.append(refused := self.steps.refuse(file, verdict))
                self._notify(str(refused))
        return state if state.receipts else None

    def publish(self, state: HistoryState | None, even_if_unchanged: bool = False) -> None:
        """Retrain, forecast, estimate the impact, write the report and commit it, if the run's inputs are new.

        If another run is published first, the files are checked against its history, and all is done again.
        """
        for _ in range(RACES):
            if state is None or self._attempt(RunInputs.of(state, self.settings, self.drivers), even_if_unchanged):
                return
            if state.withdrawn or any(receipt.removes for receipt in state.receipts):
                raise OvertakenError("Another run was published meanwhile. Look at it, then withdraw again.")
            log.info("Another run was published meanwhile: merging again.")
            state = self.admit(self.steps.read_again(state.receipts))
        raise OvertakenError("Other runs kept being published first. Run again when the store is quieter.")

    def finish(self) -> RunOutcome:
        """Bring latest/ up to date, and see whether a look in the inbox that found nothing should have."""
        if self.steps.dry_run:
            return self.outcome
        self.steps.mirror()
        require_mounted(self.store, self.settings)
        if self.settings.cluster:
            sweep(self.store)
        ledger = self.store.ledger()
        if run := ledger.current:
            self.outcome.as_of, self.outcome.run = run.as_of, run.path
            self.outcome.report = self.store.address("latest/report.html")
            if self._from_inbox and self.outcome.status == "nothing new":
                self._notify_if_late(run.as_of, ledger.late)
        return self.outcome

    def _attempt(self, inputs: RunInputs, even_if_unchanged: bool) -> bool:
        """One attempt of `publish`. False if it lost a race."""
        steps, base = self.steps, inputs.state.base
        if inputs.is_published and not (even_if_unchanged or steps.dry_run):
            return steps.list_unchanged(inputs.state)
        inputs.validate(to_come=self._queued)
        if steps.dry_run:
            draft = steps.produce(inputs, steps.retrain(inputs), [base])
            self.outcome.as_of, self.outcome.report = inputs.as_of, save_report(draft.files, steps.dry_run)
        else:
            self.store.prepare()
            with steps.connect_cluster() as cluster:
                draft = steps.produce(inputs, steps.retrain(inputs), [base], cluster=cluster)
            if not (run := steps.commit(draft, base)):
                return False
            self.outcome.published.append(run.path)
            warning, page = f" {WORSE}" if draft.worse else "", self.store.address(f"{run.path}/report.html")
            self._notify(f"Published the forecast as of {run.as_of}.{warning}\nReport: {page}")
        self.outcome.summary, self.outcome.worse_than_seasonal_naive = draft.files[SUMMARY].decode(), draft.worse
        steps.show(draft.artifacts)
        return True

    def _notify(self, text: str) -> bool:
        return not self.steps.dry_run and self.steps.notify(text)

    def _notify_if_late(self, as_of: str, told: str | None) -> None:
        """The webhook hears once of each late month."""
        if month := lateness.overdue(as_of, datetime.now(UTC), self.settings):
            due = lateness.due(as_of, self.settings)
            self.outcome.late = f"The figures for {month} are late: they were due in {self.settings.inbox} by {due}."
            if month != told and self._notify(self.outcome.late):
                self.store.amend(lambda ledger: ledger.replace(late=month))
