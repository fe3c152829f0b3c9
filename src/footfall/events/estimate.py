"""One event's impact."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import cast

import numpy as np
import pandas as pd

from footfall.events.cache import CounterfactualCache
from footfall.events.counterfactual import Counterfactual
from footfall.events.effects import NEAR_ZERO
from footfall.events.grids import share, where_both_known
from footfall.events.impacts import Impact
from footfall.events.money import with_money
from footfall.events.overtaking import Onset, overtaken_at
from footfall.events.recovery import HOLDS, recovered, recovery_marks, recovery_table
from footfall.events.robustness import Checks
from footfall.events.study import LONGEST, Contrast, EventStudy
from footfall.events.tables import EffectTables
from footfall.forecasting import Outlook
from footfall.history.months import Flags, Indices, month_range, shifted
from footfall.history.panel import Panel
from footfall.history.status import Status
from footfall.history.table import among
from footfall.settings.events import Events

SHORT = 24  # months of history below which an estimate is marked


def estimate(
    asked: EventStudy, later: Sequence[Onset], files: CounterfactualCache, outlook: Callable[[], Outlook]
) -> Impact:
    # Always the whole 60 months, so that the paths do not change as the event goes on.
    reach = month_range(asked.start, LONGEST)
    past = asked.before(asked.start)
    model = files.model(past)
    counterfactual = asked.counterfactual(past, model, reach)
    study = asked.among(asked.hit, counterfactual)
    checked = study.largest()
    work_ahead = files.pool and not files.has_model(past)  # if an earlier run had the model, it had the checks too
    del past  # it may be half of a very large history
    overtaken = overtaken_at(study, counterfactual.expected(study.hit), later)
    closes = np.minimum(_window_ends(study, counterfactual, overtaken), overtaken - 1)
    ends = pd.Series(np.minimum(closes, study.elapsed - 1), study.hit)
    checks = Checks(checked, files, model, counterfactual, ends)
    if work_ahead:
        checks.begin()
    tables = {"sensitivity": cache(checks.sensitivity), "placebo": cache(checks.placebo)}
    return _impact(asked, study, counterfactual, closes, overtaken, tables, outlook)


def _impact(
    asked: EventStudy,
    study: EventStudy,
    counterfactual: Counterfactual,
    closes: Indices,
    overtaken: Indices,
    checks: Mapping[str, Callable[[], pd.DataFrame]],
    outlook: Callable[[], Outlook],
) -> Impact:
    """The tables of an estimate, once each series' window is known."""
    reach, first = counterfactual.months, study.windows["first"].to_numpy()
    last = np.minimum(closes, study.elapsed - 1)
    contrast = study.contrast(
        counterfactual.expected(study.hit)[:, : last.max() + 1], reach[: last.max() + 1], first, last
    )
    tables = EffectTables(study, contrast, counterfactual)
    summary = with_money(tables.total().join(_window_columns(study, contrast, closes, overtaken), on="series"), tables)
    makers: dict[str, Callable[[], pd.DataFrame]] = {
        "summary": lambda: summary,
        "left_out": partial(_left_out, asked, study, contrast),
        "estimated": partial(_estimated, study, contrast),
        "recovery": partial(recovery_table, study, counterfactual, contrast, overtaken, summary.series, outlook),
    }

    def only(part: Outlook) -> Impact | None:
        panel = cast(Panel[Events], part.panel)
        if not among(summary.series, panel.leaves).any():
            return None
        kept, studies = among(study.windows.index, panel.leaves), (asked.only(panel), study.only(panel))
        return _impact(*studies, counterfactual, closes[kept], overtaken[kept], checks, lambda: part)

    made, names = {name: cache(make) for name, make in makers.items()} | dict(checks), study.panel.hierarchy.published
    return Impact(study.event, study.detected, tuple(study.controls.index), tables, names, made, only)


def _window_ends(study: EventStudy, counterfactual: Counterfactual, overtaken: Indices) -> Indices:
    """The last month of each series' window, counted from the event's start."""
    first, least = study.windows.to_numpy().T
    if study.event.end:
        return np.asarray(least)
    watched = month_range(study.start, LONGEST + HOLDS - 1)  # a recovery in the last month must hold too
    actual, before = study.actual(watched) - study.later_effects(watched), study.of_hit(study.pre_event(len(watched)))
    actual[np.arange(len(watched)) >= overtaken[:, None]] = np.nan
    marks = recovery_marks(counterfactual, study.hit, before[:, LONGEST:])
    back, _ = recovered([actual, *marks, before], first, least)
    return np.where(back < 0, LONGEST, np.maximum(least, back - 1))


def _window_columns(study: EventStudy, contrast: Contrast, closes: Indices, overtaken: Indices) -> pd.DataFrame:
    hit, count = len(study.hit), len(contrast.months)
    states = {"ongoing": closes.clip(max=LONGEST - 1) >= study.elapsed, "capped": closes >= LONGEST}
    states["overtaken"] = (closes == overtaken - 1) & ((closes < study.windows.least) | (not study.event.end))
    flags = study.with_any(np.column_stack(list(states.values()))).T
    now, then = (
        study.with_totals(side) for side in where_both_known(study.all_leaves(contrast.months), study.pre_event(count))
    )
    comparable = contrast.counted & ~np.isnan(then)
    now, then = (np.where(comparable.any(axis=1), side.sum(axis=1, where=comparable), np.nan) for side in (now, then))
    least = NEAR_ZERO * study.usual[:, 0] * comparable.sum(axis=1)
    known = study.figures.loc[study.hit, : shifted(study.start, -1)].count(axis=1).to_numpy()
    return pd.DataFrame(
        {
            "months_left_out": study.with_any((contrast.window & ~contrast.counted)[:hit]).sum(axis=1),
            "status": np.select(list(flags), list(states), "ended" if study.event.end else "recovered"),
            "pre_event": then,
            "against_pre_event": now - then,
            "against_pre_event_percent": share(now - then, then, least),
            "later_events": study.with_sums(study.later_effects(contrast.months) * contrast.counted[:hit]).sum(axis=1),
            "short": study.with_any(known[:, None] < SHORT)[:, 0],
        },
        index=study.names,
    )


def _event_cells(study: EventStudy, flags: Flags, contrast: Contrast) -> Flags:
    """Of a grid of the whole panel, the series that were hit in the event's months."""
    return np.asarray(study.of_hit(flags)[:, study.panel.months.get_indexer(contrast.months)])


def _estimated(study: EventStudy, contrast: Contrast) -> pd.DataFrame:
    row, column = np.nonzero(_event_cells(study, study.panel.awaited, contrast) & contrast.counted[: len(study.hit)])
    return pd.DataFrame({"series": pd.Index(study.hit)[row], "month": contrast.months[column]})


def _left_out(asked: EventStudy, study: EventStudy, contrast: Contrast) -> pd.DataFrame:
    hit, names = len(study.hit), pd.Index(study.hit)
    reported = contrast.counted[:hit].sum(axis=1) > 0
    row, column = np.nonzero((contrast.window & ~contrast.counted)[:hit] & reported[:, None])
    closed = _event_cells(study, study.panel.status == Status.CLOSED, contrast)[row, column]
    months = {"series": names[row], "month": contrast.months[column], "reason": np.where(closed, "closure", "missing")}
    whole = {"no history": asked.windows.index.difference(names), "no figures": names[~reported]}
    parts = [pd.DataFrame({"series": series, "reason": reason}) for reason, series in whole.items()]
    return pd.concat([pd.DataFrame(months), *parts], ignore_index=True)
