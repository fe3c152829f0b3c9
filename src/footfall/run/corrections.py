"""What a refused file leaves wanting, and whether other files supply it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from heapq import nsmallest
from typing import Self

from footfall.history import names_in
from footfall.history.months import shifted
from footfall.intake.inbox import ReceivedFile
from footfall.run.state import HistoryState
from footfall.settings import Settings
from footfall.store import Receipt
from footfall.store.ledger import Awaited

SAMPLE = 20  # series that stand for all of a refused file's, since the ledger must stay small


@dataclass(frozen=True)
class Coverage:
    """The series and months that a file holds. It outlives the file's figures, which are let go once merged."""

    name: str
    series: set[str]
    months: set[str]

    @classmethod
    def of(cls, file: ReceivedFile, series: Collection[str], settings: Settings) -> Self:
        """`series` are the names that the file's figures would be stored under."""
        months = {f"{month:%Y-%m}" for month in file.table.month.dropna().unique()}
        return cls(file.name, set(map(settings.current_name, series)), months)

    def awaited(self, state: HistoryState) -> Awaited:
        """Its newest month that can be true. A file that could not be read is taken for the next delivery."""
        now = f"{datetime.now(UTC):%Y-%m}"
        if past := [month for month in self.months if month <= now]:
            return Awaited(month=max(past), series=tuple(nsmallest(SAMPLE, self.series)))
        if state.history is None:
            return Awaited()
        last = state.history.month.max()
        reporting = names_in(state.history[state.history.month == last])
        return Awaited(month=f"{shifted(last, 1):%Y-%m}", series=tuple(nsmallest(SAMPLE, reporting)))


def corrected(waiting: Sequence[Receipt], merged: Sequence[Coverage], settings: Settings) -> tuple[str, ...]:
    """The hashes of the refusals that these files correct: by name, or by holding the month for most of the series."""

    def is_corrected(refused: Receipt) -> bool:
        if not (awaits := refused.awaits) or not awaits.month or any(one.name == refused.name for one in merged):
            return True
        holders = [one.series for one in merged if awaits.month in one.months]
        held = sum(any(settings.current_name(name) in series for series in holders) for name in awaits.series)
        return 2 * held > len(awaits.series)

    return tuple(refused.sha256 for refused in waiting if is_corrected(refused))
