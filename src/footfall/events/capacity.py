"""The chance that a coming month brings more visitors than there is room for."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from footfall.events.grids import block
from footfall.forecasting import Outlook
from footfall.forecasting.money import per_series
from footfall.settings.events import Events


def chance_over_capacity(outlook: Outlook, settings: Events) -> pd.DataFrame:
    """series, month, capacity, forecast, chance. One capacity for all is for each series, and not for their totals."""
    by_name = isinstance(settings.capacity, Mapping)
    room = per_series(
        settings.capacity, [name for name in outlook.names if by_name or name not in outlook.hierarchy.members]
    ).dropna()
    if room.empty:
        return pd.DataFrame()
    months = outlook.months[: settings.horizon]
    shards = outlook.named(list(room.index)).shards()
    chances = [(paths > room[names].to_numpy()[:, None, None]).mean(axis=1) for names, paths in shards]
    return pd.DataFrame(
        {
            "series": room.index.repeat(len(months)),
            "month": np.tile(months, len(room)),
            "capacity": room.to_numpy().repeat(len(months)),
            "forecast": block(outlook.expected, room.index, months).ravel(),
            "chance": np.concatenate(chances)[:, : len(months)].ravel(),
        }
    )
