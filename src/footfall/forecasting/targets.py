"""Targets: how far the year has come, the chance of reaching each, and the pace that it needs."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from footfall.forecasting.views import Forecast, Period, period_tables
from footfall.history import within
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import YEAR, Floats, month_range, shifted
from footfall.history.panel import Panel
from footfall.settings.forecasting import Forecasting
from footfall.settings.planning import Target

PAST_YEARS = 8  # among which the usual season is sought. A pandemic spoils three, which the rest outvote
USUAL_YEARS = 3  # of the more ordinary half of them, the latest so many are averaged
KEYS = ["series", "first", "last"]


def year_of(target: Target, settings: Forecasting) -> Period:
    first = pd.Timestamp(target.year, target.year_starts or settings.year_starts, 1)
    return Period("", first, shifted(first, YEAR - 1))


def grand_total(hierarchy: Hierarchy) -> str | None:
    """What a target with no series is for: the only series, or the total that holds all."""
    whole = (name for name in hierarchy.names if len(hierarchy.members.get(name, [name])) == len(hierarchy.leaves))
    return next(whole, None)


def current_targets(forecast: Forecast, targets: Sequence[Target]) -> pd.DataFrame:
    """The targets that a forecast can speak of, with the columns series, first, last, target and phasing.

    A target is left out a year after its end, and while the forecast does not hold its series or all of its months.
    """
    whole, settings = grand_total(forecast.hierarchy), forecast.panel.settings
    rows = [(one.series or whole, *year_of(one, settings)[1:], one.value, one.phasing) for one in targets]
    table = pd.DataFrame(rows, columns=[*KEYS, "target", "phasing"])
    return table[table.series.isin(forecast.available) & table["last"].isin(forecast.window)]


def target_tables(
    variants: Sequence[Forecast], targets: Sequence[Target], levels: Sequence[float] | None = None
) -> list[pd.DataFrame]:
    """For each of several variants of a forecast: the `current_targets`, with each year's total and its chance."""
    if (asked := current_targets(variants[0], targets)).empty:
        return [asked.assign(actual=0.0, forecast=0.0, chance=0.0) for _ in variants]
    grid = asked.pivot(index="series", columns=["first", "last"], values="target")
    named = [replace(one, names=grid.index.tolist()) for one in variants]
    tables = period_tables(named, [Period("", *year) for year in grid], levels, grid.to_numpy())
    return [asked.merge(table.drop(columns="period"), on=KEYS) for table in tables]


def running_total(
    forecast: Forecast, targets: Sequence[Target], series: str, first: pd.Timestamp, levels: Sequence[float]
) -> pd.DataFrame:
    """By month of one target's year: the forecast from its start, with intervals, and what is `due` by then."""
    asked, months = current_targets(forecast, targets), month_range(first, YEAR)
    row = asked[(asked.series == series) & (asked["first"] == first)]
    table = period_tables([forecast.named([series])], [Period("", first, last) for last in months], levels)[0]
    due = row.target.item() * np.append(_shares(forecast.panel, row, months)[0, :-1].cumsum(), 1)
    return table.set_axis(months).assign(due=due)


def with_progress(table: pd.DataFrame, forecast: Forecast) -> pd.DataFrame:
    """One of `target_tables`, with how each year stands: the columns that `Outlook.targets` describes."""
    columns = {name: np.full(len(table), np.nan) for name in ("to_date", "due", "needed", "year_before")}
    panel = forecast.panel
    for (first, last), places in table.groupby(["first", "last"]).indices.items():
        rows, months = table.iloc[places], month_range(first, YEAR)
        names, gone = rows.series.tolist(), months <= forecast.as_of
        to_date = rows.forecast - forecast.named(names).expected.loc[:, first:last].sum(axis=1).to_numpy()
        before = panel.actuals(names).reindex(columns=months[~gone].shift(-YEAR, "MS"))
        columns["to_date"][places] = to_date if gone.any() else 0
        columns["due"][places] = rows.target * (1 if gone.all() else _shares(panel, rows, months)[:, gone].sum(1))
        columns["needed"][places] = (rows.target - columns["to_date"][places]).clip(lower=0)
        columns["year_before"][places] = before.sum(axis=1, skipna=False) if len(before.columns) else np.nan
    done = table.assign(**columns).drop(columns=["phasing", "actual"])
    leading = [*KEYS, "target", "chance", *columns]
    return done[[*leading, *done.columns.drop(leading)]]


def with_worth(table: pd.DataFrame, money: Forecast) -> pd.DataFrame:
    """A table of targets and their year's money, with `money_target`: what each target is worth.

    A total's visitors are priced at their mix in the latest twelve months before its year, so that the target's worth
    does not fall with a market that fails it. With no visitors then, the forecast's mix is all there is.
    """
    assert money.prices is not None
    panel, rows = money.panel, money.panel_rows
    spend = (table.money / table.forecast.where(table.forecast > 0)).to_numpy(copy=True)
    for first, places in table.groupby("first").indices.items():
        before = np.flatnonzero(panel.months < first)[-YEAR:]
        visitors = np.nansum(panel.estimated[np.ix_(rows, before)], 1)
        held = money.hierarchy.matrix(table.series.iloc[places].tolist())
        counts = held @ visitors
        spend[places] = np.divide(held @ (visitors * money.prices[rows]), counts, out=spend[places], where=counts > 0)
    return table.assign(money_target=table.target * spend)


def _shares(panel: Panel[Forecasting], targets: pd.DataFrame, months: pd.DatetimeIndex) -> Floats:
    """Targets of one year x its months: each month's share, by the target's own phasing if it has one."""
    shares = _usual_shares(panel, targets.series.tolist(), months)
    for place, phasing in enumerate(targets.phasing):
        if phasing:
            shares[place] = np.divide(phasing, sum(phasing))
    return shares


def _usual_shares(panel: Panel[Forecasting], names: Sequence[str], months: pd.DatetimeIndex) -> Floats:
    """Names x the months of a year: the share that each takes in an ordinary year, allowing for declared closures.

    NaN for a name with no whole year before those months.
    """
    earlier = month_range(shifted(months[0], -PAST_YEARS * YEAR), PAST_YEARS * YEAR)
    years = panel.actuals(names).reindex(columns=earlier).to_numpy().reshape(len(names), PAST_YEARS, YEAR)
    sums = years.sum(2, keepdims=True)
    shares = years / np.where(sums > 0, sums, np.nan)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a name with no whole year
        oddness = np.abs(shares - np.nanmedian(shares, 1, keepdims=True)).sum(2)
        ordinary = oddness <= np.nanmedian(oddness, 1, keepdims=True) + 1e-9
    latest = ordinary & (ordinary[:, ::-1].cumsum(1)[:, ::-1] <= USUAL_YEARS)
    usual = np.nansum(shares * latest[..., None], 1)

    hierarchy = panel.hierarchy
    closed = within(hierarchy.resolved(panel.settings).closures, hierarchy.leaves, months)
    sizes, held = np.nan_to_num(panel.counted[:, -PAST_YEARS * YEAR :]).sum(1, keepdims=True), hierarchy.matrix(names)
    usual *= held @ (sizes * ~closed)
    return np.asarray(usual / np.where(usual.any(1), usual.sum(1), np.nan)[:, None])
