"""latest.json: the list of all that a store holds. Each change to it is a pure function that is safe to repeat."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from footfall.errors import FootfallError, SettingsError

FORMAT = 1
Kind = Literal["live", "reconstructed"]


class OvertakenError(FootfallError):
    """Another run became current first. The loser merges again."""


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Record(BaseModel):
    # A later release may add fields within format 1, and this one must not drop them.
    model_config = ConfigDict(frozen=True, extra="allow")

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Run(Record):
    path: str = Field(pattern=r"^runs/\d{4}-\d\d/[\w-]+$")
    as_of: str
    status: Kind | Literal["withdrawn"]
    published: str
    key: str  # of everything that decides the run's results
    manifest: str  # the SHA-256 of manifest.json, which holds those of the other files

    @property
    def id(self) -> str:
        return self.path.rpartition("/")[2]


class Receipt(Record):
    """What became of a delivery."""

    sha256: str
    name: str
    status: Literal["merged", "refused", "withdrawn"]
    received: str = Field(default_factory=timestamp)
    file: str | None = None  # the copy in deliveries/, unless it was too large to take
    run: str | None = None  # the first run that held its figures
    reasons: str | None = None  # the page in refused/
    accepted: str | None = None


class Ledger(Record):
    format: int
    as_of: str | None
    run: str | None
    late: str | None = None  # the month last reported as late
    runs: tuple[Run, ...]
    deliveries: tuple[Receipt, ...]

    @property
    def current(self) -> Run | None:
        return next((run for run in self.runs if run.path == self.run), None)

    @property
    def backfilled_since_current(self) -> bool:
        listed = [run.status for run in self.runs if run.status != "withdrawn"]
        return listed[-1:] == ["reconstructed"]

    def vintages(self, kind: Kind) -> dict[str, Run]:
        """The last word on each as-of month, oldest month first."""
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
        """Note deliveries that made no run. One whose fate is already listed is not listed again."""
        fates = {receipt.sha256: receipt.status for receipt in self.deliveries}
        news = [receipt for receipt in receipts if fates.get(receipt.sha256) != receipt.status]
        return self.but(deliveries=(*self.deliveries, *news))

    def with_run(self, run: Run, base: str | None, receipts: Sequence[Receipt] = ()) -> Self:
        """List a run that was made while `base` was current. A live one becomes current."""
        if any(listed.path == run.path for listed in self.runs):
            return self
        if run.status == "reconstructed":
            if any(listed.path == base and listed.status == "withdrawn" for listed in self.runs):
                raise OvertakenError("The figures were rolled back during the backfill. Start it again.")
            return self.but(runs=(*self.runs, run))
        merged = [receipt.but(run=run.path) for receipt in receipts]
        return self.still_at(base).but(
            run=run.path, as_of=run.as_of, runs=(*self.runs, run), deliveries=(*self.deliveries, *merged)
        )

    def still_at(self, base: str | None) -> Self:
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
        return self.but(
            run=target.path,
            as_of=target.as_of,
            runs=tuple(run.but(status="withdrawn") if run.path in later else run for run in self.runs),
            deliveries=tuple(one.but(status="withdrawn") if one.run in later else one for one in self.deliveries),
        )


EMPTY = Ledger(format=FORMAT, as_of=None, run=None, runs=(), deliveries=())
