"""What each column of a table is: the time, a series' name, figures to forecast, or a driver."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from footfall.comparing.guessing import SEARCHED, is_numeric, key_columns, parts_of, target_columns
from footfall.comparing.spacing import once, spaced
from footfall.comparing.tables import TIME
from footfall.comparing.times import WHEN
from footfall.errors import DataError, SettingsError
from footfall.history import UNNAMED, matching
from footfall.methods import Past
from footfall.reading import words
from footfall.reading.delivery import Account, listed, quoted
from footfall.reading.names import JOIN, unified
from footfall.settings.comparing import Comparing

MAX_SERIES = 1_000
MAX_FIGURES = 20_000_000  # series times steps times columns
LARGEST = 1e15  # beyond it, a figure is some program's mark for a missing one
MAX_KINDS = 50  # of a driver that is written in words


def pasts(data: pd.DataFrame | pd.Series, settings: Comparing, account: Account, plain: bool = True) -> dict[str, Past]:
    """Each series, up to the last time that any of them has a figure for."""
    table, times = _timed(data, settings.month_column)
    keys = _named(settings.keys, table, "keys") or key_columns(table, times)
    table, labels = table.drop(columns=keys), table[keys]
    known, observed = (_named(getattr(settings, kind), table, kind) for kind in ("known", "observed"))
    targets = _named(settings.columns, table, "columns")
    targets = targets or target_columns(table.drop(columns=[*known, *observed]), account, plain)
    observed = [name for name in observed if name not in targets]
    known = [name for name in known if name not in targets and name not in observed]
    for target in targets[:SEARCHED] if known else ():
        if leaks := [name for name in parts_of(table, target) if name in known]:
            raise SettingsError(
                f"{quoted(target)} is made up of {listed(map(quoted, leaks))}, so these cannot be known ahead. "
                "Give them as --observed, or leave them out."
            )
    sites = _sites(labels) if keys else {"": np.arange(len(table))}
    names = {_joined(site, target, len(targets)): (site, target) for site in sites for target in targets}
    chosen = _named(settings.series, names, "series") or list(names)
    if len(chosen) > MAX_SERIES:
        raise DataError(
            f"There are {len(chosen):,} series, and the limit is {MAX_SERIES:,}. Choose some with --series."
        )

    if not chosen:
        raise DataError("There is no column of figures to forecast. Name one with --columns.")

    targets = list(dict.fromkeys(names[name][1] for name in chosen))
    ahead = pd.concat([table[[]], *(_encoded(table[name], times) for name in known)], axis=1)
    figures = pd.concat([table[[]], *(_numbers(table[name], times) for name in targets + observed)], axis=1)
    wanted = np.concatenate([sites[site] for site in dict.fromkeys(names[name][0] for name in chosen)])
    moved, steps = spaced(times[wanted], account)
    if len(chosen) * len(steps) * (1 + len(observed) + ahead.shape[1]) > MAX_FIGURES:
        raise DataError(f"There are more than {MAX_FIGURES:,} figures, which is the limit. Choose some with --series.")
    stated = figures[targets].notna().any(axis=1)
    if settings.until:
        stated &= times <= pd.Period(settings.until).end_time
    if pd.isna(end := moved[stated].max()):
        raise DataError("There are no figures to forecast. Name their column with --columns, and check any --until.")
    found = {}
    for name in chosen:
        site, target = names[name]
        rows = pd.concat([figures[[target, *observed]].take(sites[site]), ahead.take(sites[site])], axis=1)
        rows = once(rows.set_axis(pd.DatetimeIndex(moved[sites[site]])), name, account).reindex(steps)
        if (first := rows[target][:end].first_valid_index()) is None:
            account.leave(quoted(name), "it has no figures")
            continue
        last = max(end, rows[ahead.columns].last_valid_index() or end)
        found[name] = Past.of(rows[target][first:end], rows[ahead.columns][:last], rows[observed])
    if not found:
        raise DataError("The chosen series have no figures. Choose others with --series.")
    return found


def _timed(data: pd.DataFrame | pd.Series, heading: str | None) -> tuple[pd.DataFrame, pd.Series]:
    if isinstance(data, pd.Series):
        data = data.to_frame(UNNAMED if data.name is None else data.name)
    if isinstance(data.index, pd.MultiIndex):
        data = data.reset_index(allow_duplicates=True)
    table = data.rename(columns=str)
    if table.columns.has_duplicates:
        raise DataError(f"Two columns are named {table.columns[table.columns.duplicated()][0]!r}. Rename one.")
    if isinstance(table.index, pd.DatetimeIndex | pd.PeriodIndex):
        times = table.index.to_series()
    else:
        headed = table.columns[words.says(list(table), WHEN)]
        dated = [name for name in (heading, *table.select_dtypes(["datetime", "datetimetz"]), *headed) if name in table]
        if not dated and pd.api.types.is_numeric_dtype(table.index):
            raise DataError(f"The table has no times. Give them as its index, or in a column named {TIME}.")
        table, times = table.drop(columns=dated[:1]), table[dated[0]] if dated else table.index.to_series()
    if not pd.api.types.is_datetime64_any_dtype(times):
        periods = isinstance(times.dtype, pd.PeriodDtype)
        times = times.dt.start_time if periods else pd.to_datetime(times.astype(str), format="ISO8601", errors="coerce")
    if times.isna().any():
        raise DataError(f"Row {times.isna().argmax() + 1} has no time. Give times as dates, or as 2024-01-31 14:30.")
    times = times.dt.tz_localize(None).dt.round("s").dt.as_unit("us")
    return table.reset_index(drop=True), times.reset_index(drop=True)


def _named(patterns: tuple[str, ...], among: Iterable[str], flag: str) -> list[str]:
    names = list(among)
    for pattern in patterns:
        if not matching([pattern], names):
            raise SettingsError(
                f"--{flag} names {pattern!r}, which is not there. Choose from {listed(map(quoted, names), shown=30)}."
            )
    return matching(patterns, names)


def _numbers(column: pd.Series, times: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    if (wrong := column.notna() & ~(numbers.abs() <= LARGEST)).any():
        raise DataError(
            f"Column {quoted(column.name)} holds {quoted(str(column[wrong].iloc[0]))} at {times[wrong].iloc[0]}, "
            f"which is not a number{' that can be forecast' * bool(numbers[wrong].notna().iloc[0])}. "
            "Correct it, or leave it blank."
        )
    return numbers


def _encoded(column: pd.Series, times: pd.Series) -> pd.DataFrame | pd.Series:
    """A driver in words, such as rain or fog, becomes a column for each word."""
    if is_numeric(column) or not 0 < column.nunique() <= MAX_KINDS:
        return _numbers(column, times)
    return pd.get_dummies(column, column.name, dtype=float).where(column.notna(), axis=0)


def _sites(labels: pd.DataFrame) -> dict[str, np.ndarray]:
    """The rows of each name, however it is spaced or capitalised."""
    which = labels.groupby(list(labels), sort=False, dropna=False).ngroup()
    written = [
        JOIN.join(f"{part:.15g}" if isinstance(part, float) else str(part) for part in key if pd.notna(part))
        for key in labels[~which.duplicated()].itertuples(index=False)
    ]
    ids, spellings = unified(which.to_numpy(), written)
    return {spellings[at]: rows for at, rows in which.groupby(ids).indices.items()}


def _joined(site: str, column: str, columns: int) -> str:
    return site if site and columns == 1 else JOIN.join(filter(None, (site, column)))
