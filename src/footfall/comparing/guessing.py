"""What the columns are, where the user has not said.

None is ever guessed to be a driver. A file cannot show what would have been known ahead.
"""

import numpy as np
import pandas as pd

from footfall.reading import words
from footfall.reading.delivery import Account, listed, quoted

SEARCHED = 40  # in a table with more columns, each is a site, and no total is looked for


def key_columns(table: pd.DataFrame, times: pd.Series) -> list[str]:
    """The columns of names and codes that it takes to tell rows of the same time apart."""

    def repeats(keys: list[str]) -> float:
        return float(table[keys].set_index(times, drop=False).reset_index(names="").duplicated().mean())

    keys = list(table.columns[words.says(list(table), words.KEY)][:1])
    named = words.says(list(table), f"{words.NAME}|{words.CODE}")
    worded = [name for name in table if not is_numeric(table[name]) and table[name].count()]
    for name in dict.fromkeys(
        [*(name for name in worded if name in table.columns[named]), *worded, *table.columns[named]]
    ):
        if name not in keys and (before := repeats(keys)) > 0.1 and repeats([*keys, name]) < before:
            keys.append(name)
    return keys


def target_columns(table: pd.DataFrame, account: Account, plain: bool) -> list[str]:
    """The column that says so, or the one that others add up to, or else every column of figures."""
    names = [name for name in table if is_numeric(table[name])]
    if not plain or len(names) < 2:
        return names
    idle = words.says(names, "|".join([words.COUNTER, words.CALENDAR, words.CODE]))
    counters = [name for name in names[:SEARCHED] if _counts_rows(table[name])]
    names = [name for name, out in zip(names, idle, strict=True) if not out and name not in counters]
    chosen = [name for name in names if name in ("y", "value")][:1]
    searched = [] if chosen or len(names) > SEARCHED else names
    if totals := [name for name in searched if len(parts_of(table[names], name)) > 1]:
        chosen = [table[totals].sum().idxmax()]
        account.notes.append(f"{quoted(chosen[0])} is forecast, as other columns add up to it.")
    if others := list(table.columns.drop(chosen or names)):
        account.leave(listed(map(quoted, others), shown=20), "not named with --columns, --known or --observed")
    if not chosen and len(names) > 1:
        account.notes.append("Each column of figures is a series. Choose among them with --columns.")
    return chosen or names


def parts_of(table: pd.DataFrame, total: str) -> list[str]:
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


def is_numeric(column: pd.Series) -> bool:
    if column.dtype.kind in "fiubM":
        return column.dtype.kind != "M" and bool(column.count())
    return bool(pd.to_numeric(column, errors="coerce").count() > column.count() / 2)


def _counts_rows(column: pd.Series) -> bool:
    return bool(pd.to_numeric(column, errors="coerce").diff().abs()[1:].eq(1).all() and column.is_unique)
