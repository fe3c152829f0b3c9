"""The comparisons of one estimate: by month, cumulative, by year and in all."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.events.case import Case, Sides
from footfall.events.comparison import VERDICTS, compare
from footfall.events.counterfactual import Counterfactual
from footfall.events.figures import Flags, Floats

BATCH = 64  # series whose paths are in memory at once


@dataclass(frozen=True)
class Tables:
    total: pd.DataFrame
    monthly: pd.DataFrame
    cumulative: pd.DataFrame
    yearly: pd.DataFrame


def tabulate(case: Case, sides: Sides, counterfactual: Counterfactual) -> Tables:
    months, count = sides.months, len(sides.months)
    year = (months.year - (months.month < case.settings.year_starts)).to_numpy()
    years, new_year = np.unique(year, return_index=True)

    def periods(values: NDArray[Any], join: np.ufunc = np.add) -> Floats:
        """Along the months: each month, each run from the start, each year."""
        return np.concatenate([values, join.accumulate(values, 1), join.reduceat(values, new_year, 1)], 1, dtype=float)

    ahead = periods(np.arange(1, count + 1)[None], np.maximum)
    actual, expected, usual = periods(sides.actual), periods(sides.expected), periods(case.usual * sides.counted)
    parts = [
        compare(actual[rows], expected[rows], periods(paths), usual[rows], ahead, case.settings.levels)
        for rows, paths in _with_groups(case, sides, counted_paths(case, sides, counterfactual))
    ]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def table(offset: int, cells: Flags, **labels: NDArray[Any]) -> pd.DataFrame:
        row, column = np.nonzero(cells)
        made = {name: values[row, offset + column] for name, values in columns.items()}
        named = {name: np.broadcast_to(values, cells.shape)[row, column] for name, values in labels.items()}
        verdict = pd.Index(VERDICTS)[made["verdict"]]
        return pd.DataFrame({"series": pd.Index(case.names)[row], **named, **made, "verdict": verdict})

    def bounds(flags: Flags) -> dict[str, NDArray[Any]]:
        dates = months.to_numpy()
        return {"start": dates[flags.argmax(axis=-1)], "end": dates[::-1][flags[..., ::-1].argmax(axis=-1)]}

    in_year = sides.counted[:, None, :] & (years[:, None] == year)
    final = sides.counted & (sides.counted[:, ::-1].cumsum(axis=1)[:, ::-1] == 1)
    span = bounds(sides.window[:, None]) | {"end": bounds(final[:, None])["end"]}
    return Tables(
        table(count, final, **span, months=sides.counted.sum(axis=1, keepdims=True)),
        table(0, sides.counted, month=months.to_numpy()),
        table(count, sides.counted, month=months.to_numpy()),
        table(2 * count, in_year.any(axis=2), year=years, **bounds(in_year), months=in_year.sum(axis=2)),
    )


def counted_paths(case: Case, sides: Sides, counterfactual: Counterfactual) -> Iterator[tuple[slice, Floats]]:
    """The series' paths, a batch at a time, with zero in the months that are not counted."""
    later = case.later(sides.months)
    for first in range(0, len(case.hit), BATCH):
        rows = slice(first, min(first + BATCH, len(case.hit)))
        paths = counterfactual.paths(case.hit[rows], len(sides.months)) + later[rows, :, None]
        yield rows, np.maximum(paths, 0) * sides.counted[rows, :, None]


def _with_groups(case: Case, sides: Sides, batches: Iterator[tuple[slice, Floats]]) -> Iterator[tuple[slice, Floats]]:
    hit = len(case.hit)
    # The part of a group that has no paths: members outside their windows, which count as themselves.
    groups = (sides.actual[hit:] - case.membership @ sides.actual[:hit])[:, :, None]
    for rows, paths in batches:
        yield rows, paths
        groups = groups + (case.membership[:, rows] @ paths.reshape(len(paths), -1)).reshape(-1, *paths.shape[1:])
    for first in range(0, len(groups), BATCH):
        yield slice(hit + first, hit + first + BATCH), np.maximum(groups[first : first + BATCH], 0)
