"""Declared totals: who is in them, and forecasts of the parts that add up to good forecasts of the totals."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu

from footfall.distribution.quantiles import MIDDLE
from footfall.errors import SettingsError
from footfall.history import DORMANT, matching, names_in, within
from footfall.history.panel import after_last, grid
from footfall.settings.forecasting import Span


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
    columns = pd.Index(names).get_indexer([part for parts in groups.values() for part in parts])
    starts = np.cumsum([0, *map(len, groups.values())])
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(groups), len(names)))


def group_sums(
    history: pd.DataFrame, groups: Mapping[str, Sequence[str]], closures: Sequence[Span] = ()
) -> pd.DataFrame:
    """A history with each group's sum as a series. A month that a member has yet to report has no sum."""
    if not groups:
        return history[:0]
    table = grid(history)
    names, months, values = table.index.tolist(), table.columns, table.to_numpy()
    known = ~np.isnan(values)
    ended = ~known[:, -DORMANT - 1 :].any(1, keepdims=True) & after_last(known)
    absent = ended | ~np.logical_or.accumulate(known, 1) | (~known & within(closures, names, months))
    matrix = summing(groups, names)
    sums = matrix @ np.where(absent, 0, values)
    sums[matrix @ known == 0] = np.nan
    rows = pd.DataFrame(sums, pd.Index(groups, name="series"), months.rename("month")).stack().dropna()
    return rows.rename("value").reset_index()


def with_groups(
    history: pd.DataFrame, groups: Mapping[str, Sequence[str]], closures: Sequence[Span] = ()
) -> pd.DataFrame:
    """The history, and then its groups' sums."""
    if not groups:
        return history
    kind = {"series": pd.CategoricalDtype([*names_in(history), *groups])}
    return pd.concat([history.astype(kind), group_sums(history, groups, closures).astype(kind)], ignore_index=True)


def like_for_like(values: np.ndarray, matrix: sparse.csr_array) -> np.ndarray:
    """The groups' sums, to forecast directly. A small member's missing month is taken from its nearest year."""
    filled = values.copy()
    for month in range(12, values.shape[1]):
        np.copyto(filled[:, month], filled[:, month - 12], where=np.isnan(filled[:, month]))
    for month in reversed(range(values.shape[1] - 12)):
        np.copyto(filled[:, month], filled[:, month + 12], where=np.isnan(filled[:, month]))
    np.copyto(filled, np.nanmean(values, 1, keepdims=True), where=np.isnan(filled))
    sums = matrix @ filled
    return np.where(matrix @ np.nan_to_num(values) >= 0.95 * sums, sums, np.nan)


def reconcile(parts: np.ndarray, matrix: sparse.csr_array, totals: np.ndarray) -> np.ndarray:
    """The parts' medians, moved toward direct forecasts of their totals. Both are series x months x quantiles.

    Generalised least squares moves each part by as much as it is uncertain. Only means add up, and skewed series'
    medians lie below theirs, so parts and totals also rise together, each by a common share of that gap.
    """
    moved, aim = parts[..., MIDDLE].copy(), totals[..., MIDDLE]
    variance, doubt = ((q[..., MIDDLE] - q[..., MIDDLE - 2]) ** 2 for q in (parts, totals))
    skew, lean = (0.4 * (q[..., MIDDLE + 2] + q[..., MIDDLE - 2] - 2 * q[..., MIDDLE]).clip(0) for q in (parts, totals))
    for month in range(moved.shape[1]):
        weighted = matrix * variance[:, month]
        shared = weighted @ matrix.T
        system = shared + sparse.diags_array(doubt[:, month] + 1e-6 * shared.diagonal() + 1e-100)
        solve, room = splu(system.tocsc()).solve, matrix @ skew[:, month] - lean[:, month]
        short, lift = solve(aim[:, month] - matrix @ moved[:, month]), solve(room)
        share = (room @ short / (0.25 + room @ lift)).clip(0, 1.5)
        moved[:, month] += share * skew[:, month] + weighted.T @ (short - share * lift)
    return np.asarray(moved.clip(0))
