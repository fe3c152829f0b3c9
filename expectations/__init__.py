"""The gate: Great Expectations suites that stop wrong data and let a pandemic through."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import pandas as pd

from footfall.errors import SettingsError
from footfall.expectations.case import Case
from footfall.expectations.custom import build, check_own
from footfall.expectations.plausibility import RULES, check_plausibility
from footfall.expectations.shape import check_shape
from footfall.history import shaped, tidy
from footfall.intake.aligning import align
from footfall.intake.verdict import Verdict
from footfall.reading.delivery import places
from footfall.settings.gate import Gate

__all__ = ["check", "check_settings", "judge"]


def check(
    delivery: pd.DataFrame, history: pd.DataFrame | None = None, *, accept: str | None = None, **settings: Any
) -> Verdict:
    """Judge a delivery, against the history if there is one. `accept` is a reason to let implausible figures in."""
    history = None if history is None or history.empty else tidy(history)
    return judge(shaped(delivery), history, Gate.of(**settings), accept=accept)


def judge(
    delivery: pd.DataFrame,
    history: pd.DataFrame | None,
    settings: Gate,
    archive: pd.DataFrame | None = None,
    accept: str | None = None,
) -> Verdict:
    """`check`, with the settings already built, and with the archive that the last merge left."""
    if accept is not None and not accept.strip():
        raise SettingsError("Accepting a delivery needs a reason. Say why its figures are true.")
    check_settings(settings)
    sides, place = align(history, delivery, settings, archive), _places(delivery)
    suites = [check_shape(sides, place)]
    if suites[0].passed:
        suites += [check_plausibility(Case.of(sides, settings), place), *check_own(sides, settings, place)]
    findings = sorted((one for suite in suites for one in suite.findings), key=lambda one: one.severity != "error")
    overruled = suites[0].passed and not all(suite.passed for suite in suites)
    return Verdict(
        findings=tuple(findings),
        accepted=accept.strip() if accept and overruled else None,
        unlisted=dict(sum((Counter(suite.unlisted) for suite in suites), Counter[str]())),
        results=[result for suite in suites for result in suite.results],
    )


def check_settings(settings: Gate) -> None:
    """Stop at an expectation or a rule that does not exist."""
    for own in settings.expectations:
        build(own)
    names = [rule.name for rule in RULES if rule.severity == "error"]
    for name in settings.warn_only:
        if name not in names:
            raise SettingsError(f"warn_only names {name!r}. Choose from {', '.join(names)}.")


def _places(delivery: pd.DataFrame) -> Callable[[int], str]:
    """Where a figure is in the user's file; in a bare table, its row counted from 1."""
    if "place" in delivery:
        return lambda position: places(delivery.iloc[[position]])[0]
    return lambda position: f"row {position + 1}"
