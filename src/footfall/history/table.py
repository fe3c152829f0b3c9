"""The one table shape (series, month, value), and what was known of it as of a month."""

import re
from collections.abc import Collection, Iterable, Sequence, Set
from contextlib import suppress
from fnmatch import translate
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from footfall.errors import DataError, SettingsError
from footfall.history.months import Flags, spacing
from footfall.languages import Message
from footfall.settings.forecasting import Span

COLUMNS = ["series", "month", "value"]
NIXTLA = {"unique_id": "series", "ds": "month", "y": "value"}
UNNAMED = "Visitors"
BLOCK = 1_000_000  # rows of a history that are looked up at once
IDLE = 3  # months of silence that are more than lateness
DORMANT = 12  # months of silence after which a series has ended


@runtime_checkable
class ArrowTable(Protocol):
    """A table of polars, PyArrow, DuckDB or any other library that speaks Arrow's stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def as_pandas(table: object) -> pd.DataFrame:
    """A DataFrame from one of those, or from a Series."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, pd.Series):
        return table.to_frame(UNNAMED if table.name is None else table.name)
    if isinstance(table, ArrowTable):
        with suppress(pa.ArrowException):  # a lone column, which has no months
            return pa.table(table).to_pandas(date_as_object=False)
    raise DataError(
        f"The figures are of type {type(table).__name__}. "
        "Give a file's path, a pandas Series on months, or a pandas, polars or Arrow table."
    )


def _firsts(months: pd.Series) -> pd.Series:
    return pd.Series(months.dt.tz_localize(None).to_numpy("datetime64[M]").astype("datetime64[us]"), months.index)


def shaped(frame: pd.DataFrame) -> pd.DataFrame:
    """A user's frame with our column names and types. Every row, and any other column, is kept."""
    return _typed(frame).astype({"series": str})


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise DataError("Give the figures as a pandas DataFrame. footfall.read makes one from a file.")
    frame = frame.rename(columns={old: new for old, new in NIXTLA.items() if new not in frame})
    if missing := [name for name in ("month", "value") if name not in frame]:
        raise DataError(
            f"The table has no {missing[0]!r} column. Name the columns series, month and value "
            "(or unique_id, ds and y), or read the file with footfall.read."
        )
    month = frame.month
    try:
        if not pd.api.types.is_datetime64_any_dtype(month):
            month = pd.to_datetime(month.astype(str), format="ISO8601")
        value = frame.value if frame.value.dtype == float else pd.to_numeric(frame.value).astype(float)
    except (ValueError, TypeError) as error:
        cause = str(error).splitlines()[0].partition(". ")[0]
        raise DataError(f"{cause}. Give months as dates or YYYY-MM, and values as numbers.") from None
    if not _firsts(distinct := pd.Series(month.unique())).equals(distinct):
        month = _firsts(month)
    return frame.assign(series=frame.get("series", UNNAMED), month=month, value=value)


def _coded(series: pd.Series) -> pd.Categorical:
    """Each name held once, as text, and in order. Spelt out in every row, the names would be most of a history."""
    codes, names = pd.factorize(series)
    places, names = pd.factorize(names.astype(str), sort=True)
    return pd.Categorical.from_codes(np.append(places, -1).astype(np.int32)[codes], names)


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """A history: sorted, with one row for each known month of each series, and with categorical series."""
    table = _typed(frame)[COLUMNS]
    table = table[table.value.notna().to_numpy()].reset_index(drop=True)
    table["series"] = _coded(table.series)
    if table.empty:
        raise DataError("The table holds no figures. Give at least one month.")
    _refuse(table, table.series.isna() | table.month.isna(), "has no series or no month")
    _refuse(table, (table.value < 0) | np.isinf(table.value), "is negative or infinite")
    months, distinct = pd.factorize(table.month, sort=True)
    place = table.series.cat.codes.to_numpy(np.int64) * len(distinct) + months
    if (place[1:] > place[:-1]).all():
        return table
    order = place.argsort(kind="stable")
    table, again = table.take(order), np.diff(place[order], prepend=-1) == 0
    _refuse(table, again & (table.value.diff() != 0), "is the second for that month")
    return table[~again].reset_index(drop=True)


def require_monthly(history: pd.DataFrame) -> None:
    """Stop at figures of quarters or years, which would be taken for months with gaps between them."""
    if (months := spacing(history.month)) > 1:
        raise DataError(
            f"The figures lie {months} months apart throughout: they are those of quarters or years. "
            "Give a figure for each month, or use footfall.compare, which takes other frequencies."
        )


