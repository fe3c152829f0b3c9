"""The user's own expectations, from the settings."""

from collections.abc import Callable
from difflib import get_close_matches

import pandas as pd
from great_expectations.expectations.expectation import Expectation
from great_expectations.expectations.registry import list_registered_expectation_implementations

from footfall.errors import SettingsError
from footfall.expectations.rule import jsonable, worded
from footfall.expectations.suite import ExpectationResult, expect, validate
from footfall.history import COLUMNS, matching, shaped
from footfall.intake.aligning import Aligned
from footfall.intake.verdict import Finding, Verdict
from footfall.settings.gate import Gate, OwnExpectation


def build_expectation(own: OwnExpectation) -> Expectation:
    types = list_registered_expectation_implementations()
    if own.type not in types:
        close = get_close_matches(own.type, types, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "Use a name such as 'expect_column_values_to_be_between'."
        raise SettingsError(f"expectations: Great Expectations has no {own.type!r}. {hint}")
    try:
        return expect(own.type, **(own.model_extra or {}))
    except Exception as error:  # its validators raise several unrelated classes
        raise _unusable(own, str(error)) from None


def check_own(aligned: Aligned, settings: Gate, place: Callable[[int], str]) -> list[Verdict]:
    """A suite each, on the new and changed figures only: a figure once accepted does not stop every later delivery."""
    if not settings.expectations:
        return []
    rows = aligned.fresh().drop_duplicates(["series", "month"])
    rows, names, verdicts = shaped(rows)[COLUMNS], aligned.names.tolist(), []
    for number, own in enumerate(settings.expectations, 1):
        table = rows[rows.series.isin(matching(own.series, names))] if own.series else rows
        if table.empty:
            continue
        # Great Expectations reads a bound such as "2020-05-01" as a date, which pandas will not compare with a time.
        dated = table.assign(month=table.month.dt.date)
        (outcome,), result = validate(f"own-{number}", dated, [build_expectation(own)])
        if outcome.exception:
            raise _unusable(own, outcome.exception)
        more = 0 if outcome.met else outcome.count - len(outcome.rows)
        findings = () if outcome.met else _findings(own, outcome, table, place)
        verdicts.append(Verdict(findings, unlisted={"custom": more} if more else {}, results=[result]))
    return verdicts


def _findings(
    own: OwnExpectation, outcome: ExpectationResult, table: pd.DataFrame, place: Callable[[int], str]
) -> tuple[Finding, ...]:
    arguments = ", ".join(f"{name}={value}" for name, value in (own.model_extra or {}).items())
    expectation = f"{own.type}({arguments})"

    def finding(value: object, *where: str | None) -> Finding:
        numbers = {"expectation": expectation, "value": value}
        cause, remedy = worded("custom", numbers)
        series, month, row = where or (None, None, None)
        return Finding("custom", own.severity, cause, own.remedy or remedy, series, month, row, numbers)

    if not outcome.rows:
        return (finding(str(outcome.observed)[:200]),)
    rows = table.loc[outcome.rows].itertuples()
    return tuple(finding(jsonable(value), series, jsonable(month), place(at)) for at, series, month, value in rows)


def _unusable(own: OwnExpectation, reason: str) -> SettingsError:
    return SettingsError(
        f"expectations: {own.type} cannot be run ({' '.join(reason.split())[:300]}). "
        "Correct its arguments; the columns are series, month and value."
    )
