"""The gate: Great Expectations suites that stop wrong data and let a pandemic through."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from footfall.errors import SettingsError
from footfall.expectations.case import Case
from footfall.expectations.custom import build_expectation, check_own
from footfall.expectations.plausibility import RULES, check_plausibility
from footfall.expectations.shape import check_shape
from footfall.history import names_in, shaped, tidy
from footfall.history.status import Status
from footfall.intake.aligning import align, require_gate_names
from footfall.intake.verdict import Verdict
from footfall.reading.delivery import places
from footfall.settings.gate import Gate

__all__ = ["check", "check_settings", "judge"]


def check(
    delivery: pd.DataFrame, history: pd.DataFrame | None = None, *, accept: str | None = None, **settings: Any
) -> Verdict:
    """Judge a delivery as a run would, before it joins the history.

    Args:
        delivery: The new figures, in the columns series, month and value.
        history: The figures so far. Without it, the delivery is judged as a first one.
        accept: A reason to let implausible figures in. No reason overrules a fault of shape.
        **settings: Those of the gate, such as `rename`, `totals`, `closures`, `expectations` and `warn_only`.

    Returns:
        A Verdict, with `passed`, `errors` and `warnings`. Printed, it gives each finding's place, cause and remedy.
    """
    history = None if history is None or history.empty else tidy(history)
    delivery, chosen = shaped(delivery), Gate.of(**settings)
    if len(delivery):
        require_gate_names(
            chosen, [*delivery.series.dropna().unique(), *([] if history is None else names_in(history))]
        )
    return judge(delivery, history, chosen, accept=accept)


def judge(
    delivery: pd.DataFrame,
    history: pd.DataFrame | None,
    settings: Gate,
    archive: pd.DataFrame | None = None,
    accept: str | None = None,
    *,
    elsewhere: Collection[str] = (),
    usual_series: bool = False,
) -> Verdict:
    """`check`, with what a run also knows: the archive that the last merge left, the series that come `elsewhere` in
    the same batch of files, and whether an earlier delivery held just the same series.
    """
    if accept is not None and not accept.strip():
        raise SettingsError("Accepting a delivery needs a reason. Say why its figures are true.")
    check_settings(settings)
    aligned, place = align(history, delivery, settings, archive), _places(delivery)
    if not (shape := check_shape(aligned, place)).passed:
        return shape
    case = Case.of(aligned, settings, elsewhere, usual_series)
    suites = [shape, check_plausibility(case, place), *check_own(aligned, settings, place)]
    findings = sorted((one for suite in suites for one in suite.findings), key=lambda one: one.severity != "error")
    overruled, confirmed = not all(suite.passed for suite in suites), []
    if accept:
        # A reason that was given for a refusal says nothing of a template's zeros that came with it.
        vouched = (case.fresh & (case.status == Status.IN_DOUBT)) | (case.unreported & (not overruled))
        cells = case.figures(vouched, value=np.nan_to_num(case.value))
        confirmed = list(zip(cells.series, cells.month.dt.strftime("%Y-%m"), cells.value, strict=True))
        findings = [one for one in findings if one.rule != "unusual" and (overruled or one.rule != "unreported")]
    return Verdict(
        findings=tuple(findings),
        accepted=accept.strip() if accept and overruled else None,
        unlisted=dict(sum((Counter(suite.unlisted) for suite in suites), Counter[str]())),
        results=[result for suite in suites for result in suite.results],
        confirmed=confirmed,
    )


def check_settings(settings: Gate) -> None:
    """Stop at an expectation or a rule that does not exist."""
    for own in settings.expectations:
        build_expectation(own)
    names = [rule.name for rule in RULES if rule.severity == "error"]
    for name in settings.warn_only:
        if name not in names:
            raise SettingsError(f"warn_only names {name!r}. Choose from {', '.join(names)}.")


def _places(delivery: pd.DataFrame) -> Callable[[int], str]:
    """Where a figure is in the user's file; in a bare table, its row counted from 1."""
    if "place" in delivery:
        return lambda position: places(delivery.iloc[[position]])[0]
    return lambda position: f"row {position + 1}"
