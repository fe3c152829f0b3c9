"""Many monthly series and their drivers as arrays, which is how a run hands them to a method."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history import DORMANT
from footfall.history.months import YEAR, Floats, Indices, after_last, month_range, months_between, shifted
from footfall.history.past import Past
from footfall.history.status import Status, statuses
from footfall.languages import Message
from footfall.settings.forecasting import Declared

LENGTH = 14 * YEAR  # months that a batch holds, at most
SHARED = -1  # the owner of a driver that drives every series


class SeriesBatch(NamedTuple):
    values: Floats  # series x months, NaN where there is no figure to learn from
    first: int  # the first month, counted from January 1970
    drivers: Floats = np.empty((0, 0))  # drivers x the same months, and then those to be forecast
    owners: Indices = np.empty(0, int)  # the row of the series that each drives, or SHARED

    @classmethod
    def of(cls, pasts: Sequence[Past], origin: pd.Timestamp, horizon: int = 0) -> tuple[Self, Floats]:
        """The series that are still going, with the cells hidden that a run would hide.

        With them comes a factor for the forecast of each past and step: 0 out of season, and NaN if it is left out.
        """
        origin = origin.tz_localize(None).to_period("M").start_time
        count = 1 + max([YEAR, *(months_between(past.values.index[0], origin) for past in pasts if len(past.values))])
        months = month_range(shifted(origin, 1 - count), count + horizon)
        figures = np.array([_by_month(past.values, months)[:count] for past in pasts])
        status = statuses(figures, list(map(str, range(len(pasts)))), months[:count], Declared())
        values = np.where(status == Status.COUNTED, figures, np.nan)[:, -LENGTH:]
        going = (after_last(~np.isnan(figures)).sum(1) <= DORMANT) & ~np.isnan(values).all(1)
        if not going.any():
            raise DataError(Message("failure.no_recent_figure"))
        in_season = status[:, np.arange(horizon) % YEAR - YEAR] != Status.OUT_OF_SEASON
        months = months[max(count - LENGTH, 0) :]
        known = [_by_month(past.known, months).T for past in compress(pasts, going)]
        drivers = pd.DataFrame(
            np.vstack(known), [name for past in compress(pasts, going) for name in past.known], months
        )
        batch = cls(values[going], months[0].to_period("M").ordinal)
        owners = np.repeat(np.arange(len(known)), list(map(len, known)))
        return batch.driven_by(drivers, owners), np.where(going[:, None], in_season, np.nan)

    def driven_by(self, drivers: pd.DataFrame, owners: Indices) -> Self:
        """With a table of drivers by months, none of which may lack a month to come."""
        missing = drivers.iloc[:, self.values.shape[1] :].isna()
        for row, column in np.argwhere(missing)[:1]:
            raise DataError(
                Message(
                    "failure.driver_gap",
                    name=missing.index[row],
                    month=missing.columns[column],
                    last=missing.columns[-1],
                )
            )
        return self._replace(drivers=drivers.to_numpy(float), owners=owners)

    def driver_rows(self) -> list[list[int]]:
        """For each series, the rows of its drivers."""
        places = pd.Series(self.owners).groupby(self.owners).indices
        return [[*places.get(SHARED, []), *places.get(row, [])] for row in range(len(self.values))]

    def pasts(self, reach: int = 0) -> Iterator[Past]:
        """Each series from its first figure to its last. Drivers are held at their last values up to `reach` months."""
        months = month_range(pd.Timestamp(np.datetime64(int(self.first), "M")), self.values.shape[1] + reach)
        for values, rows in zip(self.values, self.driver_rows(), strict=True):
            start, end = np.flatnonzero(~np.isnan(values))[[0, -1]]
            given = self.drivers[rows].T.take(range(len(months)), axis=0, mode="clip") if rows else None
            known = None if given is None else pd.DataFrame(given, months)
            yield Past.of(pd.Series(values[start : end + 1], months[start : end + 1]), known)


def _by_month(table: pd.Series | pd.DataFrame, months: pd.DatetimeIndex) -> Floats:
    """Its rows for those months, whichever day of the month its index has. NaN where it has none."""
    own = table.index.tz_localize(None).to_numpy().astype("datetime64[M]")
    places = (own - np.datetime64(months[0], "M")).astype(int)
    inside, found = (places >= 0) & (places < len(months)), np.full((len(months), *table.shape[1:]), np.nan)
    found[places[inside]] = table.to_numpy(float)[inside]
    return found
