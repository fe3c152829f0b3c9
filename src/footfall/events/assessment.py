"""Which events to cost, and in what order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

import pandas as pd

from footfall import forecasting
from footfall.errors import DataError, SettingsError
from footfall.events.capacity import overload
from footfall.events.case import LEAST_HISTORY, SHORTEST, Case
from footfall.events.detection import disruptions, waves
from footfall.events.estimate import estimate
from footfall.events.figures import between
from footfall.events.memory import Memory
from footfall.events.results import Assessment, Impact
from footfall.forecasting import Outlook
from footfall.forecasting.groups import members
from footfall.history import as_of, matching, require, tidy, within
from footfall.history.panel import grid
from footfall.settings.events import UNNAMED, Events
from footfall.settings.forecasting import Event


def impact(
    history: pd.DataFrame,
    start: object,
    end: object = None,
    *,
    name: str = UNNAMED,
    series: str | Sequence[str] = (),
    controls: str | Sequence[str] = (),
    **settings: Any,
) -> Impact:
    """What an event cost, or brought. `start` and `end` are months, as YYYY-MM or dates.

    With no `end` it lasts at least 12 months and closes at recovery, or after 60. `series` are those that it hit, by
    default all; `controls` are some that it did not.
    """
    series, controls = ([names] if isinstance(names, str) else list(names) for names in (series, controls))
    event = Event.of(name=name, start=start, end=end, series=series, controls=controls)
    return measure(history, event, Events.of(**settings))


def measure(history: pd.DataFrame, event: Event, settings: Events) -> Impact:
    """One event's impact. Later events in the settings keep their own share."""
    history, figures = _prepared(history, settings)
    later = [other for other in settings.events if other.start > event.start]
    require_names(settings.model_copy(update={"events": (event, *later)}), list(figures.index))
    asked, *others = _declared([event, *later], history, figures, settings)
    if not asked.measurable:
        raise DataError(f"An event from {event.start} cannot be measured. {_available(asked)}")
    cases = [asked, *(case for case in others if case.measurable)]
    return _estimated(cases, Memory(), cache(lambda: _outlook(history, settings)))[event.name, event.start]


def assess(
    history: pd.DataFrame, settings: Events, outlook: Outlook | None = None, kept: Mapping[str, bytes] | None = None
) -> Assessment:
    """Every declared event that has begun or, with none declared, the disruptions that the history shows."""
    history, figures = _prepared(history, settings)
    begun = [event for event in settings.events if pd.Timestamp(event.start) <= figures.columns[-1]]
    found, cases = pd.DataFrame(), _declared(sorted(begun, key=lambda event: event.start), history, figures, settings)
    if settings.detect and not settings.events:
        found, cases = _detected(history, figures, settings)
    memory, measurable = Memory(kept or {}), [case for case in cases if case.measurable]
    made = _estimated(measurable, memory, cache(lambda: outlook or _outlook(history, settings)))
    impacts = tuple(made[case.event.name, case.event.start] for case in measurable)
    for each in impacts:  # worked out now, so that they are among the files to keep
        _ = outlook and each.recovery  # and this before the report takes up room
        _ = each.sensitivity, each.placebo
    capacity = overload(outlook, settings) if outlook else pd.DataFrame()
    skipped = tuple(case.event for case in cases if not case.measurable and not case.detected)
    return Assessment(impacts, found, capacity, skipped, memory.used)


def require_names(settings: Events, names: Sequence[str]) -> None:
    """Stop at a misspelt series name. Give it the names in the whole history: a backfill's month may lack some."""
    forecasting.require_names(settings, names)
    names = [*names, *settings.groups]
    for event in settings.events:
        require(event.series, names, f"{event.name}: series")
        require(event.controls, names, f"{event.name}: controls")
    for setting in ("spend", "capacity"):
        if isinstance(given := getattr(settings, setting), Mapping):
            require(given, names, setting)


def _prepared(history: pd.DataFrame, settings: Events) -> tuple[pd.DataFrame, pd.DataFrame]:
    history = tidy(history)
    figures = grid(history).loc[:, : as_of(history, settings.closures)]
    return history, figures.mask(within(settings.closures, list(figures.index), figures.columns))


