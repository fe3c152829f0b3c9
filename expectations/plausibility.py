"""The rules drawn from the history, run as one suite with a column of measures for each.

Their limits were set on public panels, to pass their true months and stop damaged ones: benchmarks/gate.py.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from footfall.expectations import coverage, dates, misplaced, revisions, sizes, swings
from footfall.expectations.case import Case
from footfall.expectations.rule import Rule, jsonable, worded
from footfall.expectations.suite import expect, validate
from footfall.intake.verdict import Finding, Severity, Verdict

WORST = 50_000  # measures of a rule that the suite is given, as its table has that many rows for every rule
# Causes come before their symptoms: see `explains` in `rule`.
RULES = (
    dates.future,
    dates.wrong_year,
    dates.backdated,
    revisions.rescaled,
    revisions.stale,
    coverage.collision,
    revisions.rewrite,
    coverage.unnamed,
    misplaced.renamed,
    revisions.wiped,
    revisions.returned,
    coverage.replaced,
    sizes.unit,
    sizes.seam,
    misplaced.repeated,
    misplaced.shuffled,
    revisions.overwritten,
    sizes.digit,
    sizes.decimal,
    coverage.total,
    coverage.missing,
    swings.unusual,
    coverage.absent,
    coverage.new_series,
    dates.gap,
    dates.unfinished,
    dates.unreported,
    dates.stranded,
    revisions.reverted,
    revisions.revised,
    misplaced.same,
    swings.rebound,
    swings.collapse,
)


def measured(case: Case) -> list[tuple[Rule, pd.DataFrame]]:
    """The measures of each rule that had something to judge, the worst first."""
    with np.errstate(all="ignore"):  # unknown months and zeros are meant to give NaN
        tables = [(rule, rule.measure(case)) for rule in RULES]
    return [
        (rule, table[table.measure.notna()].sort_values("measure", ascending=False, kind="stable", ignore_index=True))
        for rule, table in tables
        if table.measure.count()
    ]


def check_plausibility(case: Case, place: Callable[[int], str]) -> Verdict:
    tables = measured(case)
    if not tables:
        return Verdict()
    measures = pd.DataFrame({rule.name: table.measure[:WORST].astype(float) for rule, table in tables})
    expectations = [
        expect(
            "expect_column_values_to_be_between",
            column=rule.name,
            max_value=rule.limit,
            severity="critical" if _severity(rule, case) == "error" else "warning",
        )
        for rule, _ in tables
    ]
    outcomes, result = validate("plausibility", measures, expectations)

    findings: list[Finding] = []
    unlisted, explained = {}, set[str | None]()
    for (rule, table), outcome in zip(tables, outcomes, strict=True):
        outcome.require_run()
        found = [_finding(rule, case, row, place) for row in table.loc[outcome.rows].to_dict("records")]
        found = [finding for finding in found if finding.month not in explained]
        if rule.severity == "warning":
            reported = {(finding.series, finding.month) for finding in findings if finding.severity == "error"}
            found = [
                finding for finding in found if not finding.series or (finding.series, finding.month) not in reported
            ]
        findings += found
        if found and outcome.count > len(outcome.rows):
            unlisted[rule.name] = int((table.measure > rule.limit).sum()) - len(outcome.rows)
        if rule.explains:
            explained |= {finding.month for finding in found if finding.severity == rule.severity}
    return Verdict(tuple(findings), unlisted=unlisted, results=[result])


def _severity(rule: Rule, case: Case) -> Severity:
    lenient = rule.name in case.settings.warn_only or (rule.needs_history and case.first_delivery)
    return "warning" if lenient else rule.severity


def _finding(rule: Rule, case: Case, row: dict[str, object], place: Callable[[int], str]) -> Finding:
    numbers = {name: jsonable(value) for name, value in row.items() if name != "measure"}
    series, month, position = numbers.pop("series", None), numbers.pop("month", None), numbers.pop("position", -1)
    cause, remedy = worded(rule.name, numbers, rule.cause, rule.remedy)
    where = place(position) if position >= 0 else None
    return Finding(rule.name, _severity(rule, case), cause, remedy, series, month, where, numbers)
