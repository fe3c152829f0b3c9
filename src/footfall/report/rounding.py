"""Rounding for the CSV files: few enough decimals to read, and totals that are still the sums of their rows."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from footfall.history.hierarchy import Hierarchy
from footfall.history.panel import Panel
from footfall.settings.forecasting import Declared

MOST = 12  # decimals; what lies beyond them is the arithmetic's own error
EXACT = 4  # further decimals within which a column is taken for delivered figures or their sums, and is left as it is


def places(size: ArrayLike) -> np.ndarray:
    """The decimals for figures of this size: five digits in all, but two decimals will do where they give three."""
    with np.errstate(all="ignore"):
        power = np.nan_to_num(np.floor(np.log10(np.abs(size))), nan=4, posinf=4, neginf=4)
    return np.asarray(np.minimum(4 - power, np.maximum(2, 2 - power)).clip(0, MOST), int)


def decimals(panel: Panel[Declared]) -> int:
    """The decimals that the smallest series needs. All have as many, or they could not add up."""
    peaks = np.fmax.reduce(panel.figures, axis=1)[~panel.leaves.isin(list(panel.hierarchy.remainders))]
    return int(places(peaks[peaks > 0].min(initial=np.inf)))


def readable(column: pd.Series, decimals: int | None = None) -> pd.Series:
    """To so many decimals, or else each figure to those of its size. Exact figures keep all of theirs."""
    figures = column.to_numpy(float)
    digits = places(figures) if decimals is None else np.full(len(figures), decimals)

    def to(digits: np.ndarray) -> np.ndarray:
        return np.asarray(np.round(figures * 10.0**digits) / 10.0**digits + 0.0)  # never -0

    exact = to(digits + EXACT)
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
    ends, figure = {}, pd.Series(figure, table.index)
    for name, end in table.filter(regex=rf"^{stem}(lo|hi)\d").items():
        rounded = end.round(decimals) + 0.0
        rounded = rounded.mask((end <= table[column]) & (rounded > figure), figure)
        ends[name] = rounded.mask((end >= table[column]) & (rounded < figure), figure)
    return table.assign(**ends, **{column: figure})


def by_month(table: pd.DataFrame, hierarchy: Hierarchy, decimals: int) -> pd.DataFrame:
    """A table of forecasts by series and month, rounded. Give it the remainders too, which the totals hold."""
    months = pd.DatetimeIndex(table.month.unique())
    cells = pd.Index(hierarchy.names).get_indexer(table.series), months.get_indexer(table.month)

    def rounded(column: str) -> np.ndarray:
        exact = np.full((len(hierarchy.names), len(months)), np.nan)
        exact[cells] = table[column]
        return np.asarray(adding_up(pd.DataFrame(exact, hierarchy.names), hierarchy, decimals).to_numpy()[cells])

    others = {"untouched": rounded("untouched")} if "untouched" in table else {}
    return with_figure(table, "forecast", rounded("forecast"), decimals).assign(**others).round({"median": decimals})


def by_period(periods: pd.DataFrame, expected: pd.DataFrame, hierarchy: Hierarchy, decimals: int) -> pd.DataFrame:
    """A table of sums from `first` to `last`, each the sum of its rounded months. `expected` is names by months."""
    moved, figure = adding_up(expected, hierarchy, decimals) - expected, periods.forecast.copy()
    for (_, first, last), rows in periods.groupby(["period", "first", "last"]):
        sums = rows.set_index("series").forecast + moved.loc[rows.series, first:last].sum(axis=1)
        figure[rows.index] = adding_up(sums.to_frame(), hierarchy, decimals).to_numpy()[:, 0]
    others = {"actual": readable(periods.actual, decimals)}
    if "untouched" in periods:  # where no override reaches, the two stay the same
        others["untouched"] = periods.untouched.round(decimals).where(periods.override.notna(), figure)
    return with_figure(periods, "forecast", figure, decimals).assign(**others)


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
