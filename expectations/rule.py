"""A rule measures something about a delivery, and Great Expectations holds the measure to a limit."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from footfall.expectations.case import Case
from footfall.intake.verdict import Severity

Measure = Callable[[Case], pd.DataFrame]


@dataclass(frozen=True)
class Rule:
    """`measure` gives a row for each thing that it judged: a `measure` column, and where they apply `series`, `month`
    and `position` (in the delivery). Its other columns are the numbers that `cause` and `remedy` are worded from."""

    name: str
    measure: Measure
    limit: float
    cause: str
    remedy: str
    severity: Severity
    needs_history: bool  # in a first delivery it only warns: there is nothing trusted to hold the figures against
    explains: bool  # it accounts for its whole month, so later rules stay quiet about that month


def rule(
    *,
    at_most: float,
    cause: str,
    remedy: str,
    severity: Severity = "error",
    needs_history: bool = False,
    explains: bool = False,
) -> Callable[[Measure], Rule]:
    """Make a rule of a function, under the function's name."""
    return lambda measure: Rule(measure.__name__, measure, at_most, cause, remedy, severity, needs_history, explains)


def plain(value: Any) -> Any:
    """A cell as JSON can hold it."""
    if pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return f"{value.year:04}-{value.month:02}"
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return str(value) if math.isinf(value) else int(value) if value.is_integer() and abs(value) < 1e15 else value
    return value


def written(template: str, numbers: Mapping[str, Any]) -> str:
    return template.format_map(
        {name: f"{value:,.12g}" if isinstance(value, int | float) else value for name, value in numbers.items()}
    )
