"""The latest month of every series, against its forecast and against the year before."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, shifted, year_start
from footfall.history.table import among
from footfall.report.caching import memoized
from footfall.report.contents import Contents

WHOLE = 0.005  # of a total: parts with no forecast that come to less cannot move its miss by a point
CORRECTED = 0.1  # of a figure: a larger revision put an error right
SURPRISING = 5  # per cent: a smaller miss surprises nobody, however narrow the range was


@memoized
def latest_month(contents: Contents) -> pd.DataFrame:
    """A row a name, for the as-of month.

    actual, before, growth      the figure, that of a year before, and the change in per cent
    forecast, low, high         as published last time, with the widest range; a sum that was not published has none
    override                    True where an override reached that forecast, and otherwise blank
    compared                    the actual figure of the parts that had a forecast
    miss, missed                compared less forecast, and that in per cent
    side                        "above" or "below" its range, "doubt" if the figure is in doubt, "corrected" if it
                                is outside the range of a forecast whose last figure was wrong, or ""
    to_date, to_date_growth     the year so far, and its change on the same months of the year before
    """
    recent, hierarchy = contents.recent, contents.hierarchy
    table = pd.DataFrame({"actual": recent.iloc[:, -1], "before": recent.iloc[:, -1 - YEAR]})
    then = previous_forecast(contents).reindex(index=table.index, columns=[contents.as_of]).iloc[:, 0]
    forecast = then.notna().to_numpy()[: len(hierarchy.leaves)]
    compared = pd.Series(hierarchy.with_sums(contents.panel.estimated[:, -1] * forecast), table.index)
    as_stated = among(table.index, [*hierarchy.stated, *hierarchy.leaves]) | table.actual.isna()
    compared = table.actual.where(as_stated | (compared >= (1 - WHOLE) * table.actual), compared)
    table = table.assign(forecast=then, compared=compared, miss=compared - then, missed=change(compared, then))
    table = table.join(_range(contents)).assign(override=overridden(contents, contents.previous, [contents.as_of]))
    doubted = among(table.index, contents.doubts.series[contents.doubts.month == contents.as_of])
    like = (table.compared == table.actual) & ~(table.missed.abs() < SURPRISING)
    above, below, fixed = like & (table.actual > table.high), like & (table.actual < table.low), corrections(contents)
    misled = among(table.index, fixed.series[fixed.month == shifted(contents.first_new_month, -1)]) & (above | below)
    first = year_start(contents.as_of, contents.settings.year_starts)
    to_date = counted(contents, first, contents.as_of)
    before = counted(contents, shifted(first, -YEAR), shifted(contents.as_of, -YEAR), throughout=True)
    return table.assign(
        growth=change(table.actual, table.before),
        side=np.select([doubted, misled, above, below], ["doubt", "corrected", "above", "below"], ""),
        to_date=to_date,
        to_date_growth=change(to_date, before),
    )


@memoized
def corrections(contents: Contents) -> pd.DataFrame:
    """The revisions of the last year's figures that are too large to be routine, the largest first."""
    if (rows := contents.revisions) is None or rows.empty:
        return pd.DataFrame(columns=["series", "month", "old", "new", "by"])
    rows = rows.assign(by=(rows.new - rows.old).abs())
    large = (rows.by > CORRECTED * rows.new) & (rows.month >= shifted(contents.as_of, -YEAR))
    return rows[large].sort_values("by", ascending=False, kind="stable")


@memoized
def previous_forecast(contents: Contents) -> pd.DataFrame:
    """Names by months. A stated total is as it was published; any other is the sum of today's parts."""
    hierarchy, previous = contents.hierarchy, contents.previous
    if previous is None:
        return pd.DataFrame(index=hierarchy.names, columns=pd.DatetimeIndex([]), dtype=float)
    previous = previous.drop_duplicates(["series", "month"])
    grid = previous.pivot(index="series", columns="month", values="forecast").reindex(hierarchy.names)
    for remainder, total in sorted(hierarchy.remainders.items(), key=lambda pair: len(hierarchy.members[pair[1]])):
        grid.loc[remainder] = (grid.loc[total] - grid.loc[hierarchy.members[total]].sum()).clip(0)
    leaves = grid.loc[hierarchy.leaves].to_numpy()
    sums = np.where(hierarchy.with_sums(np.isfinite(leaves)) > 0, hierarchy.with_sums(leaves), np.nan)
    return grid.where(np.broadcast_to(among(grid.index, hierarchy.stated)[:, None], grid.shape), sums)


def previous_level(contents: Contents) -> str:
    """The widest level that the previous forecast was published with, such as "95"; empty if it had none."""
    columns = [] if contents.previous is None else contents.previous.filter(regex=r"^lo\d").columns
    return max((column[2:] for column in columns), key=float, default="")


def counted(contents: Contents, first: pd.Timestamp, last: pd.Timestamp, throughout: bool = False) -> pd.Series:
    """Each name's sum over some months. Blank if a figure is awaited, or if it was not open (`throughout`) them."""
    panel, hierarchy = contents.panel, contents.hierarchy
    months = (panel.months >= first) & (panel.months <= last)
    openings, names = _openings(contents), contents.recent.index
    if first < openings.min():  # the file begins later
        return pd.Series(np.nan, names)
    totals = panel.totals.loc[:, months].to_numpy()
    awaited = hierarchy.summing @ panel.awaited[:, months] > 0
    sums = np.r_[panel.known[:, months].sum(1), np.where(awaited, totals, np.nan_to_num(totals)).sum(1)]
    sums[: len(hierarchy.leaves)][panel.awaited[:, months].any(1)] = np.nan
    return pd.Series(sums, names).where(hierarchy.with_sums(openings <= (first if throughout else last)) > 0)


@memoized
def _openings(contents: Contents) -> pd.DatetimeIndex:
    """Each leaf's first month with a figure."""
    reported = ~np.isnan(contents.panel.figures)
    return contents.panel.months[reported.argmax(1)].where(reported.any(1))


def change(now: pd.Series, before: pd.Series) -> pd.Series:
    """In per cent; blank where there was nothing before."""
    return 100 * (now / before.where(before > 0) - 1)


def _range(contents: Contents) -> pd.DataFrame:
    if contents.previous is None or not (level := previous_level(contents)):
        return pd.DataFrame(columns=["low", "high"], dtype=float)
    rows = contents.previous[contents.previous.month == contents.as_of].drop_duplicates("series").set_index("series")
    return rows[[f"lo{level}", f"hi{level}"]].set_axis(["low", "high"], axis=1)


def overridden(contents: Contents, table: pd.DataFrame | None, months: Sequence[pd.Timestamp]) -> pd.Series:
    """True for each name that an override reaches in those months of a forecast's table. The others are left out."""
    if table is None or "override" not in table:
        return pd.Series(dtype=object)
    hierarchy, named = contents.hierarchy, table.series[table.month.isin(months) & table.override.notna()]
    return pd.Series(True, hierarchy.names)[hierarchy.with_sums(among(contents.panel.leaves, named)) > 0]
