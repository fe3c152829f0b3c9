"""Rounding for the CSV files: few enough decimals to read, and totals that are still the sums of their rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from footfall.history.hierarchy import Hierarchy
from footfall.history.panel import Panel
from footfall.settings.forecasting import Declared

if TYPE_CHECKING:
    from footfall.forecasting import Outlook

MOST = 12  # decimals; what lies beyond them is the arithmetic's own error
EXACT = 4  # further decimals within which a column is taken for delivered figures or their sums, and is left as it is


def places(size: ArrayLike) -> np.ndarray:
    """The decimals for figures of this size: five digits in all, but two decimals will do where they give three."""
    with np.errstate(all="ignore"):
        power = np.nan_to_num(np.floor(np.log10(np.abs(size))), nan=4, posinf=4, neginf=4)
    return np.asarray(np.minimum(4 - power, np.maximum(2, 2 - power)).clip(0, MOST), int)


def decimals(panel: Panel[Declared]) -> int:
    """The decimals that the smallest series needs. All have as many, or they could not add up."""
    return smallest_places(np.fmax.reduce(panel.figures, axis=1)[~panel.leaves.isin(list(panel.hierarchy.remainders))])


def smallest_places(peaks: np.ndarray) -> int:
    """The decimals for the smallest of some series, given the largest figure of each."""
    return int(places(peaks[peaks > 0].min(initial=np.inf)))


def readable(column: pd.Series, decimals: int | None = None) -> pd.Series:
    """To so many decimals, or else each figure to those of its size. Exact figures keep all of theirs."""
    figures = column.to_numpy(float)
    digits = places(figures) if decimals is None else np.full(len(figures), decimals)

    def to(digits: np.ndarray) -> np.ndarray:
        return np.asarray(np.round(figures * 10.0**digits) / 10.0**digits + 0.0)  # never -0

    # Any figure would pass for exact with more digits than a float holds.
    held = MOST - np.log10(np.abs(np.nan_to_num(figures)).clip(1)).astype(int)
    exact = to(np.minimum(digits + EXACT, np.maximum(held, digits)))
    is_exact = np.allclose(exact, figures, rtol=1e-14, atol=0, equal_nan=True)
    return pd.Series(exact if is_exact else to(digits), column.index)


def adding_up(figures: pd.DataFrame, hierarchy: Hierarchy, decimals: int) -> pd.DataFrame:
    """Figures by name, rounded. Each total moves by as much as its leaves do, so it stays their sum."""
    leaves = figures.reindex(hierarchy.leaves)
    moved = hierarchy.with_sums((leaves.round(decimals) - leaves).to_numpy(float))
    moved = pd.DataFrame(moved, hierarchy.names, figures.columns).reindex(figures.index).fillna(0)
    return (figures + moved).round(decimals) + 0.0


def with_figure(table: pd.DataFrame, column: str, figure: ArrayLike, decimals: int, stem: str = "") -> pd.DataFrame:
    """With a rounded figure in a column, and the ends of its ranges (`stem`lo95 and so on) rounded around it."""
    ends, exact, figure = {}, table[column].to_numpy(float), np.asarray(figure, float)
    for name, end in table.filter(regex=rf"^{stem}(lo|hi)\d").items():
        end, rounded = end.to_numpy(float), end.to_numpy(float).round(decimals) + 0.0
        np.copyto(rounded, figure, where=((end <= exact) & (rounded > figure)) | ((end >= exact) & (rounded < figure)))
        ends[name] = pd.Series(rounded, table.index, copy=False)
    return table.assign(**ends, **{column: figure})


def forecasts(table: pd.DataFrame, outlook: Outlook, decimals: int) -> pd.DataFrame:
    """Some rows of an outlook's table of months or of periods. A period is the sum of its rounded months."""

    def rounded(column: str, source: Outlook) -> pd.Series:
        grid = adding_up(source.expected, source.hierarchy, decimals)
        if "month" in table:
            codes, names = pd.factorize(table.series)
            cells = grid.index.get_indexer(names)[codes], grid.columns.get_indexer(table.month)
            return pd.Series(grid.to_numpy()[cells], table.index)
        moved, figure = grid - source.expected, table[column].copy()
        for (_, first, last), rows in table.groupby(["period", "first", "last"]):
            sums = rows.set_index("series")[column] + moved.loc[rows.series, first:last].sum(axis=1)
            figure[rows.index] = adding_up(sums.to_frame(), source.hierarchy, decimals).to_numpy()[:, 0]
        return figure

    others = {"actual": readable(table.actual, decimals)} if "actual" in table else {}
    others |= {"untouched": rounded("untouched", outlook.untouched)} if "untouched" in table else {}
    table = with_figure(table, "forecast", rounded("forecast", outlook), decimals)
    others |= {"median": table["median"].round(decimals)} if "median" in table else {}
    return table.assign(**others)


def scenarios(table: pd.DataFrame, outlook: Outlook, decimals: int) -> pd.DataFrame:
    """The same for scenarios side by side, the baseline first. Each difference is one of rounded figures."""
    parts = [
        forecasts(rows, outlook.in_scenarios.get(name, outlook), decimals)
        for name, rows in table.groupby("scenario", sort=False)
    ]
    baseline = parts[0].forecast.to_numpy()
    return pd.concat([rows.assign(difference=(rows.forecast - baseline).round(decimals) + 0.0) for rows in parts])


def targets(table: pd.DataFrame, periods: pd.DataFrame, decimals: int, column: str = "forecast") -> pd.DataFrame:
    """With each year's figure in a `column` as a table of rounded periods has it, unless the year is over."""
    keys = ["series", "first", "last"]
    same = table[keys].merge(periods.drop_duplicates(keys), "left").set_axis(table.index)
    if column == "forecast" and "untouched" in table:
        table = table.assign(untouched=same.untouched.fillna(table.untouched.round(decimals)))
    figure = same.forecast.fillna(table[column].round(decimals))
    return with_figure(table, column, figure, decimals, stem="" if column == "forecast" else f"{column}_")


def bridge(table: pd.DataFrame, hierarchy: Hierarchy, decimals: int) -> pd.DataFrame:
    """From one forecast to the next. The new figures take up the rounding, so that each row still adds up."""
    exact = table.set_index("series")[["previous", "revisions", "settings", "forecast"]]
    rounded = adding_up(exact, hierarchy, decimals).set_axis(table.index)
    new_figures = rounded.forecast - rounded.drop(columns="forecast").sum(axis=1)
    return table.assign(**rounded, new_figures=new_figures.round(decimals) + 0.0)


def effects(summary: pd.DataFrame, hierarchy: Hierarchy, decimals: int) -> pd.DataFrame:
    """One event's summary. A total's effect stays the sum of its parts', and each is `actual` less `expected`."""
    effect = adding_up(summary.set_index("series")[["effect"]], hierarchy, decimals).to_numpy()[:, 0]
    summary = summary.assign(actual=readable(summary.actual, decimals))
    summary = with_figure(summary, "expected", (summary.actual - effect).round(decimals + EXACT), decimals)
    return with_figure(summary, "effect", effect, decimals, stem="effect_")
