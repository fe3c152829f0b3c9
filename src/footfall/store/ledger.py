"""latest.json: the list of all that a store holds. Each change to it is a pure function that is safe to repeat."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import PurePath
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from footfall.errors import FootfallError, SettingsError

FORMAT = 1
RunKind = Literal["live", "reconstructed"]


class OvertakenError(FootfallError):
    """Another run became current first. The loser merges again."""


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Record(BaseModel):
    # A later release may add fields within format 1, and this one must not drop them.
    model_config = ConfigDict(frozen=True, extra="allow")

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Run(Record):
    """A published run, as the ledger lists it."""

    path: str = Field(pattern=r"^runs/\d{4}-\d\d/[\w-]+$")
    as_of: str
    status: RunKind | Literal["withdrawn"]
    published: str
    key: str  # a hash of everything that decides the run's results
    manifest: str  # the SHA-256 of manifest.json, which holds those of the other files

    @property
    def id(self) -> str:
        return self.path.rpartition("/")[2]


class Awaited(Record):
    """What a correction of a refused file would hold: this month, for these series or a sample of them."""

    month: str | None = None
    series: tuple[str, ...] = ()


class Failure(Record):
    """Why the job's runs do not finish."""

    message: str
    since: str = Field(default_factory=timestamp)


class Receipt(Record):
    """What became of a delivery."""

    sha256: str
    name: str
    status: Literal["merged", "refused", "withdrawn"]
    received: str = Field(default_factory=timestamp)
    file: str | None = None  # the copy in deliveries/, unless it was too large to take
    run: str | None = None  # the first run that held its figures
    reasons: str | None = None  # the page in refused/
    accepted: str | None = None  # the reason given with --accept
    confirmed: tuple[tuple[str, str, float], ...] = ()  # the series, month and value of doubted figures so let in
    reading: dict[str, Any] | None = None  # the settings that it was read with; release 0.1 kept none
    labels: str = ""  # the labels that all its figures share, which may name its site
    names: dict[str, str] = {}  # for each heading, the series that it was stored as, where its site decided that
    stored_names: dict[str, str] = {}  # the stored series' new names, where it was the first of a second site
    roster: str | None = None  # a hash of its series' names
    removes: dict[str, Any] | None = None  # for a withdrawal of figures, which has no file, their span
    withdrawn_by: str | None = None  # the run that withdrew this delivery alone
    habit: dict[str, Any] | None = None  # how it was read, for the next file of its shape: see intake/habits.py
    derived: tuple[str, ...] = ()  # the labels that were left out because an earlier file's were
    unit_size: float | None = None  # what a stored figure of 1 stands for from here on, where a file has said
    factor: float = 1  # what its figures were multiplied by
    resolves: tuple[str, ...] = ()  # the hashes of the refused files that it corrects
    # Of a refused file:
    awaits: Awaited | None = None  # release 0.1 kept none, so any later delivery resolves its refusals
    acceptable: bool = True  # whether a reason could let it in
    in_inbox: bool | None = None  # at the last look; None if it has never been seen there
    dismissed: bool = False

    def supersedes(self, refused: "Receipt") -> bool:
        """Whether a file that was refused earlier no longer waits, now that this one has come."""
        if self.name == refused.name:
            return True
        was_merged = self.status != "refused" and not self.removes
        return was_merged and (refused.awaits is None or refused.sha256 in (self.sha256, *self.resolves))

    @property
    def id(self) -> str:
        """Its hash, or one that also covers the site that it was named for: two sites can send the same bytes."""
        return sha256(f"{self.sha256} {self.names}".encode()).hexdigest() if self.names else self.sha256


