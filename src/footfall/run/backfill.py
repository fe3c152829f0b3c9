"""What each month of a backfill is allowed to see."""

import logging
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Self

import pandas as pd
from joblib import Parallel, delayed

from footfall.distribution.prediction import Model
from footfall.errors import SettingsError
from footfall.forecasting import retrain
from footfall.history import cut, names_in
from footfall.intake.merging import merge
from footfall.run.inputs import Edition, Source
from footfall.run.state import Figures
from footfall.settings import Settings
from footfall.settings.forecasting import Span
from footfall.settings.gate import Gate
from footfall.store import Ledger, Run, Store

log = logging.getLogger(__name__)

WORTH_WORKERS = 8  # months; fewer are trained in less time than a worker takes to load torch


def span(first: str, last: str | None) -> Span:
    """The months asked for, checked before anything else is done."""
    try:
        return Span.of(start=first, end=last)
    except SettingsError as error:
        cause = str(error).replace("setting 'start'", "--from").replace("setting 'end'", "--to")
        raise SettingsError(f"The backfill's months are wrong: {cause}.") from None


@dataclass(frozen=True)
class Hindsight:
    store: Store
    settings: Settings
    ledger: Ledger = field(repr=False)
    current: Run
    history: pd.DataFrame = field(repr=False)
    drivers: pd.DataFrame | None = field(repr=False)

    @classmethod
    def of(
        cls, store: Store, settings: Settings, drivers: pd.DataFrame | None = None, ledger: Ledger | None = None
    ) -> Self:
        ledger = ledger or store.ledger()
        current = ledger.find()
        return cls(store, settings, ledger, current, Figures.of(store, current).renamed(settings).history, drivers)

    def to_do(self, wanted: Span) -> list[str]:
        """The span's months (with no end, up to the current run's) that have no reconstruction as it would now be."""
        begins, ends = f"{self.history.month.min():%Y-%m}", self.current.as_of
        first, last = wanted.start, wanted.end or ends
        if not begins <= first <= last <= ends:
            raise SettingsError(f"The figures run from {begins} to {ends}. Choose --from and --to within those months.")
        done, months = {run.key for run in self.ledger.vintages("reconstructed").values()}, []
        for month in pd.period_range(first, last, freq="M").strftime("%Y-%m"):
            edition = self.edition(month)
            if edition.history.empty or edition.as_of != month:
                log.info("Passed over %s: too few series reported it for a run to be as of that month.", month)
            elif edition.key not in done:
                months.append(month)
        return months

    def edition(self, month: str) -> Edition:
        then = self.ledger.vintages("live").get(month)
        source: Source = "as then delivered" if then else "today's, cut at that month"
        history = cut(self._delivered(then) if then else self.history, month)
        drivers = None if self.drivers is None else _foreseen(cut(self.drivers, month), month, self.settings.horizon)
        return Edition(Figures(history=history), self.settings, drivers, source)

    def models(self, months: Sequence[str]) -> Generator[Model]:
        """Each month's model, in order. Training is half of the work, so two other processes get on with it."""
        workers = 2 if len(months) >= WORTH_WORKERS and self.settings.retrain else 1
        jobs = (delayed(retrain)(one.panel, one.drivers) for one in map(self.edition, months))
        # Idle workers leave by themselves, as they must if this process is killed.
        pool = Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None, idle_worker_timeout=10)
        yield from pool(jobs)

    def _delivered(self, run: Run) -> pd.DataFrame:
        """An earlier run's history under today's names, without the series that have since been retired."""
        history = self.store.table(run, "history", categorical=["series"])
        known = self.settings.rename.keys() & set(names_in(history))
        history = merge(history, None, Gate(rename={old: self.settings.current_name(old) for old in known})).history
        return history[history.series.isin(names_in(self.history))]


def _foreseen(drivers: pd.DataFrame, month: str, horizon: int) -> pd.DataFrame | None:
    """What was expected of the drivers then is not recorded, so each is taken to repeat its last twelve months."""
    if drivers.empty:
        return None
    known = drivers.pivot(index="month", columns="series", values="value")
    year = pd.date_range(end=month, periods=12, freq="MS", unit="us")
    ahead = pd.date_range(month, periods=max(horizon, 12) + 1, freq="MS", unit="us", name="month")[1:]
    last = known.reindex(known.index.union(year)).ffill().bfill().loc[year]
    repeated = last.iloc[[step % 12 for step in range(len(ahead))]].set_axis(ahead)
    return pd.concat([drivers, repeated.melt(ignore_index=False).reset_index()], ignore_index=True)
