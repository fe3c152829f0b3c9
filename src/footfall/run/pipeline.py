"""The rules of a run: which files are merged, when a history is new, and what the loser of a race does."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from footfall.errors import DataError, SettingsError
from footfall.history import names_in
from footfall.intake.aligning import require_gate_names
from footfall.intake.inbox import ReceivedFile, by_month, printable
from footfall.intake.sites import sites_in
from footfall.intake.verdict import Verdict
from footfall.reading.targets import with_targets_read
from footfall.run.corrections import Coverage, corrected
from footfall.run.health import REPORT, Health, forget_noted_failure, late_sentence
from footfall.run.inputs import RunInputs
from footfall.run.mount_check import require_mounted
from footfall.run.notifications import Notification, beat, send
from footfall.run.outcome import RunOutcome
from footfall.run.state import HistoryState
from footfall.run.steps import Steps
from footfall.run.warm_up import compile_in_background
from footfall.store import Ledger, OvertakenError, connect, is_remote
from footfall.store.ledger import Awaited
from footfall.store.scratch import sweep

log = logging.getLogger(__name__)

RACES = 50  # each lost one means that another run was published


class Pipeline:
    """One run, from `receive` through `admit` and `publish` to `finish`.

    `accept` is a reason to overrule the gate. A `routine` run is the one that the job repeats: if it finishes, the job
    is no longer failing.
    """

    def __init__(self, steps: Steps, accept: str | None = None, routine: bool = False) -> None:
        steps = replace(steps, settings=with_targets_read(steps.settings).renamed())
        self.steps, self.settings, self.store, self.accept = steps, steps.settings, steps.store, accept
        self.routine, self.drivers = routine, steps.read_drivers()
        self.outcome = RunOutcome(dry_run=bool(steps.dry_run))
        self._from_inbox = False
        self._queued: set[str] = set()  # the series of all files received, which settings may already name

    def receive(self, addresses: Sequence[str]) -> Iterator[list[ReceivedFile]]:
        """The files named, as one batch; or without any, the inbox's new files as a batch for each month."""
        inbox = None if addresses else self.settings.inbox
        files = self.steps.read_inbox(inbox) if inbox else self._read_named(addresses)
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
        compile_in_background()
        state = replace(state, queued=tuple(file.labels for file in batch))
        series = [set(state.receipt(file, settings).names.values() or names_in(file.table)) for file in batch]
        together = Counter(name for names in series for name in names)
        merged = []
        for names in series:
            file = batch.pop(0)
            elsewhere = [name for name, files in together.items() if files > (name in names)]
            verdict = self.steps.check(file, state, self.accept, elsewhere)
            if isinstance(verdict, Verdict) and verdict.passed:
                state = self.steps.merge(file, state, verdict)
                merged.append(Coverage.of(file, state.receipts[-1].names.values() or names, settings))
            else:
                self._refuse(file, verdict, Coverage.of(file, names, settings).awaited(state))
        if not merged:
            return None
        *others, last = state.receipts
        resolves = corrected(self.store.ledger().refusals, merged, settings)
        return replace(state, receipts=(*others, last.replace(resolves=resolves)))

    def publish(self, state: HistoryState | None, even_if_unchanged: bool = False) -> None:
        """Retrain, forecast, estimate the impact, write the report and commit it, if the run's inputs are new.

        If another run is published first, the files are checked against its history, and all is done again.
        """
        for _ in range(RACES):
            if state is None:
                return
            inputs = RunInputs.of(state, self.settings, self.drivers)
            if even_if_unchanged or self.steps.dry_run or not inputs.is_published:
                inputs = self._validated(inputs).packed()
                state = inputs.state  # so that nothing here holds the unpacked history
                done = self._attempt(inputs)
            else:
                done = self.steps.list_unchanged(state)
            if done:
                return
            if state.withdrawn or any(receipt.removes for receipt in state.receipts):
                raise OvertakenError("Another run was published meanwhile. Look at it, then withdraw again.")
            log.info("Another run was published meanwhile: merging again.")
            state = self.admit(self.steps.read_again(state.receipts))
        raise OvertakenError("Other runs kept being published first. Run again when the store is quieter.")

    def finish(self) -> RunOutcome:
        """Bring latest/ up to date, and see how the job is."""
        if self.steps.dry_run:
            return self.outcome
        self.steps.mirror()
        require_mounted(self.store, self.settings)
        if self.settings.cluster:
            sweep(self.store)
        ledger = self.store.ledger()
        if ledger.refusals and self.settings.inbox and self._from_inbox:
            names = {printable(entry.name) for entry in connect(self.settings.inbox).entries()}
            ledger = self.store.amend(lambda now: now.with_inbox(names))
        if self.routine:
            forget_noted_failure(self.settings)
            if ledger.failure:
                ledger = self.store.amend(lambda now: now.replace(failure=None))
        self.outcome.health = health = Health.of(ledger, self.settings)
        if run := ledger.current:
            self.outcome.as_of, self.outcome.run, self.outcome.report = run.as_of, run.path, self.store.address(REPORT)
        if health.overdue and self._from_inbox and not (self.outcome.published or self.outcome.refused):
            self._report_late(ledger, health.overdue)
        if self.routine and health.state == "healthy":
            beat(self.settings)
        return self.outcome

    def _read_named(self, addresses: Sequence[str]) -> list[ReceivedFile]:
        """A bare name that is no file here is looked for in the inbox, and then among the refused files' copies."""
        found, copies, inbox = [], [], self.settings.inbox
        for address in addresses:
            if is_remote(address) or Path(address).name != address or Path(address).exists():
                found.append(address)
            elif inbox and address in (names := {printable(one.name): one.name for one in connect(inbox).entries()}):
                found.append(connect(inbox).address(names[address]))
            elif (refused := self.store.ledger().find_refused(address)) and refused.file:
                copies.append(refused)
            else:
                found.append(address)
        return self.steps.read_files(found) + (self.steps.read_again(copies) if copies else [])

    def _refuse(self, file: ReceivedFile, problem: Verdict | DataError, awaits: Awaited) -> None:
        self.outcome.refused.append(refused := self.steps.refuse(file, problem, awaits))
        if refused.page:
            send(Notification.refused(refused.reasons, refused.page, self.settings), self.settings)

    def _validated(self, inputs: RunInputs) -> RunInputs:
        compile_in_background()
        from footfall.run.planning import require_plan  # it loads the model, which a look at nothing new is spared

        inputs.validate(to_come=self._queued)
        require_plan(inputs, self.store, self._queued)
        self._warn_of_new_unit(inputs)
        return inputs

    def _attempt(self, inputs: RunInputs) -> bool:
        """One attempt of `publish`. False if it lost a race."""
        from footfall.run.draft import SUMMARY, save_report

        steps, base = self.steps, inputs.state.base
        if steps.dry_run:
            draft = steps.produce(inputs, steps.retrain(inputs), [base])
            self.outcome.as_of, self.outcome.report = inputs.as_of, save_report(draft.files, steps.dry_run)
            steps.show(draft.artifacts, None)
        else:
            self.store.prepare()
            with steps.connect_cluster() as cluster:
                draft = steps.produce(inputs, steps.retrain(inputs), [base], cluster=cluster)
            if not (run := steps.commit(draft, base)):
                return False
            self.outcome.published.append(run.path)
            steps.show(draft.artifacts, f"{run.path}/report.html")
            summary, page = draft.files[SUMMARY].decode(), draft.files.get("report.html")
            send(Notification.published(run, summary, page, self.settings), self.settings)
        self.outcome.summary, self.outcome.worse_than_seasonal_naive = draft.files[SUMMARY].decode(), draft.worse
        return True

    def _warn_of_new_unit(self, inputs: RunInputs) -> None:
        """It multiplies every figure in the report, and no check of a delivery can see that."""
        base, now = inputs.state.base, inputs.settings.unit_size
        if base and (then := self.store.manifest(base)["settings"].get("unit_size", now)) != now:
            log.warning(
                "A figure of 1 now stands for %s, and in the last report for %s. If that is wrong, correct "
                "`unit_size` and run again.",
                *(f"{size:,.15g}" for size in (now, then)),
            )

    def _report_late(self, ledger: Ledger, month: str) -> None:
        """People hear once of each late month."""
        self.outcome.late = text = late_sentence(ledger, self.settings, month)
        if month != ledger.late and send(Notification("warning", f"{month} is late", text), self.settings):
            self.store.amend(lambda now: now.replace(late=month))
