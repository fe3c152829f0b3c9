"""Methods side by side, each forecasting figures that it has not seen: plan -> trials -> result.

It returns tables. `footfall.compare`, in report/comparison, adds the page.
"""

import logging
from collections.abc import Iterable, Mapping
from pathlib import PurePath

import pandas as pd

from footfall.comparing.plan import MIN_TRAINING, BacktestPlan, plan_backtest
from footfall.comparing.result import Comparison, Lead
from footfall.comparing.trials import run_trial
from footfall.errors import DataError, FootfallError, SettingsError
from footfall.history.table import ArrowTable, as_pandas
from footfall.history.totals import stated_totals
from footfall.methods import NAMES, Method, Past, make
from footfall.reading.any_frequency import read_pasts, read_table
from footfall.reading.delivery import ReadLog, listed, quoted
from footfall.reading.frames import Figures
from footfall.settings.comparing import Comparing

__all__ = ["Comparison", "Lead", "Methods", "rank_methods", "read_table"]

logger = logging.getLogger(__name__)

MAX_FORECASTS = 20_000_000  # methods x seeds x series x origins x steps
MAX_QUICK_NETWORKS = 10  # series, for a network to be trained on each unasked
Methods = str | Method | Iterable[str | Method] | Mapping[str, str | Method]


def rank_methods(data: Figures, methods: Methods | None, settings: Comparing) -> Comparison:
    """Read the data, and backtest every method on every series from the same origins."""
    log = ReadLog(settings.language)
    pasts = read_pasts(as_pandas(data) if isinstance(data, ArrowTable) else data, settings, log)
    if not (settings.series or settings.columns):
        pasts = _without_totals(pasts, log)
    plan = plan_backtest(pasts, settings)
    pasts = _scorable(pasts, plan, log)
    entrants = _labelled_methods("quick" if methods is None else methods, _quick(list(pasts.values())))
    runs = [
        (label, make(method, settings.seed + offset))
        for label, method in entrants.items()
        for offset in range(settings.seeds if method.random else 1)
    ]
    if len(runs) * len(pasts) * len(plan.origins) * plan.horizon > MAX_FORECASTS:
        raise SettingsError(
            f"That makes more than {MAX_FORECASTS:,} forecasts, which is the limit. "
            "Ask for fewer methods, --seeds, --series or --origins."
        )
    future = settings.future and _drivers_cover_future(pasts, plan.horizon, log)
    left_out = [log.text("left_out", **vars(one)) for one in dict.fromkeys(log.left_out)]
    notes = [*dict.fromkeys(log.notes), *left_out]
    for note in notes:
        logger.log(logging.WARNING if note in left_out else logging.INFO, "%s", note)
    trials = []
    for number, (label, method) in enumerate(runs, 1):
        seed = f", seed {method.seed}" if method.random and settings.seeds > 1 else ""
        logger.info("[%d/%d] %s%s", number, len(runs), label, seed)
        trials.append(run_trial(label, method, pasts, plan, settings.level, future and method.seed == settings.seed))
    if all(len(one.failures) == len(pasts) for one in trials):
        reasons = {one.method: next(iter(one.failures.values())) for one in trials}
        raise FootfallError("No method gave a forecast. " + " ".join(f"{name}: {why}" for name, why in reasons.items()))
    source = PurePath(data).name if isinstance(data, str | PurePath) and data != "-" else ""
    return Comparison(pasts, plan, trials, settings, notes, source)


def _without_totals(pasts: dict[str, Past], log: ReadLog) -> dict[str, Past]:
    """A monthly run makes a total from its parts, and in the scores it would count their errors again."""
    if not next(iter(pasts.values())).monthly:
        return pasts
    names, figures = list(pasts), pd.concat([past.values for past in pasts.values()], axis=1, sort=True)
    totals = [names[row] for row, parts in stated_totals(names, figures.to_numpy().T).items() if parts]
    if totals:
        log.leave_out(listed(map(quoted, totals)), "compared_total")
    return {name: past for name, past in pasts.items() if name not in totals}


def _quick(pasts: list[Past]) -> list[str]:
    """The baselines, and what takes seconds on these series."""
    names = ["naive", "seasonal-naive", "ridge"]
    if pasts[0].step.days < 1:
        names.insert(2, "weekly-naive")
    if not all(map(make("default").refusal, pasts)):
        names.append("default")
    elif len(pasts) <= MAX_QUICK_NETWORKS:
        names.append("direct-lstm-multi" if pasts[0].known.size + pasts[0].observed.size else "direct-lstm")
    return names


def _labelled_methods(methods: Methods, quick: list[str]) -> dict[str, Method]:
    if isinstance(methods, Mapping):
        made = [(str(label), make(method)) for label, method in methods.items()]
    else:
        given = methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
        sets, each = {"all": NAMES, "quick": quick}, list[str | Method]()
        for one in given:
            if isinstance(one, str):
                names = (name for word in one.replace(",", " ").split() for name in sets.get(word, [word]))
                each += [name for name in dict.fromkeys(names) if name not in each]
            else:
                each.append(one)
        made = [(method.name, method) for method in map(make, each)]
    labels = [label for label, _ in made]
    if not labels:
        raise SettingsError(f"No method is named. Choose from {', '.join(NAMES)}.")
    for label, method in made:
        # The page describes a method, and advises adopting it, by its label.
        if labels.count(label) > 1 or (label in NAMES and label != method.name):
            raise SettingsError(f"Two methods are called {label!r}. Give them as a dict, each under a name of its own.")
    return dict(made)


def _scorable(pasts: Mapping[str, Past], plan: BacktestPlan, log: ReadLog) -> dict[str, Past]:
    """The series that have figures on both sides of the first origin."""
    first = plan.origins[0]
    faults = {
        "too_late": [name for name, past in pasts.items() if past.values[:first].count() < MIN_TRAINING],
        "too_early": [name for name, past in pasts.items() if past.values.last_valid_index() <= first],
    }
    out = {name for names in faults.values() for name in names}
    for key, names in faults.items():
        if names and len(out) == len(pasts):
            why = ReadLog().text(key, time=first.date())
            raise DataError(f"There are {why}. Choose series that cover the same time with --series.")
        if names:
            log.leave_out(listed(map(quoted, names)), key, time=first.date())
    return {name: past for name, past in pasts.items() if name not in out}


def _drivers_cover_future(pasts: Mapping[str, Past], horizon: int, log: ReadLog) -> bool:
    short = [past for past in pasts.values() if past.known.size and len(past.known) < len(past.values) + horizon]
    if short:
        log.note("no_future", time=short[0].times(horizon)[-1])
    return not short
