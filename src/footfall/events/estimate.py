"""One event's impact."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from footfall.events import robustness
from footfall.events.case import LONGEST, Case, Sides
from footfall.events.comparison import NEAR_ZERO
from footfall.events.counterfactual import Counterfactual
from footfall.events.figures import Places, alike, run_of, share, shifted
from footfall.events.memory import Memory
from footfall.events.money import priced
from footfall.events.recovery import HOLDS, marks, progress, recovered
from footfall.events.results import Impact
from footfall.events.tables import Tables
from footfall.forecasting import Outlook
from footfall.history import within

SHORT = 24  # months of history below which an estimate is marked


def estimate(asked: Case, memory: Memory, outlook: Callable[[], Outlook]) -> Impact:
    # Always the whole 60 months, so that the paths do not change as the event goes on.
    reach = run_of(asked.start, LONGEST)
    past = asked.before(asked.start)
    model = memory.model(past.history, past.settings)
    counterfactual = asked.counterfactual(past, model, reach)
    case = asked.among(asked.hit, counterfactual)
    tried = replace(case, history=past.history).largest()
    del past  # it may be half of a very large history
    first, closes = case.windows["first"].to_numpy(), _closes(case, counterfactual)
    last = np.minimum(closes, case.elapsed - 1)
    sides = case.sides(counterfactual.expected(case.hit)[:, : last.max() + 1], reach[: last.max() + 1], first, last)
    tables = Tables(case, sides, counterfactual)
    summary = priced(tables.total().join(_details(case, sides, closes), on="series"), tables)
    return Impact(
        case.event,
        case.detected,
        summary,
        _left_out(asked, case, sides),
        tuple(case.controls.index),
        tables,
        partial(progress, case, counterfactual, summary.series, outlook),
        partial(robustness.sensitivity, tried, memory, model, counterfactual, pd.Series(last, case.hit)),
        partial(robustness.placebo, tried, memory),
    )


def _closes(case: Case, counterfactual: Counterfactual) -> Places:
    """The last month of each series' window, counted from the event's start."""
    first, least = case.windows.to_numpy().T
    if case.event.end:
        return np.asarray(least)
    watched = run_of(case.start, LONGEST + HOLDS - 1)  # a recovery in the last month must hold too
    actual, before = case.own(case.everyone(watched)) - case.later(watched), case.own(case.pre_event(len(watched)))
    expected, band = marks(counterfactual.expected(case.hit), counterfactual.band(case.hit), before)
    back, _ = recovered(actual, expected, band, before, first, least)
    return np.where(back < 0, LONGEST, np.maximum(least, back - 1))


def _details(case: Case, sides: Sides, closes: Places) -> pd.DataFrame:
    hit, count = len(case.hit), len(sides.months)
    ongoing, capped = case.with_any(np.c_[closes.clip(max=LONGEST - 1) >= case.elapsed, closes >= LONGEST]).T
    now, then = (case.with_totals(side) for side in alike(case.everyone(sides.months), case.pre_event(count)))
    comparable = sides.counted & ~np.isnan(then)
    now, then = (np.where(comparable.any(axis=1), side.sum(axis=1, where=comparable), np.nan) for side in (now, then))
    least = NEAR_ZERO * case.usual[:, 0] * comparable.sum(axis=1)
    known = case.figures.loc[case.hit, : shifted(case.start, -1)].count(axis=1).to_numpy()
    return pd.DataFrame(
        {
            "months_left_out": case.with_any((sides.window & ~sides.counted)[:hit]).sum(axis=1),
            "status": np.select([ongoing, capped], ["ongoing", "capped"], "ended" if case.event.end else "recovered"),
            "pre_event": then,
            "against_pre_event": now - then,
            "against_pre_event_percent": share(now - then, then, least),
            "later_events": case.with_sums(case.later(sides.months) * sides.counted[:hit]).sum(axis=1),
            "short": case.with_any(known[:, None] < SHORT)[:, 0],
        },
        index=case.names,
    )


def _left_out(asked: Case, case: Case, sides: Sides) -> pd.DataFrame:
    hit, names = len(case.hit), pd.Index(case.hit)
    reported = sides.counted[:hit].sum(axis=1) > 0
    row, column = np.nonzero((sides.window & ~sides.counted)[:hit] & reported[:, None])
    closed = within(case.settings.closures, case.hit, sides.months)[row, column]
    months = {"series": names[row], "month": sides.months[column], "reason": np.where(closed, "closure", "missing")}
    whole = {"no history": asked.windows.index.difference(names), "no figures": names[~reported]}
    parts = [pd.DataFrame({"series": series, "reason": reason}) for reason, series in whole.items()]
    return pd.concat([pd.DataFrame(months), *parts], ignore_index=True)
