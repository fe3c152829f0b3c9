"""Scenarios side by side with the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from footfall.forecasting.views import Forecast, monthly_tables, period_tables


def side_by_side(
    forecasts: Mapping[str, Forecast],
    money: Sequence[Forecast],
    targets: pd.DataFrame,
    levels: Sequence[float] | None,
    monthly: bool,
) -> pd.DataFrame:
    """The table that `Outlook.scenarios` describes. The first forecast is the baseline; `money` is empty, or each's."""
    variants = list(forecasts.values())
    names, count = variants[0].names, len(variants)
    if monthly:
        table, worth = pd.concat(monthly_tables(variants, levels), ignore_index=True), []
    else:
        periods, goals = variants[0].periods(), targets.pivot(index="series", columns="first", values="target")
        goals = goals.reindex(index=names, columns=[period.first for period in periods]).to_numpy(float)
        tables = period_tables([*variants, *(replace(one, names=names) for one in money)], periods, levels, goals)
        table, worth = pd.concat(tables[:count], ignore_index=True), tables[count:]
        chance, target = table.pop("chance"), np.tile(goals.T.ravel(), count)
        table = table.assign(target=target, chance=chance.where(target > 0)) if len(targets) else table

    def difference(figures: pd.Series) -> np.ndarray:
        by_variant = figures.to_numpy().reshape(count, -1)
        return np.asarray(by_variant - by_variant[0]).ravel()

    table.insert(0, "scenario", pd.Index(list(forecasts), str).repeat(len(table) // count))
    table = table.drop(columns="untouched", errors="ignore").assign(difference=difference(table.forecast))
    if worth:
        table = with_money(table, pd.concat(worth, ignore_index=True))
        table["money_difference"] = difference(table.money)
    return table


def with_money(table: pd.DataFrame, money: pd.DataFrame) -> pd.DataFrame:
    """A table with the forecast and the intervals of the same rows in money: money, money_lo80 and so on."""
    ends = money.filter(regex=r"^(lo|hi)\d").add_prefix("money_")
    return table.assign(money=money.forecast).join(ends)
