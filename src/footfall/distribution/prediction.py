"""What a method gives a run."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

ERROR_MONTHS = 60  # of past errors, from which the series' correlation is taken


class Prediction(NamedTuple):
    """Series first, in the user's units. Months are the RECENT past ones, forecast one ahead, then those to come."""

    quantiles: np.ndarray
    persistence: np.ndarray
    errors: np.ndarray
    level: np.ndarray  # now, without the season
    shock: np.ndarray  # how far that is from normal, in logs
    season: np.ndarray  # in logs, for the months to come
    holidays: np.ndarray
    replaced: np.ndarray  # whether a named method failed on the series, and a baseline stood in
    # The drivers' factor on each month read and to come, which the quantiles leave out. With no drivers, one column.
    driven: np.ndarray = np.ones((1, 1))

    @classmethod
    def joined(cls, parts: Iterable[Self], rows: Sequence[np.ndarray]) -> Self:
        """One prediction from those of the given rows. Each part is let go as soon as it is copied."""
        count, whole = sum(map(len, rows)), list[np.ndarray]()
        for part, places in zip(parts, rows, strict=True):
            whole = whole or [np.empty((count, *array.shape[1:]), array.dtype) for array in part]
            for into, array in zip(whole, part, strict=True):
                into[places] = array
        return cls(*whole)

    def causes(self, forecast: np.ndarray) -> dict[str, np.ndarray]:
        """Split the forecast. What is smooth in it, beyond level and season, is recovery or trend."""
        tiny = 0.01 * (self.level + forecast.mean(1, keepdims=True)) + 1e-300
        change = np.log((forecast + tiny) / (self.level * np.exp(self.season + self.holidays) + tiny))
        ahead = np.arange(1, forecast.shape[1] + 1)
        curves = np.c_[ahead, np.sqrt(ahead)]
        smooth = change @ np.linalg.pinv(curves).T @ curves.T
        back = smooth.clip(np.minimum(-self.shock, 0), np.maximum(-self.shock, 0))
        level, recovery = np.broadcast_to(self.level, forecast.shape), self.level * np.expm1(back)
        trend, holidays = self.level * np.expm1(smooth) - recovery, forecast * -np.expm1(-self.holidays)
        season = forecast - level - recovery - trend - holidays
        return {"level": level, "trend": trend, "season": season, "holidays": holidays, "recovery": recovery}
