"""The comparisons of one estimate: in all, and by month, cumulative and by year."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from footfall.distribution.sums import sampled_sums
from footfall.events.counterfactual import Counterfactual
from footfall.events.effects import VERDICTS, compare
from footfall.events.study import Contrast, EventStudy
from footfall.history.months import Flags, Floats, Indices, year_start
from footfall.history.table import among

KEPT = 64  # totals, at most, whose monthly paths are drawn along with the summary's and kept
COMPARED = 256  # series times spans whose paths are compared at once, in the processor's cache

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
    _monthly: dict[int, Floats] = field(default_factory=dict, repr=False)  # those paths, by the total's row

    def total(self) -> pd.DataFrame:
        contrast, rows = self.contrast, np.arange(len(self._names))
        counted = contrast.counted.sum(axis=1, keepdims=True)
        actual, expected = (side.sum(axis=1, keepdims=True) for side in (contrast.actual, contrast.expected))
        usual, ahead = (
            self.study.usual * counted,
            contrast.counted.shape[1] - contrast.counted[:, ::-1].argmax(1)[:, None],
        )

        def compared(batch: Indices, paths: Floats, untouched: Floats) -> Columns:
            return compare(
                actual[batch], expected[batch], paths, untouched, usual[batch], ahead[batch], self.study.settings.levels
            )

        columns = self._columns(compared, rows, np.ones((1, len(contrast.months)), bool))
        span = self._span(contrast.window[:, None]) | {"end": self._span(contrast.counted[:, None])["end"]}
        return self._table(rows, columns, 0, counted > 0, **span, months=counted)

    def periods(self, names: Sequence[str]) -> Periods:
        contrast, months, rows = self.contrast, self.contrast.months, np.flatnonzero(among(self._names, names))
        year = np.array([year_start(month, self.study.settings.year_starts).year for month in months])
        years, new_year = np.unique(year, return_index=True)

        def along(values: NDArray[Any], join: np.ufunc = np.add) -> Floats:
            """Each month, each run from the start, each year."""
            runs = join.accumulate(values, 1), join.reduceat(values, new_year, 1)
            return np.concatenate([values, *runs], 1, dtype=float)

        def compared(batch: Indices, paths: Floats, untouched: Floats) -> Columns:
            usual = self.study.usual[batch] * contrast.counted[batch]
            actual, expected = along(contrast.actual[batch]), along(contrast.expected[batch])
            return compare(
                actual, expected, along(paths), along(untouched), along(usual), ahead, self.study.settings.levels
            )

        ahead = along(np.arange(1, len(months) + 1)[None], np.maximum)
        columns = self._columns(compared, rows, np.eye(len(months), dtype=bool))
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

    def drawn(self, weights: sparse.csr_array, *spans: Flags) -> Iterator[tuple[Indices, Floats]]:
        """The paths of weighted sums of the series that were hit, as `sampled_sums` gives them."""
        counterfactual, months, hit = self.counterfactual, self.contrast.months, np.unique(weights.indices)
        names = self._names[hit]
        counting = counterfactual.counting(names, self.contrast.counted[hit], self.study.later_effects(months, names))
        leaves = sparse.eye_array(len(counterfactual.series), format="csr")[counterfactual.series.get_indexer(names)]
        window = np.eye(counting.centre.shape[1], dtype=bool)[counterfactual.columns[: len(months)]]
        for sums, paths in sampled_sums([counting], weights[:, hit] @ leaves, *(own @ window for own in spans)):
            yield sums, paths[0]

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(self.study.names)

    def _columns(self, compared: Callable[[Indices, Floats, Floats], Columns], rows: Indices, spans: Flags) -> Columns:
        """What `compared` makes of those rows' paths, and of what a total holds in parts outside their windows."""
        hit, actual = len(self.study.hit), self.contrast.actual
        weights = sparse.vstack([sparse.eye_array(hit), self.study.membership], "csr")[rows]
        untouched = (actual[rows] - weights @ actual[:hit]) @ spans.T
        places, parts, size = [], [], COMPARED // len(spans)
        for batch, paths in self._paths(rows, weights, spans):
            places.append(batch)
            for start in range(0, max(len(batch), 1), size):
                few, own = batch[start : start + size], paths[start : start + size]
                parts.append(compared(rows[few], (own + untouched[few, :, None]).clip(0), untouched[few]))
        order = np.concatenate(places).argsort()
        return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}

    def _paths(self, rows: Indices, weights: sparse.csr_array, spans: Flags) -> Iterator[tuple[Indices, Floats]]:
        """Places among the rows, with their paths. A total needs all of its parts drawn, so a few totals' are kept."""
        kept, several = np.isin(rows, list(self._monthly)), np.diff(weights.indptr) > 1
        fresh, months = np.flatnonzero(~kept), np.eye(spans.shape[1], dtype=bool)
        keeping = len(self.study.totals) <= KEPT
        if len(fresh) or not len(rows):  # an empty table still has its columns
            for batch, paths in self.drawn(weights[fresh], spans, months if keeping else spans):
                if keeping and several[fresh[batch]].all():
                    self._monthly.update(zip(rows[fresh[batch]], paths, strict=True))
                    paths = np.einsum("sm,nmk->nsk", spans, paths)
                yield fresh[batch], paths
        for place in np.flatnonzero(kept)[:, None]:
            yield place, np.einsum("sm,mk->sk", spans, self._monthly[rows[place[0]]])[None]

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
