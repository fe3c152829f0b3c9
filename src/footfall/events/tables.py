"""The comparisons of one estimate: in all, and by month, cumulative and by year."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.distribution.quantiles import BATCH, SAMPLES, add_into
from footfall.events.counterfactual import Counterfactual
from footfall.events.effects import VERDICTS, compare
from footfall.events.study import Contrast, EventStudy
from footfall.history.months import Flags, Floats, Indices

KEPT = 64  # of the largest totals, whose monthly paths are drawn along with those of any other

Columns = dict[str, NDArray[Any]]


class Periods(NamedTuple):
    monthly: pd.DataFrame
    cumulative: pd.DataFrame
    yearly: pd.DataFrame


@dataclass(frozen=True)
class EffectTables:
    """Makes the tables of an effect. Periods cost a hundred times a total, so they are made on request."""

    study: EventStudy
    contrast: Contrast
    counterfactual: Counterfactual
    _monthly: dict[int, Floats] = field(default_factory=dict, repr=False)  # totals' paths, by their place

    def total(self) -> pd.DataFrame:
        contrast, rows = self.contrast, np.arange(len(self._names))
        counted = contrast.counted.sum(axis=1, keepdims=True)
        actual, expected = (side.sum(axis=1, keepdims=True) for side in (contrast.actual, contrast.expected))
        usual, ahead = (
            self.study.usual * counted,
            contrast.counted.shape[1] - contrast.counted[:, ::-1].argmax(1)[:, None],
        )
        parts = (
            compare(actual[batch], expected[batch], paths, usual[batch], ahead[batch], self.study.settings.levels)
            for batch, paths in self._whole_windows()
        )
        span = self._span(contrast.window[:, None]) | {"end": self._span(contrast.counted[:, None])["end"]}
        return self._table(rows, _joined(parts), 0, counted > 0, **span, months=counted)

    def periods(self, names: Sequence[str]) -> Periods:
        contrast, months, rows = self.contrast, self.contrast.months, np.flatnonzero(self._names.isin(names))
        year = (months.year - (months.month < self.study.settings.year_starts)).to_numpy()
        years, new_year = np.unique(year, return_index=True)

        def along(values: NDArray[Any], join: np.ufunc = np.add) -> Floats:
            """Each month, each run from the start, each year."""
            runs = join.accumulate(values, 1), join.reduceat(values, new_year, 1)
            return np.concatenate([values, *runs], 1, dtype=float)

        def compared(batch: Indices, paths: Floats) -> Columns:
            usual = self.study.usual[batch] * contrast.counted[batch]
            actual, expected = along(contrast.actual[batch]), along(contrast.expected[batch])
            return compare(actual, expected, along(paths), along(usual), ahead, self.study.settings.levels)

        ahead = along(np.arange(1, len(months) + 1)[None], np.maximum)
        columns = _joined(compared(*batch) for batch in self._by_month(rows))
        counted, count = contrast.counted[rows], len(months)
        in_year = counted[:, None, :] & (years[:, None] == year)
        yearly = {"year": years, **self._span(in_year), "months": in_year.sum(axis=2)}
        return Periods(
            self._table(rows, columns, 0, counted, month=months.to_numpy()),
            self._table(rows, columns, count, counted, month=months.to_numpy()),
            self._table(rows, columns, 2 * count, in_year.any(axis=2), **yearly),
        )

    def grids(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Actual and expected, of the series that were hit by month; NaN in a month that is not counted."""
        contrast, hit = self.contrast, self.study.hit
        actual, expected = (
            np.where(contrast.counted, side, np.nan)[: len(hit)] for side in (contrast.actual, contrast.expected)
        )
        return pd.DataFrame(actual, hit, contrast.months), pd.DataFrame(expected, hit, contrast.months)

    def drawn(self, rows: Indices, summed: bool) -> Iterator[tuple[Indices, Floats]]:
        """The paths of those of the series that were hit, a batch at a time."""
        later = self.study.later_effects(self.contrast.months, self._names[rows])
        for places in _batches(np.arange(len(rows))):
            batch = rows[places]
            yield (
                batch,
                self.counterfactual.paths(self._names[batch], self.contrast.counted[batch], later[places], summed),
            )

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(self.study.names)

    def _untouched(self, totals: Indices) -> Floats:
        """What those totals hold, month by month, beside the members that are inside their windows."""
        hit, actual = len(self.study.hit), self.contrast.actual
        return np.asarray(actual[hit + totals] - self.study.membership[totals] @ actual[:hit])

    def _whole_windows(self) -> Iterator[tuple[Indices, Floats]]:
        """Every name's paths, summed over its window. Each series is drawn once, for itself and for its totals."""
        hit, totals, members = len(self.study.hit), np.arange(len(self.study.totals)), self.study.membership.tocsc()
        sums = self._untouched(totals).sum(1)[:, None, None].repeat(SAMPLES, 2)
        for batch, paths in self.drawn(np.arange(hit), summed=True):
            add_into(sums, members[:, batch], paths)
            yield batch, paths
        yield hit + totals, sums.clip(0)

    def _by_month(self, rows: Indices) -> Iterator[tuple[Indices, Floats]]:
        hit, membership = len(self.study.hit), self.study.membership
        yield from self.drawn(rows[rows < hit], summed=False)
        if wanted := set(rows[rows >= hit] - hit) - self._monthly.keys():
            largest = np.argsort(-membership.sum(axis=1), kind="stable")[: 0 if self._monthly else KEPT]
            totals = np.array(sorted({*wanted, *largest}))
            sums, members = self._untouched(totals)[:, :, None].repeat(SAMPLES, 2), membership[totals].tocsc()
            for batch, paths in self.drawn(np.flatnonzero(members.sum(axis=0)), summed=False):
                add_into(sums, members[:, batch], paths)
            self._monthly.update(zip(totals, sums.clip(0), strict=True))
        for batch in _batches(rows[rows >= hit]):
            yield batch, np.array([self._monthly[row - hit] for row in batch])
        if not len(rows):  # an empty table still has its columns
            yield rows, np.empty((0, len(self.contrast.months), SAMPLES))

    def _span(self, flags: Flags) -> Columns:
        dates = self.contrast.months.to_numpy()
        return {"start": dates[flags.argmax(axis=-1)], "end": dates[::-1][flags[..., ::-1].argmax(axis=-1)]}

    def _table(
        self, rows: Indices, columns: Columns, offset: int, cells: Flags, **labels: NDArray[Any]
    ) -> pd.DataFrame:
        row, column = np.nonzero(cells)
        made = {name: values[row, offset + column] for name, values in columns.items()}
        named = {name: np.broadcast_to(values, cells.shape)[row, column] for name, values in labels.items()}
        verdict = pd.Index(VERDICTS)[made["verdict"]]
        return pd.DataFrame({"series": self._names[rows[row]], **named, **made, "verdict": verdict})


def _batches(rows: Indices) -> Iterator[Indices]:
    return (rows[first : first + BATCH] for first in range(0, len(rows), BATCH))


def _joined(parts: Iterable[Columns]) -> Columns:
    parts = list(parts)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
