"""Methods side by side, each forecasting figures that it has not seen.

reading -> plan -> backtest -> result -> verdict, page
"""

import logging
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

import pandas as pd

from footfall.comparing.backtest import trial
from footfall.comparing.plan import Plan, plan
from footfall.comparing.result import Comparison, Lead
from footfall.errors import DataError, FootfallError, SettingsError
from footfall.methods import NAMES, Method, Past, make
from footfall.methods.default import refusal
from footfall.reading import Source
from footfall.reading.any_frequency import read_pasts, read_table
from footfall.reading.delivery import Account, listed, quoted
from footfall.settings.comparing import Comparing

__all__ = ["Comparison", "Lead", "compare", "read_table"]

log = logging.getLogger(__name__)

MAX_FORECASTS = 20_000_000  # methods x seeds x series x origins x steps
FEW = 10  # series, for a network to be trained on each unasked
Methods = str | Method | Iterable[str | Method] | Mapping[str, str | Method]


def compare(data: Source | pd.DataFrame | pd.Series, methods: Methods | None = None, **settings: Any) -> Comparison:
    """Backtest methods on a file or a table. They are names, "quick", "all" or your own, perhaps by label."""
    chosen, account = Comparing.of(**settings), Account()
    pasts = read_pasts(data, chosen, account)
    schedule = plan(pasts, chosen)
    pasts = _scorable(pasts, schedule, account)
    entrants = _entrants("quick" if methods is None else methods, _quick(list(pasts.values())))
    runs = [
        (label, make(method, chosen.seed + offset))
        for label, method in entrants.items()
        for offset in range(chosen.seeds if method.random else 1)
    ]
    if len(runs) * len(pasts) * len(schedule.origins) * schedule.horizon > MAX_FORECASTS:
        raise SettingsError(
            f"That makes more than {MAX_FORECASTS:,} forecasts, which is the limit. "
            "Ask for fewer methods, --seeds, --series or --origins."
        )
    future = chosen.future and _reach(pasts, schedule.horizon, account)
    left_out = [f"Left out {one.what}: {one.why}." for one in account.left_out]
    notes = [*dict.fromkeys(account.notes), *left_out]
    for note in notes:
        log.log(logging.WARNING if note in left_out else logging.INFO, "%s", note)
    trials = []
    for number, (label, method) in enumerate(runs, 1):
        log.info(
            "[%d/%d] %s%s", number, len(runs), label, f", seed {method.seed}" * (method.random and chosen.seeds > 1)
        )
        trials.append(trial(label, method, pasts, schedule, chosen.level, future and method.seed == chosen.seed))
    if all(len(one.failures) == len(pasts) for one in trials):
        reasons = {one.method: next(iter(one.failures.values())) for one in trials}
        raise FootfallError("No method gave a forecast. " + " ".join(f"{name}: {why}" for name, why in reasons.items()))
    source = PurePath(data).name if isinstance(data, str | PurePath) and data != "-" else ""
    return Comparison(pasts, schedule, trials, chosen, notes, source)


def _quick(pasts: list[Past]) -> list[str]:
    """The baselines, and what takes seconds on these series."""
    names = ["naive", "seasonal-naive", *["weekly-naive"] * (pasts[0].step.days < 1), "ridge"]
    if not all(map(refusal, pasts)):
        return [*names, "default"]
    return names + ["direct-lstm-multi" if pasts[0].known.size + pasts[0].observed.size else "direct-lstm"] * (
        len(pasts) <= FEW
    )


def _entrants(methods: Methods, quick: list[str]) -> dict[str, Method]:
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


def _scorable(pasts: Mapping[str, Past], schedule: Plan, account: Account) -> dict[str, Past]:
    first = schedule.origins[0]
    faults = {
        f"no figures up to {first.date()} to learn from": [n for n, p in pasts.items() if p.values[:first].count() < 2],
        f"no figures after {first.date()} to score": [
            n for n, p in pasts.items() if p.values.last_valid_index() <= first
        ],
    }
    out = {name for names in faults.values() for name in names}
    for why, names in faults.items():
        if names and len(out) == len(pasts):
            raise DataError(f"There are {why}. Choose series that cover the same time with --series.")
        if names:
            account.leave(listed(map(quoted, names)), why)
    return {name: past for name, past in pasts.items() if name not in out}


def _reach(pasts: Mapping[str, Past], horizon: int, account: Account) -> bool:
    """Whether the drivers are given for the steps to come."""
    short = [past for past in pasts.values() if past.known.size and len(past.known) < len(past.values) + horizon]
    if short:
        account.notes.append(
            "There is no forecast past the end of the data, as the known drivers stop too soon. "
            f"Add rows up to {short[0].times(horizon)[-1]}, with the drivers filled in and the figures blank."
        )
    return not short