def _outlook(history: pd.DataFrame, settings: Events) -> Outlook:
    return forecasting.predict(history, forecasting.retrain(history, settings), settings)


def _declared(events: Sequence[Event], history: pd.DataFrame, figures: pd.DataFrame, settings: Events) -> list[Case]:
    names = list(figures.index)
    groups = members(settings.groups, names)

    def picked(patterns: Sequence[str]) -> pd.Index:
        chosen = [part for name in matching(patterns, [*names, *groups]) for part in groups.get(name, [name])]
        return figures.index[figures.index.isin(chosen)]

    cases = []
    for event in events:
        controls, hit = picked(event.controls), picked(event.series) if event.series else figures.index
        if len(both := hit.intersection(controls)) and (event.series or len(both) == len(hit)):
            raise SettingsError(
                f"{event.name} has {both[0]!r} both among its series and as a control. "
                "A control is a series that the event did not touch: take it out of one of the two."
            )
        least = between(pd.Timestamp(event.start), pd.Timestamp(event.end)) if event.end else SHORTEST - 1
        windows = pd.DataFrame({"first": 0, "least": least}, index=hit[~hit.isin(controls)])
        cases.append(Case(event, False, settings, history, figures, windows, figures.loc[controls]))
    for one, other in combinations(cases, 2):
        if one.start == other.start and len(both := one.windows.index.intersection(other.windows.index)):
            raise SettingsError(
                f"{one.event.name} and {other.event.name} both hit {both[0]!r} from {one.event.start}, so their "
                "effects cannot be told apart. Make them one event, or give each its own series."
            )
    return cases


def _detected(history: pd.DataFrame, figures: pd.DataFrame, settings: Events) -> tuple[pd.DataFrame, list[Case]]:
    found = disruptions(figures.mask(within(settings.ignore, list(figures.index), figures.columns)))
    cases, names = [], pd.Series(None, index=found.index, dtype=str)
    for wave in waves(found, figures.columns[-1]):
        start = wave.start.min()
        event = Event(name=f"{wave.start[wave.loss.idxmax()]:%Y-%m}", start=f"{start:%Y-%m}", series=tuple(wave.series))
        offsets = {"first": wave.start, "least": wave.end}
        windows = pd.DataFrame(
            {key: figures.columns.get_indexer(months) for key, months in offsets.items()}, wave.series
        )
        cases.append(Case(event, True, settings, history, figures, windows - figures.columns.get_loc(start)))
        names[wave.index] = event.name
    return found.drop(columns="loss").assign(event=names), cases


def _estimated(cases: list[Case], memory: Memory, outlook: Callable[[], Outlook]) -> dict[tuple[str, str], Impact]:
    """The latest event first: each takes its share, and the earlier ones account for the rest."""
    made, charged = {}, pd.DataFrame()
    for case in sorted(cases, key=lambda case: case.start, reverse=True):
        # A control that a later event hit would carry that event's effect in a second time.
        controls = case.controls.mask(charged.reindex_like(case.controls).notna())
        result = estimate(replace(case, charged=charged, controls=controls), memory, outlook)
        made[case.event.name, case.event.start] = result
        charged = charged.add(result.tables.effects(), fill_value=0)
    return made


def _available(case: Case) -> str:
    months = case.figures.loc[case.hit].dropna(axis=1, how="all").columns
    if len(months) <= LEAST_HISTORY:
        span = f", from {months[0]:%Y-%m} to {months[-1]:%Y-%m}" if len(months) else ""
        return f"It needs {LEAST_HISTORY} months before it, and there are only {len(months)} in all{span}. Add more."
    first, earliest, last = (f"{month:%Y-%m}" for month in months[[0, LEAST_HISTORY, -1]])
    return (
        f"The figures run from {first} to {last}, and a series needs {LEAST_HISTORY} months of them before the event, "
        f"some of them recent, and one during it. Choose a start from {earliest} to {last}."
    )
