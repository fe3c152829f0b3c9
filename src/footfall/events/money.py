"""An effect in money."""

import numpy as np
import pandas as pd

from footfall.events.effects import TAIL
from footfall.events.tables import EffectTables
from footfall.forecasting.money import per_series

COLUMNS = {"money": "effect", "money_lo95": "effect_lo95", "money_hi95": "effect_hi95"}


def with_money(summary: pd.DataFrame, tables: EffectTables) -> pd.DataFrame:
    """The summary with its money columns. A group with no spend of its own adds up its members' money."""
    study, contrast = tables.study, tables.contrast
    spend = per_series(study.settings.spend, study.names) * study.settings.unit_size
    money = summary.set_index("series")[list(COLUMNS.values())].mul(spend, axis=0).set_axis(list(COLUMNS), axis=1)
    hit = len(study.hit)
    each = spend.to_numpy()[:hit]
    summed = spend.isna().to_numpy()[hit:] & (study.membership @ np.isnan(each) == 0)
    if summed.any():
        weights = study.membership[summed] * np.nan_to_num(each)
        weights, actual = weights.tocsc(), contrast.actual[:hit].sum(axis=1)
        drawn = tables.drawn(np.arange(hit), summed=True)
        draws = sum(weights[:, rows] @ (actual[rows, None] - paths[:, 0]) for rows, paths in drawn)
        effect = weights @ (actual - contrast.expected[:hit].sum(axis=1))
        low, high = np.quantile(draws, [TAIL, 1 - TAIL], axis=1)
        money.loc[spend.index[hit:][summed]] = np.c_[effect, np.minimum(low, effect), np.maximum(high, effect)]
    return summary.join(money, on="series")
