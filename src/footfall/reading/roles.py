"""What each column of a table is: the time, a series' name, figures to forecast, or a driver.

None is ever guessed to be a driver, as a file cannot show what would have been known ahead.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from footfall.errors import DataError, SettingsError
from footfall.history import UNNAMED, matching
from footfall.history.past import Past
from footfall.history.totals import JOIN
from footfall.reading import keywords
from footfall.reading.delivery import ReadLog, listed, quoted
from footfall.reading.limits import MAX_COMPARED_FIGURES, MAX_COMPARED_SERIES, MAX_VALUE
from footfall.reading.names import merge_spellings
from footfall.reading.spacing import one_row_per_time, regular_times
from footfall.reading.timestamped import TIME
from footfall.settings.comparing import Comparing

MAX_CATEGORIES = 50  # of a driver that is written in words
SEARCHED = 40  # in a table with more columns, each is a site, and no total is looked for


def split_series(
    data: pd.DataFrame | pd.Series, settings: Comparing, log: ReadLog, every_column: bool = False
) -> dict[str, Past]:
    """A `Past` for each series, up to the last time that any has a figure for. Roles that are not given are guessed."""
    table, times = _timed(data, settings.month_column)
    keys = _named(settings.keys, table, "keys") or _guess_keys(table, times)
    table, labels = table.drop(columns=keys), table[keys]
    known, observed = (_named(getattr(settings, kind), table, kind) for kind in ("known", "observed"))
    targets = _named(settings.columns, table, "columns")
    targets = targets or _guess_targets(table.drop(columns=[*known, *observed]), log, every_column)
    observed = [name for name in observed if name not in targets]
    known = [name for name in known if name not in targets and name not in observed]
    for target in targets[:SEARCHED] if known else ():
        if leaks := [name for name in _parts_of(table, target) if name in known]:
            raise SettingsError(
                f"{quoted(target)} is made up of {listed(map(quoted, leaks))}, so these cannot be known ahead. "
                "Give them as --observed, or leave them out."
            )
    sites = _sites(labels) if keys else {"": np.arange(len(table))}
    names = {_joined(site, target, len(targets)): (site, target) for site in sites for target in targets}
    chosen = _named(settings.series, names, "series") or list(names)
    if len(chosen) > MAX_COMPARED_SERIES:
        raise DataError(
            f"There are {len(chosen):,} series, and the limit is {MAX_COMPARED_SERIES:,}. Choose some with --series."
        )
    if not chosen:
        raise DataError("There is no column of figures to forecast. Name one with --columns.")

    targets = list(dict.fromkeys(names[name][1] for name in chosen))
    ahead = pd.concat([table[[]], *(_encoded(table[name], times) for name in known)], axis=1)
    figures = pd.concat([table[[]], *(_numbers(table[name], times) for name in targets + observed)], axis=1)
    wanted = np.concatenate([sites[site] for site in dict.fromkeys(names[name][0] for name in chosen)])
    moved, steps = regular_times(times[wanted], log)
    if len(chosen) * len(steps) * (1 + len(observed) + ahead.shape[1]) > MAX_COMPARED_FIGURES:
        raise DataError(
            f"There are more than {MAX_COMPARED_FIGURES:,} figures, which is the limit. Choose some with --series."
        )
    stated = figures[targets].notna().any(axis=1)
    if settings.until:
        stated &= times <= pd.Period(settings.until).end_time
    if pd.isna(end := moved[stated].max()):
        raise DataError("There are no figures to forecast. Name their column with --columns, and check any --until.")
    found = {}
    for name in chosen:
        site, target = names[name]
        rows = pd.concat([figures[[target, *observed]].take(sites[site]), ahead.take(sites[site])], axis=1)
        rows = one_row_per_time(rows.set_axis(pd.DatetimeIndex(moved[sites[site]])), name, log).reindex(steps)
        if (first := rows[target][:end].first_valid_index()) is None:
            log.leave_out(quoted(name), "no_figures")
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
        headed = table.columns[keywords.matches(list(table), keywords.WHEN)]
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
    if (wrong := column.notna() & ~(numbers.abs() <= MAX_VALUE)).any():
        wanted = "a number" if pd.isna(numbers[wrong].iloc[0]) else "a number that can be forecast"
        raise DataError(
            f"Column {quoted(column.name)} holds {quoted(str(column[wrong].iloc[0]))} at {times[wrong].iloc[0]}, "
            f"which is not {wanted}. Correct it, or leave it blank."
        )
    return numbers


def _encoded(column: pd.Series, times: pd.Series) -> pd.DataFrame | pd.Series:
    """A driver in words, such as rain or fog, becomes a column for each word."""
    if _is_numeric(column) or not 0 < column.nunique() <= MAX_CATEGORIES:
        return _numbers(column, times)
    return pd.get_dummies(column, column.name, dtype=float).where(column.notna(), axis=0)


def _sites(labels: pd.DataFrame) -> dict[str, np.ndarray]:
    """The rows of each name, however it is spaced or capitalised."""
    which = labels.groupby(list(labels), sort=False, dropna=False).ngroup()
    written = [
        JOIN.join(f"{part:.15g}" if isinstance(part, float) else str(part) for part in key if pd.notna(part))
        for key in labels[~which.duplicated()].itertuples(index=False)
    ]
    ids, spellings = merge_spellings(which.to_numpy(), written)
    return {spellings[at]: rows for at, rows in which.groupby(ids).indices.items()}


def _joined(site: str, column: str, columns: int) -> str:
    return site if site and columns == 1 else JOIN.join(filter(None, (site, column)))


def _guess_keys(table: pd.DataFrame, times: pd.Series) -> list[str]:
    """The columns of names and codes that it takes to tell rows of the same time apart."""

    def repeats(keys: list[str]) -> float:
        return float(table[keys].set_index(times, drop=False).reset_index(names="").duplicated().mean())

    keys = list(table.columns[keywords.matches(list(table), keywords.KEY)][:1])
    named = keywords.matches(list(table), f"{keywords.NAME}|{keywords.CODE}")
    worded = [name for name in table if not _is_numeric(table[name]) and table[name].count()]
    for name in dict.fromkeys(
        [*(name for name in worded if name in table.columns[named]), *worded, *table.columns[named]]
    ):
        if name not in keys and (before := repeats(keys)) > 0.1 and repeats([*keys, name]) < before:
            keys.append(name)
    return keys


def _guess_targets(table: pd.DataFrame, log: ReadLog, every_column: bool) -> list[str]:
    """The column that says so, or the one that others add up to, or else every column of figures."""
    names = [name for name in table if _is_numeric(table[name])]
    if every_column or len(names) < 2:
        return names
    idle = keywords.matches(names, "|".join([keywords.COUNTER, keywords.CALENDAR, keywords.CODE]))
    counters = [name for name in names[:SEARCHED] if _counts_rows(table[name])]
    names = [name for name, out in zip(names, idle, strict=True) if not out and name not in counters]
    chosen = [name for name in names if name in ("y", "value")][:1]
    searched = [] if chosen or len(names) > SEARCHED else names
    if totals := [name for name in searched if len(_parts_of(table[names], name)) > 1]:
        chosen = [table[totals].sum().idxmax()]
        log.note("target_total", name=quoted(chosen[0]))
    if others := list(table.columns.drop(chosen or names)):
        log.leave_out(listed(map(quoted, others), shown=20), "not_named")
    if not chosen and len(names) > 1:
        log.note("target_each")
    return chosen or names


def _parts_of(table: pd.DataFrame, total: str) -> list[str]:
    """The columns that add up to this one, if any do."""
    numbers = table.select_dtypes("number").astype(float).replace([np.inf, -np.inf], np.nan)
    if total not in numbers or numbers.shape[1] > SEARCHED:
        return []
    rows = numbers.dropna(axis=1, thresh=max(1, len(numbers) // 20)).dropna()
    rows = rows[:: max(1, len(rows) // 2000)]
    if total not in rows or len(rows) < 2 * rows.shape[1] or rows[total].nunique() < 3:
        return []
    whole, others = rows[total], rows.drop(columns=total)
    parts = others.loc[:, np.linalg.lstsq(others, whole)[0].round() == 1]
    agree = np.isclose(parts.sum(axis=1), whole, rtol=0.01)[whole != 0]
    return list(parts) if agree.mean() > 0.9 else []


def _is_numeric(column: pd.Series) -> bool:
    if column.dtype.kind in "fiubM":
        return column.dtype.kind != "M" and bool(column.count())
    return bool(pd.to_numeric(column, errors="coerce").count() > column.count() / 2)


def _counts_rows(column: pd.Series) -> bool:
    return bool(pd.to_numeric(column, errors="coerce").diff().abs()[1:].eq(1).all() and column.is_unique)
