"""The comparisons of one estimate: in all, and by month, cumulative and by year."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.distribution.quantiles import SAMPLES
from footfall.events.case import Case, Sides
from footfall.events.comparison import VERDICTS, compare
from footfall.events.counterfactual import Counterfactual
from footfall.events.figures import Flags, Floats, Places

BATCH = 32  # series whose paths are in memory at once

Columns = dict[str, NDArray[Any]]


class Periods(NamedTuple):
    monthly: pd.DataFrame
    cumulative: pd.DataFrame
    yearly: pd.DataFrame


@dataclass(frozen=True)
class Tables:
    """Periods cost a hundred times what a total does, so they are worked out for the series asked for."""

    case: Case
    sides: Sides
    counterfactual: Counterfactual

    def total(self) -> pd.DataFrame:
        sides, rows = self.sides, np.arange(len(self._names))
        counted = sides.counted.sum(axis=1, keepdims=True)
        actual, expected = (side.sum(axis=1, keepdims=True) for side in (sides.actual, sides.expected))
        usual, ahead = self.case.usual * counted, sides.counted.shape[1] - sides.counted[:, ::-1].argmax(1)[:, None]
        parts = (
            compare(actual[batch], expected[batch], paths, usual[batch], ahead[batch], self.case.settings.levels)
            for batch, paths in self._paths(rows, summed=True)
        )
        span = self._span(sides.window[:, None]) | {"end": self._span(sides.counted[:, None])["end"]}
        return self._table(rows, _joined(parts), 0, counted > 0, **span, months=counted)

    def periods(self, names: Sequence[str]) -> Periods:
        sides, months, rows = self.sides, self.sides.months, np.flatnonzero(self._names.isin(names))
        year = (months.year - (months.month < self.case.settings.year_starts)).to_numpy()
        years, new_year = np.unique(year, return_index=True)

        def along(values: NDArray[Any], join: np.ufunc = np.add) -> Floats:
            """Each month, each run from the start, each year."""
            runs = join.accumulate(values, 1), join.reduceat(values, new_year, 1)
            return np.concatenate([values, *runs], 1, dtype=float)

        def compared(batch: Places, paths: Floats) -> Columns:
            usual = self.case.usual[batch] * sides.counted[batch]
            actual, expected = along(sides.actual[batch]), along(sides.expected[batch])
            return compare(actual, expected, along(paths), along(usual), ahead, self.case.settings.levels)

        ahead = along(np.arange(1, len(months) + 1)[None], np.maximum)
        columns = _joined(compared(*batch) for batch in self._paths(rows, summed=False))
        counted, count = sides.counted[rows], len(months)
        in_year = counted[:, None, :] & (years[:, None] == year)
        yearly = {"year": years, **self._span(in_year), "months": in_year.sum(axis=2)}
        return Periods(
            self._table(rows, columns, 0, counted, month=months.to_numpy()),
            self._table(rows, columns, count, counted, month=months.to_numpy()),
            self._table(rows, columns, 2 * count, in_year.any(axis=2), **yearly),
        )

    def effects(self) -> pd.DataFrame:
        """Series by month; NaN in a month that is not counted."""
        effects = np.where(self.sides.counted, self.sides.actual - self.sides.expected, np.nan)
        return pd.DataFrame(effects, self._names, self.sides.months)

    def drawn(self, rows: Places, summed: bool) -> Iterator[tuple[Places, Floats]]:
        """The paths of those of the series that were hit, a batch at a time."""
        later = self.case.later(self.sides.months, self._names[rows])
        for places in _batches(np.arange(len(rows))):
            batch = rows[places]
            yield batch, self.counterfactual.paths(self._names[batch], self.sides.counted[batch], later[places], summed)

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(self.case.names)

    @cached_property
    def _groups(self) -> Floats:
        """Their paths. Members outside their windows have none, and count as themselves."""
        hit, members = len(self.case.hit), self.case.membership.tocsc()
        paths = (self.sides.actual[hit:] - members @ self.sides.actual[:hit])[:, :, None].repeat(SAMPLES, 2)
        for batch, drawn in self.drawn(np.flatnonzero(members.sum(axis=0)), summed=False):
            groups = np.unique(members[:, batch].indices)
            paths[groups] += (members[:, batch][groups] @ drawn.reshape(len(batch), -1)).reshape(-1, *paths.shape[1:])
        return np.asarray(np.maximum(paths, 0))

    def _paths(self, rows: Places, summed: bool) -> Iterator[tuple[Places, Floats]]:
        hit = len(self.case.hit)
        yield from self.drawn(rows[rows < hit], summed)
        for batch in _batches(rows[rows >= hit]):
            paths = self._groups[batch - hit]
            yield batch, paths.sum(axis=1, keepdims=True) if summed else paths
        if not len(rows):  # an empty table still has its columns
            yield rows, np.empty((0, len(self.sides.months), SAMPLES))

    def _span(self, flags: Flags) -> Columns:
        dates = self.sides.months.to_numpy()
        return {"start": dates[flags.argmax(axis=-1)], "end": dates[::-1][flags[..., ::-1].argmax(axis=-1)]}

    def _table(self, rows: Places, columns: Columns, offset: int, cells: Flags, **labels: NDArray[Any]) -> pd.DataFrame:
        row, column = np.nonzero(cells)
        made = {name: values[row, offset + column] for name, values in columns.items()}
        named = {name: np.broadcast_to(values, cells.shape)[row, column] for name, values in labels.items()}
        verdict = pd.Index(VERDICTS)[made["verdict"]]
        return pd.DataFrame({"series": self._names[rows[row]], **named, **made, "verdict": verdict})


def _batches(rows: Places) -> Iterator[Places]:
    return (rows[first : first + BATCH] for first in range(0, len(rows), BATCH))


def _joined(parts: Iterable[Columns]) -> Columns:
    parts = list(parts)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
