"""The history without its seasons, moving holidays and weekends, and its underlying trend.

Leaves are adjusted, and a total is the sum of its leaves (indirect adjustment), so that everything adds up.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import correlate1d
from scipy.special import ndtr, ndtri

from footfall.errors import SettingsError
from footfall.history import DORMANT
from footfall.history.months import YEAR, Flags, Floats, Indices, run_totals
from footfall.history.panel import Panel
from footfall.history.status import Status
from footfall.lightning_module.decomposition import decompose
from footfall.parallel import Job, batches_of
from footfall.settings.forecasting import Declared

SPAN = 6  # months over which the trend's direction is told
MIN_CHANCE = 0.8  # for it to be called up, down or steady
MIN_CHANGE = 0.0051  # a smaller change would be written as 0%, and is neither
STEADY = 0.02  # the change within which a trend is steady
MIN_SEASONAL_MONTHS = 18  # with fewer, seasons cannot be told from growth, and are left in
MIN_DIRECTION_MONTHS = 2 * YEAR
SHARD = 1024  # series that a thread has in memory at once
CENTRED_YEAR = np.r_[0.5, np.ones(YEAR - 1), 0.5] / YEAR


class Grids(NamedTuple):
    """Names by months. Blank before a series opened and after it ended."""

    value: pd.DataFrame
    adjusted: pd.DataFrame
    trend: pd.DataFrame


class Adjustment:
    """The seasonal adjustment of one panel. A leaf is smoothed when it is first needed, and only once."""

    def __init__(self, panel: Panel[Declared]) -> None:
        self.panel = panel
        # Rows are filled from the top, as leaves are smoothed, so that the rest take no memory.
        self._factors, self._trend = np.zeros((2, *panel.figures.shape), np.float32)
        self._variance, self._places = np.zeros(len(panel.leaves)), np.full(len(panel.leaves), -1)
        self._first = int(panel.months[0].to_period("M").ordinal)

    def table(self, names: Sequence[str], last: int | None = None) -> pd.DataFrame:
        """`grids`, with a row for each name and month of its life: series, month, value, adjusted and trend."""
        grids = self.grids(names, last)
        rows, columns = np.nonzero(grids.trend.notna().to_numpy())
        cells = {name: grid.to_numpy()[rows, columns] for name, grid in grids._asdict().items()}
        return pd.DataFrame({"series": grids.value.index[rows], "month": grids.value.columns[columns], **cells})

    def grids(self, names: Sequence[str], last: int | None = None) -> Grids:
        """Those leaves and totals by the `last` months, or by all: as reported, adjusted, and their trends."""
        panel, months = self.panel, slice(-(last or 0), None)
        names = [names] if isinstance(names, str) else list(names)
        if unknown := [name for name in names if name not in panel.hierarchy.rows]:
            raise SettingsError(f"There is no series {unknown[0]!r}. Choose from the outlook's names.")
        matrix = panel.hierarchy.matrix(names)
        rows = np.unique(matrix.indices)
        matrix, cells = matrix[:, rows], (self._smoothed(rows), months)
        factors, trend = self._factors[cells], self._trend[cells].astype(float)
        # A month out of season says nothing of the level, so the trend stands in for it.
        adjusted = np.divide(panel.estimated[rows, months], factors, out=trend.copy(), where=factors > 0)
        value, alive = panel.actuals(names, last), matrix @ self._alive(rows, months) > 0
        sums = (np.where(alive, matrix @ grid, np.nan) for grid in (adjusted, trend))
        return Grids(value, *(pd.DataFrame(grid, value.index, value.columns) for grid in sums))

    def directions(self, names: Sequence[str]) -> pd.DataFrame:
        """By name, the trend's `change` over the last SPAN months, in per cent, with `lo80` and `hi80`; the `chance`
        that it rose; and its `direction`: up, down, steady, unclear, or unknown where there are too few figures.
        """
        panel, (value, _, trend) = self.panel, self.grids(names, MIN_DIRECTION_MONTHS)
        matrix, rows = panel.hierarchy.matrix(value.index), panel.leaves.get_indexer(value.index)
        with np.errstate(divide="ignore", invalid="ignore"):
            change = np.log(trend.iloc[:, -1] / trend.iloc[:, -1 - SPAN]).to_numpy()
        variance, totals = self._variance[rows], np.flatnonzero(rows < 0)
        if len(totals):  # their leaves' errors go together, so only a total's own figures tell how sure it is
            held = np.unique(matrix[totals].indices)
            counted, summing, places = panel.status[held] == Status.COUNTED, matrix[totals][:, held], self._places[held]
            summed = summing @ np.where(counted, panel.figures[held], self._trend[places] * self._factors[places])
            seen = summing @ counted > 0
            _, own, variance[totals] = _decomposed(self._first, summed, seen, ~seen & (summed == 0))
            with np.errstate(divide="ignore", invalid="ignore"):
                variance[totals] += (np.log(own[:, -1] / own[:, -1 - SPAN]) - change[totals]) ** 2
        lately = matrix @ (panel.status[:, -SPAN:] == Status.COUNTED) > 0
        old_enough = (trend.count(axis=1) >= MIN_DIRECTION_MONTHS).to_numpy()
        known = old_enough & (lately.sum(1) > 1) & np.isfinite(change + variance)
        change, deviation = np.where(known, change, np.nan), np.sqrt(variance).clip(1e-4)
        chance, reach = ndtr(change / deviation), ndtri(0.9) * deviation
        steady = ndtr((STEADY - change) / deviation) - ndtr((-STEADY - change) / deviation) >= MIN_CHANCE
        up, down = (chance >= MIN_CHANCE) & (change >= MIN_CHANGE), (chance <= 1 - MIN_CHANCE) & (change <= -MIN_CHANGE)
        cases = {"unknown": ~known, "up": up, "down": down, "steady": steady}
        ends = {"change": change, "lo80": change - reach, "hi80": change + reach}
        columns = {name: 100 * np.expm1(logs) for name, logs in ends.items()} | {"chance": chance}
        direction = np.select(list(cases.values()), list(cases), "unclear")
        return pd.DataFrame(columns | {"direction": direction}, value.index)

    def _alive(self, rows: Indices, months: slice = slice(None)) -> Flags:
        """From each leaf's opening, until it ends."""
        status = self.panel.status[rows, months]
        gone = (status == Status.NOT_REPORTED) & ~self.panel.awaited[rows, months]
        return np.asarray((status != Status.NOT_YET_OPEN) & ~gone)

    def _smoothed(self, rows: Indices) -> Indices:
        """Where those leaves' factors and trends are, once any that lack them have been smoothed."""
        batches = batches_of(rows[self._places[rows] < 0], SHARD)
        job = Job("Adjusting for season", _decomposed, [self._first], self._observed, batches)
        for own, (factors, trend, variance) in zip(batches, job.results(), strict=True):
            places = self._places.max() + 1 + np.arange(len(own))
            closed = run_totals(self.panel.status[own] == Status.CLOSED) > DORMANT
            self._factors[places], self._trend[places] = factors, np.where(self._alive(own) & ~closed, trend, 0)
            self._variance[own], self._places[own] = variance, places
        return self._places[rows]

    def _observed(self, rows: Indices) -> tuple[Floats, Flags, Flags]:
        """Some leaves' figures, which of those count, and which months are out of season."""
        hierarchy, status = self.panel.hierarchy, self.panel.status[rows]
        remainders = np.isin(rows, [hierarchy.rows[name] for name in hierarchy.remainders])
        # A remainder is ignored while it held a part that is now listed, but its total's trend needs those years.
        seen = (status == Status.COUNTED) | ((status == Status.IGNORED) & remainders[:, None])
        return self.panel.figures[rows], seen, status == Status.OUT_OF_SEASON


