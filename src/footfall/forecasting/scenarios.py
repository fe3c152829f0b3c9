"""Scenarios side by side with the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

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
    names, periods = variants[0].names, [] if monthly else variants[0].periods()
    if monthly:
        tables = monthly_tables(variants, levels)
    else:
        goals = targets.pivot(index="series", columns="first", values="target")
        goals = goals.reindex(index=names, columns=[period.first for period in periods]).to_numpy(float)
        tables = period_tables([*variants, *(replace(one, names=names) for one in money)], periods, levels, goals)
        for table in tables:
            table["target"] = goals.T.ravel()
            table["chance"] = table.pop("chance").where(table.target.notna())
    own, worth = tables[: len(variants)], tables[len(variants) :]
    own = [table.assign(difference=table.forecast - own[0].forecast) for table in own]
    for place, table in enumerate(worth):
        own[place] = with_money(own[place], table).assign(money_difference=table.forecast - worth[0].forecast)
    joined = pd.concat(own, keys=list(forecasts), names=["scenario"]).reset_index("scenario").reset_index(drop=True)
    return joined.drop(columns=["untouched", *([] if len(targets) else ["target", "chance"])], errors="ignore")


def with_money(table: pd.DataFrame, money: pd.DataFrame) -> pd.DataFrame:
    """A table with the forecast and the intervals of the same rows in money: money, money_lo80 and so on."""
    ends = money.filter(regex=r"^(lo|hi)\d").add_prefix("money_")
    return table.assign(money=money.forecast).join(ends)
