"""A comparison's figures and times in the reader's language."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from babel.dates import format_datetime

from footfall.comparing.result import Comparison
from footfall.methods import NAMES
from footfall.report.wording import DIGITS, Words, rounded

LENGTHS = {"weeks": 7 * 86_400, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
MAX_TICKS = 7


class Formatter:
    """Writes a comparison's figures and times. Call it with a key of the catalogue's [comparison] for that entry."""

    def __init__(self, result: Comparison) -> None:
        settings = result.settings
        # Errors stay in the unit of the file, so that the page agrees with the tables beside it.
        self.words = Words(settings.model_copy(update={"unit_size": 1}))
        self.unit = Words(settings).delivered() if settings.unit or settings.unit_size != 1 else self("own_unit")
        self.step = next(iter(result.pasts.values())).step
        self.grain = "month" if self.step.days >= 28 else "day" if self.step.days else "minute"

    def __call__(self, key: str, **fields: object) -> str:
        return self.words(f"comparison.{key}", **fields)

    def about(self, method: str) -> str:
        """What a named method is. Empty for a user's own."""
        return self.words(f"methods.{method}") if method in NAMES else ""

    def figure(self, value: float) -> str:
        return self.words.number(rounded(value))

    def column(self, values: Iterable[float], decimals: int | None = None) -> list[str]:
        """With the same decimals throughout: enough for three digits of a typical value."""
        figures = np.fromiter(values, float)
        sizes = np.abs(figures[np.isfinite(figures) & (figures != 0)])
        if decimals is None:
            decimals = max(0, DIGITS - 1 - math.floor(math.log10(np.median(sizes)))) if sizes.size else 0
        return [self.words.number(figure, min(decimals, 8)) for figure in figures]

    def length(self, steps: int) -> str:
        """So many steps as a length of time: 12 months, 90 minutes."""
        if self.grain == "month":
            return self("months", count=steps * round(self.step.days / 30.4))
        seconds = round(steps * self.step.total_seconds())
        unit = next(unit for unit, size in LENGTHS.items() if seconds % size == 0)
        return self(unit, count=seconds // LENGTHS[unit])

    def time(self, time: pd.Timestamp, style: str = "") -> str:
        return format_datetime(time, self(f"at_{style or self.grain}"), locale=self.words("language.locale"))

    def period(self, first: pd.Timestamp, last: pd.Timestamp) -> str:
        style = "month" if self.grain == "month" else "day"
        ends = self.time(first, style), self.time(last, style)
        return ends[0] if ends[0] == ends[1] else self.words("dates.short_period", first=ends[0], last=ends[1])

    def ticks(self, times: pd.Series, most: int = MAX_TICKS) -> dict[int, str]:
        """Labels for a few of some numbered times: the starts of years, months, days or hours, whichever fit."""
        for period, style in (("Y", "year"), ("M", "month"), ("D", "date"), ("h", "hour"), ("s", "hour")):
            periods = times.dt.to_period(period)
            starts = times[periods != periods.shift(fill_value=(times.iloc[0] - self.step).to_period(period))]
            finest = (self.grain, style) in (("month", "month"), ("day", "date"))
            if finest or len(starts) >= (2 if self.grain == "month" else 3):
                break
        starts = starts[starts.index <= np.quantile(times.index, 0.95)]  # a later label would run off the page
        return {place: self.time(time, style) for place, time in starts[:: len(starts) // most + 1].items()}
