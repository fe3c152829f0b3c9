"""What each month of a backfill is allowed to see."""

from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from footfall.edition import Edition, Source
from footfall.errors import SettingsError
from footfall.figures import Figures
from footfall.history import as_of, cut
from footfall.merging import merge
from footfall.settings import Settings
from footfall.settings.forecasting import Span
from footfall.settings.gate import Gate
from footfall.store import Ledger, Run, Store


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
    def of(cls, store: Store, settings: Settings, drivers: pd.DataFrame | None = None) -> Self:
        ledger = store.ledger()
        current = ledger.find()
        return cls(store, settings, ledger, current, Figures.of(store, current).renamed(settings).history, drivers)

    def months(self, wanted: Span) -> list[str]:
        """From the span's start to its end, or to the current run's month."""
        begins, ends = f"{self.history.month.min():%Y-%m}", self.current.as_of
        first, last = wanted.start, wanted.end or ends
        if not begins <= first <= last <= ends:
            raise SettingsError(f"The figures run from {begins} to {ends}. Choose --from and --to within those months.")
        return list(pd.period_range(first, last, freq="M").strftime("%Y-%m"))

    def edition(self, month: str) -> Edition | None:
        """The run of that month, unless too few series reported it for a live run to have been as of it."""
        then = self.ledger.vintages("live").get(month)
        source: Source = "as then delivered" if then else "today's, cut at that month"
        history = cut(self._delivered(then) if then else self.history, month)
        if history.empty or as_of(history) != pd.Timestamp(month):
            return None
        drivers = None if self.drivers is None else _foreseen(cut(self.drivers, month), month, self.settings.horizon)
        return Edition(Figures(history=history), self.settings, drivers, source)

    def done(self, edition: Edition) -> Run | None:
        """The run that an earlier backfill made of the same edition."""
        run = self.ledger.vintages("reconstructed").get(edition.as_of)
        return run if run and run.key == edition.key else None

    def _delivered(self, run: Run) -> pd.DataFrame:
        """An earlier run's history under today's names, without the series that have since been retired."""
        history = self.store.table(run, "history")
        known = self.settings.rename.keys() & set(history.series.unique())
        history = merge(history, None, Gate(rename={old: self.settings.current_name(old) for old in known})).history
        return history[history.series.isin(self.history.series.unique())]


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
