"""The fixed rules. A delivery that breaks one cannot be merged, so no reason overrules them."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from great_expectations.expectations.expectation import Expectation

from footfall.expectations.rule import plain, written
from footfall.expectations.suite import expect, validate
from footfall.history import COLUMNS
from footfall.intake.aligning import Aligned, keys
from footfall.intake.verdict import Finding, Verdict
from footfall.reading.names import repeated

# For each rule: the expectation, the cause and the remedy.
SHAPE: dict[str, tuple[Callable[[], Expectation], str, str]] = {
    "empty": (
        partial(expect, "expect_table_row_count_to_be_between", min_value=1),
        "The delivery holds no figures to add.",
        "Send the file with its values filled in, for months that have ended.",
    ),
    "no_series": (
        partial(expect, "expect_column_values_to_not_be_null", column="named"),
        "The figure {value} belongs to no series.",
        "Fill in the name, or remove the row.",
    ),
    "no_month": (
        partial(expect, "expect_column_values_to_not_be_null", column="month"),
        "The figure {value} has no month.",
        "Fill in the month, or remove the row.",
    ),
    "negative": (
        partial(expect, "expect_column_values_to_be_between", column="value", min_value=0),
        "The figure {value} is negative.",
        "Correct it, or leave the cell empty if it is not known.",
    ),
    "infinite": (
        partial(expect, "expect_column_values_to_be_between", column="value", max_value=sys.float_info.max),
        "The figure is infinite, as after a division by zero.",
        "Correct it, or leave the cell empty if it is not known.",
    ),
    "conflict": (
        partial(expect, "expect_column_values_to_not_be_null", column="undisputed"),
        "This month is given twice: as {value} here, and as {other} in {other_row}.",
        "Keep the right one. If one belongs to another month or series, correct its label.",
    ),
}


def check_shape(sides: Aligned, place: Callable[[int], str]) -> Verdict:
    rows = sides.delivered
    if rows.empty and not sides.first_delivery:
        rows = sides.early
    named = rows.series.isin(sides.names[sides.names.str.strip() != ""])
    twice = rows[repeated(keys(rows)) & named & rows.month.notna()]
    again = twice.duplicated(COLUMNS)  # the same row twice is one row
    table = rows[["month", "value"]].assign(named=np.where(named, np.float32(1), np.nan), undisputed=np.float32(1))
    table, twice = table[~table.index.isin(twice.index[again])], twice[~again]
    table.loc[twice.index[twice.duplicated(["series", "month"], keep=False)], "undisputed"] = np.nan
    outcomes, result = validate("shape", table, [make() for make, _, _ in SHAPE.values()])

    findings, unlisted = [], {}
    for (rule, (_, cause, remedy)), outcome in zip(SHAPE.items(), outcomes, strict=True):
        if not outcome.met and not outcome.rows:
            return Verdict((Finding(rule, "error", cause, remedy, acceptable=False),), results=[result])
        for position in outcome.rows:
            row = rows.loc[position]
            numbers = {"value": plain(row.value)}
            if rule == "conflict":
                others = twice.index[(twice.series == row.series) & (twice.month == row.month)].drop(position)
                other = others[0]
                if other < position and other in outcome.rows and len(others) == 1:
                    continue
                numbers |= {"other": plain(table.value[other]), "other_row": place(other)}
            series, month = row.series if named[position] else None, plain(row.month)
            findings.append(
                Finding(rule, "error", written(cause, numbers), remedy, series, month, place(position), numbers, False)
            )
        if outcome.count > len(outcome.rows):
            unlisted[rule] = outcome.count - len(outcome.rows)
    return Verdict(tuple(findings), unlisted=unlisted, results=[result])