class Ledger(Record):
    """Every run in order of publication, and every delivery in order of arrival. `run` is the current one's path."""

    format: int
    as_of: str | None
    run: str | None
    late: str | None = None  # the month last reported as late
    failure: Failure | None = None
    runs: tuple[Run, ...]
    deliveries: tuple[Receipt, ...]

    @property
    def current(self) -> Run | None:
        return next((run for run in self.runs if run.path == self.run), None)

    @property
    def merged(self) -> tuple[Receipt, ...]:
        """The deliveries that the current history is made of, in the order in which they were merged."""
        return tuple(receipt for receipt in self.deliveries if receipt.status == "merged")

    @property
    def refusals(self) -> tuple[Receipt, ...]:
        """The refused deliveries that no later one has superseded."""
        found: list[Receipt] = []
        for one in self.deliveries:
            found = [refused for refused in found if not one.supersedes(refused)]
            if one.status == "refused":
                found.append(one)
        return tuple(found)

    @property
    def waiting(self) -> tuple[Receipt, ...]:
        """Those of `refusals` that have been neither dismissed nor taken out of the inbox."""
        return tuple(one for one in self.refusals if not one.dismissed and one.in_inbox is not False)

    @property
    def backfilled_since_current(self) -> bool:
        listed = [run.status for run in self.runs if run.status != "withdrawn"]
        return listed[-1:] == ["reconstructed"]

    def holds_withdrawn(self, run: Run) -> bool:
        """Whether a run may hold figures that a later one withdrew."""
        later = {listed.path for listed in self.runs[self.runs.index(run) + 1 :]}
        return any(one.withdrawn_by in later and one.run not in later for one in self.deliveries) or any(
            one.removes and one.run in later and one.removes["start"] <= run.as_of for one in self.merged
        )

    def vintages(self, kind: RunKind) -> dict[str, Run]:
        """The latest run of this kind for each as-of month, oldest month first."""
        return dict(sorted({run.as_of: run for run in self.runs if run.status == kind}.items()))

    def find(self, wanted: str | None = None) -> Run:
        """The current run, or one by its id, its path or its as-of month (where a live run comes first)."""
        by_name = {name: run for run in self.runs for name in (run.id, run.path)}
        known = self.vintages("reconstructed") | self.vintages("live") | by_name
        if not self.run:
            raise SettingsError("The store holds no run yet. Check its address, or publish one with `footfall run`.")
        if (wanted or self.run) not in known:
            raise SettingsError(f"The store holds no run {wanted!r}. `footfall runs` lists those that it holds.")
        return known[wanted or self.run]

    def with_receipts(self, receipts: Sequence[Receipt]) -> Self:
        """Note deliveries that made no run. A known fate is listed again only if that changes what waits."""
        fates = {(one.sha256, one.name): one.status for one in self.deliveries}
        waiting = {one.sha256 for one in self.waiting}

        def is_news(one: Receipt) -> bool:
            changes = one.sha256 not in waiting if one.status == "refused" else not waiting.isdisjoint(one.resolves)
            return changes or fates.get((one.sha256, one.name)) != one.status

        return self.replace(deliveries=(*self.deliveries, *filter(is_news, receipts)))

    def with_inbox(self, names: Collection[str]) -> Self:
        """Note which of the refused files lie in the inbox, and which have left it."""
        moved = [one for one in self.refusals if (one.name in names) != bool(one.in_inbox)]
        noted = (one.replace(in_inbox=not one.in_inbox) if one in moved else one for one in self.deliveries)
        return self.replace(deliveries=tuple(noted))

    def dismissed(self, sha256: str) -> Self:
        """Without waiting any longer for a correction of this refused file."""
        given_up = [one for one in self.waiting if one.sha256 == sha256]
        noted = (one.replace(dismissed=True) if one in given_up else one for one in self.deliveries)
        return self.replace(deliveries=tuple(noted))

    def failed(self, message: str) -> Self:
        """With the latest reason for failing, and the time of the first."""
        return self.replace(failure=self.failure.replace(message=message) if self.failure else Failure(message=message))

    def with_run(
        self, run: Run, base: str | None, receipts: Sequence[Receipt] = (), withdrawn: Collection[str] = ()
    ) -> Self:
        """List a run that was made while `base` was current. A live one becomes current.

        It took in the deliveries of `receipts`, and leaves out the earlier ones whose ids are `withdrawn`.
        """
        if any(listed.path == run.path for listed in self.runs):
            return self
        if run.status == "reconstructed":
            if any(listed.path == base and listed.status == "withdrawn" for listed in self.runs):
                raise OvertakenError("The figures were rolled back during the backfill. Start it again.")
            return self.replace(runs=(*self.runs, run))
        gone = {"status": "withdrawn", "withdrawn_by": run.path}
        kept = [
            one.replace(**gone) if one.status == "merged" and one.id in withdrawn else one for one in self.deliveries
        ]
        kept += [receipt.replace(run=run.path) for receipt in receipts]
        self.require_current(base)
        return self.replace(run=run.path, as_of=run.as_of, runs=(*self.runs, run), deliveries=tuple(kept))

    def find_delivery(self, wanted: str) -> Receipt:
        """A merged delivery, by its file's name or the start of its id."""
        name = PurePath(wanted).name
        start = wanted.ljust(8, "?")
        found = {one.id: one for one in self.merged if one.name in (name, wanted) or one.id.startswith(start)}
        if not found:
            raise SettingsError(f"The history holds no delivery {wanted!r}. `footfall runs` lists those that it holds.")
        if len(found) > 1:
            choices = ", ".join(f"{one.id[:8]} (received {one.received}, in {one.run})" for one in found.values())
            raise SettingsError(f"Several deliveries are named {name!r}. Give one of these instead: {choices}.")
        return found.popitem()[1]

    def find_refused(self, wanted: str) -> Receipt | None:
        """One of `refusals`, by its file's name or the start of its hash."""
        name, start = PurePath(wanted).name, wanted.ljust(8, "?")
        return next((one for one in self.refusals if one.name == name or one.sha256.startswith(start)), None)

    def require_current(self, base: str | None) -> Self:
        """This ledger if `base` is still its current run, or else an OvertakenError."""
        if self.run != base:
            raise OvertakenError("Another run was published meanwhile. Try again.")
        return self

    def rollback_target(self, wanted: str | None) -> Run:
        live = [run for run in self.runs if run.status == "live"]
        target = self.find(wanted) if wanted or len(live) < 2 else live[-2]
        if target.status != "live":
            raise SettingsError(f"Run {target.id} is {target.status}. Choose a live one from `footfall runs`.")
        if target.path == self.run:
            remedy = "Choose an earlier one" if len(live) > 1 else "None is earlier: to start afresh, use a new store"
            raise SettingsError(f"Run {target.id} is the current one. {remedy}.")
        return target

    def rolled_back(self, target: Run) -> Self:
        """Withdraw all that came after a run, backfills too: they may rest on the figures being undone."""
        keep = [run.path for run in self.runs].index(target.path) + 1
        later = {run.path for run in self.runs[keep:]}

        def undone(receipt: Receipt) -> Receipt:
            if receipt.run in later:
                return receipt.replace(status="withdrawn", withdrawn_by=None)
            return receipt.replace(status="merged", withdrawn_by=None) if receipt.withdrawn_by in later else receipt

        return self.replace(
            run=target.path,
            as_of=target.as_of,
            runs=tuple(run.replace(status="withdrawn") if run.path in later else run for run in self.runs),
            deliveries=tuple(map(undone, self.deliveries)),
        )


EMPTY = Ledger(format=FORMAT, as_of=None, run=None, runs=(), deliveries=())
