"""A rule measures something about a delivery, and Great Expectations holds the measure to a limit."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from footfall.expectations.case import Case
from footfall.intake.verdict import Severity
from footfall.languages import Listing, template

Measure = Callable[[Case], pd.DataFrame]


@dataclass(frozen=True)
class Rule:
    """A measure of a delivery and its limit, as `rule` makes them."""

    name: str
    measure: Measure
    limit: float
    cause: str | None
    remedy: str | None
    severity: Severity
    needs_history: bool
    explains: bool


def rule(
    *,
    at_most: float,
    cause: str | None = None,
    remedy: str | None = None,
    severity: Severity = "error",
    needs_history: bool = False,
    explains: bool = False,
) -> Callable[[Measure], Rule]:
    """Make a rule of a function, under the function's name.

    The function takes a Case, and returns a row for each thing that it judged: a `measure` column, and where they
    apply `series`, `month` and `position` (in the delivery). Its other columns are the finding's numbers.

    Args:
        at_most: The largest measure that passes.
        cause: What is wrong, with those numbers in braces. Without it, the catalogues' entry under [cause].
        remedy: What to do about it. Without it, the entry under [remedy].
        severity: An "error" refuses the delivery, and a "warning" is only reported.
        needs_history: Only warn in a first delivery, where there is nothing trusted to hold the figures against.
        explains: A finding accounts for its whole month, so later rules stay quiet about that month.

    Returns:
        A decorator, whose Rule is to be listed in `RULES`.
    """
    return lambda measure: Rule(measure.__name__, measure, at_most, cause, remedy, severity, needs_history, explains)


def jsonable(value: Any) -> Any:
    """A cell as JSON can hold it."""
    if isinstance(value, list):
        return value
    if pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return f"{value.year:04}-{value.month:02}"
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return str(value) if math.isinf(value) else int(value) if value.is_integer() and abs(value) < 1e15 else value
    return value


def worded(
    name: str, numbers: Mapping[str, Any], cause: str | None = None, remedy: str | None = None
) -> tuple[str, str]:
    """A finding's cause and remedy in English: these templates, or else the catalogue's for the rule of this name."""
    fields = {key: _written(value) for key, value in numbers.items()}
    cause, remedy = (
        own or template("en", f"{part}.{name}", numbers.get("count"))
        for part, own in (("cause", cause), ("remedy", remedy))
    )
    return cause.format_map(fields), remedy.format_map(fields)


def _written(value: Any) -> Any:
    if isinstance(value, list):
        return Listing(value)
    return f"{value:,.12g}" if isinstance(value, int | float) else value