def _decomposed(first: int, figures: Floats, seen: Flags, off: Flags) -> tuple[Floats, Floats, Floats]:
    """Seasonal factors, the trend, and the variance of its log's change, from the figures that are `seen`.

    The factors average 1 over a year, with 0 for the months that are `off` season.
    """
    positive = seen & (figures > 0)
    least = figures.min(1, where=positive, initial=np.inf, keepdims=True)
    # Where the smallest count keeps coming, a zero is the next one down. Elsewhere it means that nobody could come.
    small = (figures == least).sum(1, keepdims=True) > 2
    small &= (figures > least).any(1, where=positive, keepdims=True)
    zeros = seen & ~positive
    shut = zeros & (~small | (run_totals(zeros) >= YEAR))
    used = seen & ~shut
    logs = np.log(np.where(positive, figures, np.where(used, least / 2, np.nan)))
    made = decompose(logs, int(first), SPAN)

    trend, factors = np.exp(made.trend, dtype=float), np.exp(made.season, dtype=float)
    young = np.logical_or.accumulate(used, 1).sum(1) < MIN_SEASONAL_MONTHS
    factors[young], trend[young] = 1, _moving_mean(np.where(used, figures, np.nan)[young])
    # Before a series opened, it had the closed season that it has had since.
    opening = used.argmax(1)[:, None]
    months = np.arange(figures.shape[1])
    later = np.where(months < opening, opening + (months - opening) % YEAR, months).clip(max=months[-1])
    factors[np.take_along_axis(off, later, 1)] = 0
    padded = np.hstack([factors[:, :YEAR], factors, factors[:, -YEAR:]])
    mean = correlate1d(padded, CENTRED_YEAR)[:, YEAR:-YEAR].clip(1e-9)
    factors, trend = factors / mean, trend * mean
    # A trend of logs runs below the mean of a noisy series: Duan's (1983) smearing estimate puts it back.
    ratios = np.divide(figures, factors * trend, out=np.zeros_like(trend), where=used & (factors * trend > 0))
    smearing = ratios.clip(max=5).sum(1, keepdims=True) / used.sum(1, keepdims=True).clip(1)
    return factors, np.where(shut, 0, trend * smearing), made.change_variance.astype(float)


def _moving_mean(values: Floats) -> Floats:
    means = pd.DataFrame(values.T).rolling(5, 1, center=True).mean()
    return np.asarray(means.ffill().bfill().fillna(0).to_numpy().T)
