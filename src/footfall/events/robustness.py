"""How far an estimate can be leant on: other ways to make it, and how it fared in years with no event."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from footfall import forecasting
from footfall.distribution.prediction import Model
from footfall.events.case import LONGEST, Case
from footfall.events.comparison import percent
from footfall.events.counterfactual import Counterfactual, Past, followed, scaled
from footfall.events.detection import disruptions
from footfall.events.figures import Floats, alike, block, run_of, shifted
from footfall.events.memory import Memory
from footfall.events.tables import Tables
from footfall.history import within
from footfall.settings.forecasting import DEFAULT, Forecasting

PLACEBOS, FURTHEST = 3, 8  # years to try, and how many back to look for quiet ones
PLACEBO_HISTORY = 24  # months that a series needs before a placebo year
PLACEBO_COLUMNS = ["series", "start", "end", "actual", "expected", "lo95", "hi95", "percent", "false_alarm"]


def sensitivity(
    case: Case, memory: Memory, model: Model, counterfactual: Counterfactual, ends: pd.Series
) -> pd.DataFrame:
    """`ends` has the last month that was counted for each series."""
    parts, first, last = [], case.windows["first"].to_numpy(), ends[case.hit].to_numpy()
    for kind, variant, move, guess in _variants(case, memory, model, counterfactual.expected(case.hit)):
        lead = max(-move, 0)
        count = lead + last.max() + 1
        months = run_of(shifted(case.start, -lead), count)
        sides = case.sides(guess[:, :count], months, first + max(move, 0), last + lead)
        actual, total, counted = (side.sum(axis=1) for side in (sides.actual, sides.expected, sides.counted))
        figures = {"actual": actual, "expected": total, "effect": actual - total}
        figures["percent"] = percent(actual, total, case.usual[:, 0] * counted)
        parts.append(pd.DataFrame({"series": case.names, "kind": kind, "variant": variant, **figures})[counted > 0])
    return pd.concat(parts, ignore_index=True)


def _variants(case: Case, memory: Memory, model: Model, expected: Floats) -> Iterator[tuple[str, str, int, Floats]]:
    """Kind, variant, by how many months its start is moved, and its expected values."""
    past = case.before(case.start)
    basis = past.history, model.weights()

    def forecast(past: Past, model: Model | None, lead: int = 0, controls: pd.DataFrame = case.controls) -> Floats:
        months = run_of(shifted(case.start, -lead), lead + LONGEST)
        index = followed(past, case.hit, controls, months)

        def make() -> pd.DataFrame:
            made = Counterfactual.of(past, model or forecasting.retrain(past.history, past.settings), months, index)
            return made.centre.rename(columns=str)

        fitted = index.loc[:, : shifted(months[0], -1)].reset_index()
        kept = memory.table(make, past.history, past.settings, *basis, fitted, months[0], lead)
        return scaled(np.array(kept.reindex(case.hit)), index, case.hit, months)

    for lead, variant in ((3, "3 months earlier"), (1, "1 month earlier")):
        earlier = case.before(shifted(case.start, -lead))
        if earlier.history.month.nunique() >= 12:
            yield "start", variant, -lead, forecast(earlier, model, lead)
    # A forecast from a month later would have seen the event, so this one only leaves the first month out.
    yield "start", "1 month later", 1, expected
    if _is_seeded(past.settings):
        yield "seed", "another seed", 0, forecast(past.under(seed=past.settings.seed ^ 1), None)
    if past.settings.retrain and past.settings.model == DEFAULT:
        yield "method", "not retrained", 0, forecast(past.under(retrain=False), None)
    if len(case.controls):
        yield "method", "no controls", 0, forecast(past, model, controls=pd.DataFrame())
    before = case.own(case.pre_event(LONGEST))
    yield "method", "pre-event year", 0, before
    years = alike(before[:, :12], block(case.figures, case.hit, run_of(shifted(case.start, -24), 12)))
    latest, earlier_year = (np.nansum(year, axis=1, keepdims=True) for year in years)
    growth = latest / np.where(earlier_year > 0, earlier_year, np.nan)
    yield "method", "pre-event growth", 0, before * growth ** (np.arange(LONGEST) // 12 + 1)


def _is_seeded(settings: Forecasting) -> bool:
    if settings.model == DEFAULT:
        return settings.retrain
    from footfall.methods import make

    return make(settings.model).random


def placebo(case: Case, memory: Memory) -> pd.DataFrame:
    years = _quiet_years(case)
    if not years:
        return pd.DataFrame(columns=PLACEBO_COLUMNS)
    # One retraining serves them all: it comes before the earliest, so it has seen none of them.
    earliest = case.before(min(years))
    model = memory.model(earliest.history, earliest.settings)
    figures = case.figures.loc[:, : shifted(case.start, -1)].dropna(how="all").reset_index()
    past = case.before(case.start)
    seen = figures, past.history, past.settings, case.hit, case.groups, list(case.controls.index)
    parts = [
        memory.table(partial(_pretend, case, model, start, names), *seen, min(years), start, names)
        for start, names in sorted(years.items())
    ]
    return pd.concat(parts, ignore_index=True)


def _quiet_years(case: Case) -> dict[pd.Timestamp, list[str]]:
    """The latest years before the event, each with the series that no event or disruption touched in it."""
    figures = case.figures.loc[case.hit, : shifted(case.start, -1)]
    found = disruptions(figures)
    # An event with no end is taken to last its shortest time here; if it went on, detection shows that.
    declared = [
        event.model_copy(update={"end": event.end or f"{shifted(pd.Timestamp(event.start), 11):%Y-%m}"})
        for event in case.settings.events
    ]
    years: dict[pd.Timestamp, list[str]] = {}
    for back in range(1, FURTHEST + 1):
        months = run_of(shifted(case.start, -12 * back), 12)
        able = case.measurable_over(months, PLACEBO_HISTORY)
        # The year after a fall is a rebound, and no quieter.
        fell = found.series[(found.start <= months[-1]) & (found.end >= shifted(months[0], -12))]
        quiet = (
            able & ~figures.index.isin(fell) & ~within([*declared, *case.settings.ignore], case.hit, months).any(axis=1)
        )
        if 2 * quiet.sum() > able.sum() and len(years) < PLACEBOS:
            years[months[0]] = list(figures.index[quiet])
    return years


def _pretend(case: Case, model: Model, start: pd.Timestamp, names: list[str]) -> pd.DataFrame:
    months, past = run_of(start, 12), case.before(start)
    counterfactual = case.counterfactual(past, model, months)
    event = case.event.model_copy(update={"start": f"{start:%Y-%m}"})
    case = replace(case, event=event, charged=pd.DataFrame()).among(names, counterfactual)
    first = np.zeros(len(case.hit), int)
    sides = case.sides(counterfactual.expected(case.hit), months, first, first + 11)
    total = Tables(case, sides, counterfactual).total()
    return total.assign(false_alarm=total.verdict.isin(["loss", "gain"]))[PLACEBO_COLUMNS]