def _refuse(table: pd.DataFrame, rows: pd.Series, fault: str) -> None:
    if rows.any():
        series, month, value = table.iloc[rows.argmax()]
        raise DataError(f"The figure {value:g} ({series}, {str(month)[:7]}) {fault}. Correct or remove it.")


def names_in(history: pd.DataFrame) -> pd.Index:
    """Its series, in their order."""
    return pd.Index(history.series.unique().astype(str), name="series")


def among(column: pd.Series | pd.Index, names: Collection[str] | pd.Series | pd.Index) -> Flags:
    """Which of a column of names are among those. pandas' `isin` takes a second for every 100,000 that it is given."""
    sought = list(names) if isinstance(names, Set) else names
    return np.array(pc.is_in(*(pa.array(pd.array(side, dtype=str)) for side in (column, sought))))


def spread(history: pd.DataFrame, names: Sequence[str], months: pd.DatetimeIndex) -> np.ndarray:
    """Series x months of values, NaN where there is none."""
    index = pd.Index(names)
    values = np.full((len(names) + 1, len(months) + 1), np.nan)  # what is not wanted lands on the last row or column
    for start in range(0, len(history), BLOCK):
        rows = history[start : start + BLOCK]
        codes, present = pd.factorize(rows.series)
        values[index.get_indexer(present.astype(str))[codes], months.get_indexer(rows.month)] = rows.value
    return values[:-1, :-1]


def grid(history: pd.DataFrame) -> pd.DataFrame:
    """A row a series and a column for every month, reported or not."""
    names = names_in(history)
    months = pd.date_range(history.month.min(), history.month.max(), freq="MS")
    return pd.DataFrame(spread(history, names, months), names, months)


def latest_attended(history: pd.DataFrame, closures: Sequence[Span] = ()) -> pd.Timestamp:
    """The latest month in which at least half of the then active series have a row. A closed one is not waited for."""
    lives = history.groupby("series").month.agg(["min", "max"])
    reported = history.month.value_counts().sort_index()
    months, place = reported.index, np.arange(len(reported))
    # Silence is counted in months that others reported, or one stray date would end every series but its own.
    first, last = (months.get_indexer(lives[end])[:, None] for end in lives)
    awaited = (first <= place) & (place <= last + DORMANT)
    if closures:
        closed = within(closures, lives.index.astype(str).tolist(), months)
        closed[lives.index.get_indexer(history.series), months.get_indexer(history.month)] = False
        awaited &= ~closed
    *before, latest = months[2 * reported.to_numpy() >= awaited.sum(axis=0)][-2:]
    if before and latest > max(pd.Timestamp.now(), before[0] + pd.DateOffset(months=DORMANT)):
        raise DataError(Message("error.not_begun", month=latest))
    return latest


def cut(history: pd.DataFrame, month: pd.Timestamp | str) -> pd.DataFrame:
    """The history up to and including a month. A backfill looks back through this."""
    return history[history.month <= pd.Timestamp(month)].reset_index(drop=True)


def matching(patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    """The names that a setting picks, in their own order. A name stands for itself, whatever characters it holds."""
    known, picked = set(names), set()
    for pattern in patterns:
        if pattern in known:
            picked.add(pattern)
        elif not set(pattern).isdisjoint("*?["):
            picked.update(filter(re.compile(translate(pattern)).match, names))
    return [name for name in names if name in picked]


def searched(pattern: re.Pattern[str], loosely: str, names: Sequence[str]) -> list[int]:
    """The places of the names that hold a pattern. Arrow, which is far faster, first sifts them by a looser one."""
    likely = np.ones(len(names), bool)
    if len(names) > 1000:  # or compiling it would take longer than the search
        likely = pc.match_substring_regex(pa.array(names, pa.string()), loosely, ignore_case=True)
    return [place for place in np.flatnonzero(likely).tolist() if pattern.search(names[place])]


def within(spans: Iterable[Span], names: Sequence[str], months: pd.DatetimeIndex) -> np.ndarray:
    """Series x months: whether any of the spans covers it."""
    covered, index = np.zeros((len(names), len(months)), bool), pd.Index(names)
    for span in spans:
        rows = among(index, matching(span.series, names)) if span.series else np.ones(len(names), bool)
        covered[np.ix_(rows, (months >= span.start) & (months <= (span.end or span.start)))] = True
    return covered


def require(patterns: Iterable[str], names: Sequence[str], setting: str) -> None:
    """Stop at a misspelt series name. Check against the whole history: a cut one may not hold the series yet."""
    for pattern in patterns:
        if not matching([pattern], names):
            raise SettingsError(f"{setting} names {pattern!r}, which matches no series. Correct or remove it.")
