"""A past event as a factor for each series and month, to be laid over the months to come."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from footfall.errors import SettingsError
from footfall.history.months import YEAR, Floats, lagged, month_range, months_between, shifted
from footfall.history.panel import Panel
from footfall.history.status import Status
from footfall.settings.forecasting import Change, Declared

MIN_BASE = 0.1  # of a series' average month: a month below this is too small to measure a change from
QUARTER = 3  # months that together must reach the year before the event, for a series to have recovered


@dataclass(frozen=True)
class Replay:
    first: pd.Timestamp  # the past month that the change's first one repeats
    normal: pd.Timestamp  # the first of the twelve months that it is measured against
    length: int  # in months, as far as the history goes
    dated: bool  # whether its end was declared; otherwise each series' recovery ends it
    series: tuple[str, ...]  # that it hit, where its event says

    @classmethod
    def of(cls, change: Change, panel: Panel[Declared]) -> Self:
        asked, start = str(change.replay), pd.Timestamp(change.start)
        event = next((event for event in panel.settings.events if event.name == asked), None)
        if not (found := re.fullmatch(r"([12]\d{3})(?:-(0?[1-9]|1[0-2]))?", event.start if event else asked)):
            raise SettingsError(
                f"There is no event called {asked!r} to replay. Name one of `events`, or a month as YYYY-MM."
            )
        first = pd.Timestamp(int(found[1]), int(found[2] or start.month), 1)
        normal = shifted(first if found[2] else first.replace(month=1), -YEAR)
        begins, as_of = panel.months[np.nan_to_num(panel.figures).any(0).argmax()], panel.months[-1]
        if normal < begins or first > as_of:
            raise SettingsError(
                f"{asked!r} cannot be replayed: that needs the year before it, and the figures run from "
                f"{begins:%Y-%m} to {as_of:%Y-%m}. Choose another past, or give a factor."
            )
        last = min(pd.Timestamp(event.end), as_of) if event and event.end else as_of
        return cls(
            first, normal, months_between(first, last) + 1, bool(event and event.end), event.series if event else ()
        )

    def factors(self, panel: Panel[Declared], count: int) -> Floats:
        """Leaves x the first `count` months: each figure over the same month's of the normal year.

        Where a leaf has no such ratio, as it was not yet open or was declared closed, it takes that of all together.
        """
        months = panel.months.get_indexer(month_range(self.first, min(count, self.length)))
        year = panel.months.get_loc(self.normal) + np.arange(YEAR)
        same = (months - year[0]) % YEAR
        then, normal = panel.known[:, months], panel.known[:, year]
        whole = (panel.status[:, year] != Status.NOT_YET_OPEN).all(1, keepdims=True)
        sound = (whole & (normal > MIN_BASE * np.nan_to_num(normal).mean(1, keepdims=True)))[:, same] & ~np.isnan(then)
        own = sound & (panel.status[:, months] != Status.CLOSED)
        pooled = np.where(own.any(0), own, sound)  # if all were closed, that was the event
        sums = [pd.Series(np.where(pooled, figures, 0).sum(0)) for figures in (then, normal[:, same])]
        together = (sums[0] / sums[1]).ffill().fillna(1).to_numpy() * np.ones_like(then)
        ratios = np.divide(then, normal[:, same], out=together, where=own)
        if not self.dated:  # after a year, what lies above the normal year is growth, which the forecast has already
            quarters = sum(lagged(ratios, lag) if lag else ratios for lag in range(QUARTER)) / QUARTER
            over = np.logical_or.accumulate(np.asarray(quarters)[:, YEAR - 1 :] >= 1, 1)[:, 1:]
            ratios[:, YEAR:] = np.where(over, 1, ratios[:, YEAR:].clip(max=1))
        return np.pad(ratios, ((0, 0), (0, count - len(months))), constant_values=1)
