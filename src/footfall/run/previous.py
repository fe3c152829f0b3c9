"""What a run takes from earlier ones: their forecasts, to score them, and their counterfactuals, to save time."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Self, cast

import pandas as pd

from footfall.report.vintages import standing_runs
from footfall.settings import Settings
from footfall.store import DamagedError, Ledger, Run, RunKind, Store

log = logging.getLogger(__name__)

KEPT = "kept/"  # a run's folder of cached counterfactuals
TRACKED_ROWS = 2_000_000  # newest first: 14 years of 1,000 series, or the last six forecasts of 100,000


@dataclass(frozen=True)
class PreviousForecasts:
    """The forecasts of earlier runs, by as-of month and kind. Each is read only if it is needed."""

    tables: Mapping[tuple[str, RunKind], Callable[[], pd.DataFrame]] = field(repr=False)

    @classmethod
    def of(cls, store: Store, ledger: Ledger | None = None) -> Self:
        """Those that the store lists, or that it listed in an earlier `ledger`."""
        runs = standing_runs(ledger or store.ledger())
        return cls({(run.as_of, cast(RunKind, run.status)): partial(store.table, run, "forecast") for run in runs})

    def before(self, as_of: str, kind: RunKind, settings: Settings) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """What was forecast for the months that are known by `as_of`, and the whole of the last forecast of a kind."""
        renamed = {old: settings.current_name(old) for old in settings.rename}
        due, previous, rows = [], None, 0
        for month, status in sorted(self.tables, key=lambda vintage: (vintage[0], vintage[1] == "live"), reverse=True):
            is_previous = previous is None and status == kind
            if month >= as_of or (rows > TRACKED_ROWS and not is_previous):
                continue
            try:
                table = self.tables[month, status]()
            except DamagedError as error:
                log.warning("Left out of the track record: %s", error)
                continue
            table["series"] = table.series.replace(renamed)
            previous = table if is_previous else previous
            if rows <= TRACKED_ROWS:
                due.append(table[table.month <= as_of].assign(as_of=pd.Timestamp(month), kind=status))
                rows += len(due[-1])
        return pd.concat(due, ignore_index=True) if due else pd.DataFrame(), previous


def run_before(ledger: Ledger, as_of: str) -> Run | None:
    """The last live run of the latest month before that one."""
    return next((run for run in standing_runs(ledger) if run.status == "live" and run.as_of < as_of), None)


def cached_counterfactuals(store: Store, runs: Iterable[Run | None]) -> dict[str, bytes]:
    """The counterfactuals that runs left for later ones. They only save time, so damage does not stop the work."""
    try:
        homes = {name: run for run in runs if run for name in store.manifest(run)["files"] if name.startswith(KEPT)}
        return {name.removeprefix(KEPT): store.read(run, name) for name, run in homes.items()}
    except DamagedError as error:
        log.warning("%s", error)
        return {}
