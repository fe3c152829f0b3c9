"""The drawings that recur: a forecast with its ranges, and a series around an event."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, shifted
from footfall.report.charts import Layer
from footfall.report.wording import Words

CLEAR = ("loss", "gain")  # the verdicts that find an effect
BANDS = ("fan", "fan inner", "fan core")  # the widest first


def fan(words: Words, actual: pd.Series, coming: pd.DataFrame, levels: Sequence[float]) -> list[Layer]:
    """A series' past and its forecast, which sets out from the last figure. `coming` has a row for each month."""
    start = actual[actual.index == coming.index[0] - pd.DateOffset(months=1)]

    def layer(style: str, label: str, *columns: str) -> Layer:
        values, *other = (pd.concat([start, coming[column]]) for column in columns)
        return Layer(style, label, values, other[0] if other else None, read_from=len(start))

    overridden = "untouched" in coming and (coming.untouched != coming.forecast).any()
    widest = map("{:g}".format, sorted(levels, reverse=True))
    return [
        *(
            layer(style, words("language.level", level=level), f"lo{level}", f"hi{level}")
            for level, style in zip(widest, BANDS, strict=False)
        ),
        *([layer("scenario", words("override.untouched"), "untouched")] if overridden else []),
        layer("forecast", words("column.forecast"), "forecast"),
        Layer("actual", words("column.actual"), actual),
    ]


def gap(words: Words, before: pd.Series, months: pd.DataFrame, side: str) -> list[Layer]:
    """What was expected, and the shade between that and what happened. Both set out from the figures `before`."""
    expected, actual = pd.concat([before, months.expected]), pd.concat([before, months.actual])
    return [
        Layer(side, words(f"event.gap_{side}"), expected, actual, read_from=None),
        Layer("expected", words("event.expected"), expected, read_from=len(before)),
    ]


def event(words: Words, actual: pd.Series, row: pd.Series, monthly: pd.DataFrame) -> list[Layer]:
    """A series around an event: the range of what was expected, the gap, and what happened.

    `row` is its summary. Of a window that is too long to judge, what was expected is drawn for the first year alone.
    """
    months = monthly.set_index("month")
    around = months.actual.combine_first(actual.loc[shifted(row.start, -2 * YEAR) : shifted(row.end, YEAR)])
    filled = ~around.index.isin(actual.index)
    dotted = around[np.convolve(filled, [1, 1, 1])[1:-1] > 0]  # it joins the figures on either side
    months = months.loc[: shifted(row.start, YEAR - 1)] if row.verdict == "too long" else months
    side = row.verdict if row.verdict in CLEAR else "unclear"
    return [
        Layer("doubt", words("event.doubt"), months.lo95, months.hi95),
        *gap(words, actual.reindex([shifted(row.start, -1)]), months, side),
        *([Layer("estimated", words("event.filled"), dotted, read_from=None)] if filled.any() else []),
        Layer("actual", words("column.actual"), around[~filled]),
    ]
