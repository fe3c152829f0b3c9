"""The fixed rules. A delivery that breaks one cannot be merged, so no reason overrules them."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from footfall.expectations.rule import jsonable, worded
from footfall.expectations.suite import MANY_ROWS, expect, validate
from footfall.history import COLUMNS
from footfall.history.months import spacing
from footfall.intake.aligning import Aligned, cell_keys
from footfall.intake.verdict import Finding, Verdict
from footfall.reading.names import repeated

SHAPE: dict[str, tuple[str, dict[str, Any]]] = {
    "empty": ("expect_table_row_count_to_be_between", {"min_value": 1}),
    "no_series": ("expect_column_values_to_be_between", {"column": "named", "min_value": 1}),
    "no_month": ("expect_column_values_to_not_be_null", {"column": "month"}),
    "negative": ("expect_column_values_to_be_between", {"column": "value", "min_value": 0}),
    "infinite": ("expect_column_values_to_be_between", {"column": "value", "max_value": sys.float_info.max}),
    "conflict": ("expect_column_values_to_be_between", {"column": "disputed", "max_value": 0}),
    "not_monthly": ("expect_column_max_to_be_between", {"column": "spacing", "max_value": 1}),
}


def check_shape(aligned: Aligned, place: Callable[[int], str]) -> Verdict:
    """`place` says where in the user's file a row of the delivery is."""
    rows = aligned.delivered
    if rows.empty and not aligned.first_delivery:
        rows = aligned.early
    named = rows.series.isin(aligned.names[aligned.names.str.strip() != ""])
    twice = rows[repeated(cell_keys(rows)) & named & rows.month.notna()]
    again = twice.duplicated(COLUMNS)  # the same row twice is one row
    table = rows[["month", "value"]].assign(named=named.astype(np.int8), disputed=np.int8(0))
    table["spacing"] = np.int8(apart := spacing(rows.month))
    if again.any():
        table, twice = table.drop(twice.index[again]), twice[~again]
    table.loc[twice.index[twice.duplicated(["series", "month"], keep=False)], "disputed"] = 1
    for tried in [_extremes(table), table] if len(table) >= MANY_ROWS else [table]:
        outcomes, result = validate("shape", tried, [expect(kind, **given) for kind, given in SHAPE.values()])
        if all(outcome.met for outcome in outcomes):
            break

    findings, unlisted = [], {}
    for rule, outcome in zip(SHAPE, outcomes, strict=True):
        outcome.require_run()
        if not outcome.met and not outcome.rows:
            said = worded(rule, {"months": apart})
            return Verdict(
                (Finding(rule, "error", *said, numbers={"months": apart}, acceptable=False),), results=[result]
            )
        for position in outcome.rows:
            row = rows.loc[position]
            numbers = {"value": jsonable(row.value)}
            if rule == "conflict":
                others = twice.index[(twice.series == row.series) & (twice.month == row.month)].drop(position)
                other = others[0]
                if other < position and other in outcome.rows and len(others) == 1:
                    continue
                numbers |= {"other": jsonable(table.value[other]), "other_row": place(other)}
            series, month = row.series if named[position] else None, jsonable(row.month)
            findings.append(
                Finding(rule, "error", *worded(rule, numbers), series, month, place(position), numbers, False)
            )
        if outcome.count > len(outcome.rows):
            unlisted[rule] = outcome.count - len(outcome.rows)
    return Verdict(tuple(findings), unlisted=unlisted, results=[result])


def _extremes(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with each column's least and greatest entry, and its first blank. If they meet SHAPE, all rows do."""
    picks = [
        (column.to_numpy().argmin(), column.to_numpy().argmax(), column.isna().argmax()) for _, column in table.items()
    ]
    return table.iloc[np.unique(picks)]
