"""Declared totals: who is in them, and forecasts of the parts that add up to good forecasts of the totals."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import spsolve

from footfall.errors import SettingsError
from footfall.forecasting.distribution import MIDDLE
from footfall.forecasting.panel import spread
from footfall.history import DORMANT, matching


def members(groups: Mapping[str, Sequence[str]], names: Sequence[str]) -> dict[str, list[str]]:
    """Each group's series, through any groups that it names. A group with none is dropped."""
    if taken := sorted(set(groups) & set(names)):
        raise SettingsError(f"The group {taken[0]!r} has the name of a series. Give the group another name.")

    def patterns(group: str, inside: tuple[str, ...]) -> list[str]:
        if group in inside:
            raise SettingsError(f"The group {group!r} contains itself. Remove it from {inside[-1]!r}.")
        parts = [patterns(part, (*inside, group)) if part in groups else [part] for part in groups[group]]
        return [pattern for part in parts for pattern in part]

    return {group: found for group in groups if (found := matching(patterns(group, ()), names))}


def summing(groups: Mapping[str, Sequence[str]], names: Sequence[str]) -> sparse.csr_array:
    """Groups x series, with a 1 for each member."""
    index = pd.Index(names)
    columns = [index.get_indexer(parts) for parts in groups.values()]
    starts = np.cumsum([0, *map(len, columns)])
    return sparse.csr_array(
        (np.ones(starts[-1]), np.concatenate([starts[:0], *columns]), starts), (len(groups), len(names))
    )


def with_groups(history: pd.DataFrame, groups: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """The history with each group's sum as a series. A month that a member has yet to report has no sum."""
    if not groups:
        return history
    names = history.series.unique().tolist()
    months = pd.date_range(history.month.min(), history.month.max(), freq="MS", unit="us")
    values = spread(history, names, months)
    known = ~np.isnan(values)
    ended = ~known[:, -DORMANT - 1 :].any(1, keepdims=True) & (known[:, ::-1].cumsum(1)[:, ::-1] == 0)
    matrix = summing(groups, names)
    sums = matrix @ np.where(ended | (known.cumsum(1) == 0), 0, values)
    sums[matrix @ known == 0] = np.nan
    rows = pd.DataFrame(sums, pd.Index(groups, name="series"), months.rename("month")).stack().dropna()
    return pd.concat([history, rows.rename("value").reset_index()]).sort_values(["series", "month"], ignore_index=True)


def reconcile(parts: np.ndarray, matrix: sparse.csr_array, totals: np.ndarray) -> np.ndarray:
    """The parts' medians, moved toward direct forecasts of their totals. Both are series x months x quantiles.

    Medians of noisy parts sum to too little. Weighted least squares moves each by as much as it is uncertain.
    """
    moved, aim = parts[..., MIDDLE].copy(), totals[..., MIDDLE]
    variance, doubt = ((q[..., MIDDLE] - q[..., MIDDLE - 2]) ** 2 for q in (parts, totals))
    for month in range(moved.shape[1]):
        weighted = matrix * variance[:, month]
        shared = weighted @ matrix.T
        system = shared + sparse.diags_array(doubt[:, month] + 1e-6 * shared.diagonal() + 1e-100)
        moved[:, month] += weighted.T @ spsolve(system.tocsc(), aim[:, month] - matrix @ moved[:, month])
    return np.asarray(moved.clip(0))
