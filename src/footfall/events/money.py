"""An effect in money."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from footfall.events.effects import TAIL
from footfall.events.tables import EffectTables
from footfall.forecasting.money import spend_by_leaf

COLUMNS = {"money": "effect", "money_lo95": "effect_lo95", "money_hi95": "effect_hi95"}


def with_money(summary: pd.DataFrame, tables: EffectTables) -> pd.DataFrame:
    """The summary with its money columns. A total's money is the sum of its parts', as its revenue is."""
    study, contrast = tables.study, tables.contrast
    hit, each = len(study.hit), study.of_hit(spend_by_leaf(study.settings.spend, study.panel.hierarchy))
    each = each * study.settings.unit_size
    # A total whose parts all have one spend is priced as a series is. The others need their parts' paths.
    spends = [np.unique(each[rows]) for rows in np.split(study.membership.indices, study.membership.indptr[1:])[:-1]]
    spend = pd.Series([*each, *(own[0] if len(own) == 1 else np.nan for own in spends)], study.names)
    money = summary.set_index("series")[list(COLUMNS.values())].mul(spend, axis=0).set_axis(list(COLUMNS), axis=1)
    summed = spend.isna().to_numpy()[hit:] & (study.membership @ np.isnan(each) == 0)
    if summed.any():
        weights = csr_array(study.membership[summed] * np.nan_to_num(each))
        actual, expected = (weights @ side[:hit].sum(axis=1) for side in (contrast.actual, contrast.expected))
        for rows, paths in tables.drawn(weights, np.ones((1, len(contrast.months)), bool)):
            effect = (actual - expected)[rows]
            low, high = np.quantile(actual[rows, None] - paths[:, 0], [TAIL, 1 - TAIL], axis=1)
            money.loc[spend.index[hit:][summed][rows]] = np.c_[
                effect, np.minimum(low, effect), np.maximum(high, effect)
            ]
    return summary.join(money, on="series")
