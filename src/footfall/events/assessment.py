"""Which events to cost, and in what order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from footfall import forecasting
from footfall.errors import DataError, SettingsError
from footfall.events.cache import CounterfactualCache
from footfall.events.capacity import chance_over_capacity
from footfall.events.controls import without_own_falls
from footfall.events.detection import disruptions, is_shared, waves, worth_costing
from footfall.events.estimate import estimate
from footfall.events.impacts import Assessment, Impact
from footfall.events.overtaking import Onset, uncosted
from footfall.events.study import LEAST_HISTORY, SHORTEST, EventStudy, countable
from footfall.forecasting import Outlook
from footfall.history import names_in, require, tidy
from footfall.history.months import months_between, shifted
from footfall.history.panel import Panel
from footfall.history.status import Status
from footfall.history.table import among, require_monthly
from footfall.reading.frames import Figures, as_history
from footfall.settings.events import UNNAMED, Events
from footfall.settings.forecasting import Event

EXPLAINED = 0.9  # of a total's loss: if the parts seen to fall lost less, its other parts are taken to have fallen too


def impact(
    history: Figures,
    start: object,
    end: object = None,
    *,
    name: str = UNNAMED,
    series: str | Sequence[str] = (),
    controls: str | Sequence[str] = (),
    **settings: Any,
) -> Impact:
    """What an event cost, or brought.

    Args:
        history: A file's path, a Series on months, or a pandas, polars or Arrow table, long or wide.
        start: The event's first month, as YYYY-MM or a date.
        end: Its last. Without one it lasts at least 12 months, and closes at recovery or after 60.
        name: What to call it.
        series: The series or totals that it hit, by default all.
        controls: Series that it did not hit, to narrow the interval.
        **settings: Any setting of the forecast or of events, such as `closures` or `spend`.

    Returns:
        An Impact. Its `summary` has a row a series, with actual, expected, effect and their intervals.
    """
    series, controls = ([names] if isinstance(names, str) else list(names) for names in (series, controls))
    event = Event.of(name=name, start=start, end=end, series=series, controls=controls)
    history, settings = as_history(history, settings)
    return measure(history, event, Events.of(**settings))


def measure(history: pd.DataFrame, event: Event, settings: Events) -> Impact:
    """One event's impact. Of the settings' events, earlier ones are hidden and later ones keep their share."""
    others = [other for other in settings.events if other.start != event.start]
    settings, history = settings.model_copy(update={"events": (event, *others)}), tidy(history)
    require_monthly(history)
    require_names(settings, names_in(history).tolist())
    panel = Panel.of(history, settings)
    asked, *later = _declared([event, *(other for other in others if other.start > event.start)], panel)
    if not asked.measurable:
        raise DataError(f"An event from {event.start} cannot be measured. {_available(asked)}")
    studies = [asked, *(study for study in later if study.measurable)]
    return _estimated(studies, _disruptions(panel), CounterfactualCache(), None)[0]


def assess(
    history: pd.DataFrame | Panel[Events],
    settings: Events,
    outlook: Outlook | None = None,
    kept: Mapping[str, bytes] | None = None,
) -> Assessment:
    """Cost every declared event that has begun or, with none declared, the disruptions that the history shows.

    Args:
        history: A table of series, month and value, or the Panel that was made of one under these settings.
        settings: The events, and how to forecast.
        outlook: The forecast of this history, from which coming recoveries and months over capacity are read.
        kept: The `kept` files of an earlier assessment, which spare this one its retrainings.

    Returns:
        An Assessment, with an Impact for each event.
    """
    panel = history if isinstance(history, Panel) else Panel.of(history, settings)
    begun = [event for event in settings.events if pd.Timestamp(event.start) <= panel.months[-1]]
    detecting = settings.detect and not settings.events
    found, listed = _disruptions(panel) if begun or settings.detect else pd.DataFrame(), pd.DataFrame()
    if detecting:
        listed, studies = _detected(found, panel)
    else:
        studies = _declared(sorted(begun, key=lambda event: event.start), panel)
    with CounterfactualCache.working_ahead(kept or {}) as files:
        impacts = _estimated([study for study in studies if study.measurable], found, files, outlook)
        for each in sorted(impacts, key=lambda impact: impact.event.start, reverse=True):  # as they were begun
            _ = outlook and each.recovery  # now, before the report takes up room
            _ = each.sensitivity, each.placebo  # and so that these are among the files to keep
    capacity = chance_over_capacity(outlook, settings) if outlook else pd.DataFrame()
    skipped = tuple(study.event for study in studies if not study.measurable and not study.detected)
    undeclared = _undeclared(found, impacts, panel) if settings.detect and settings.events else pd.DataFrame()
    return Assessment(tuple(impacts), listed, capacity, skipped, files.used, undeclared)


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


def _disruptions(panel: Panel[Events]) -> pd.DataFrame:
    """The disruptions found in the published series and totals."""
    counted, summing = panel.counted, panel.hierarchy.summing
    usual = np.nansum(counted, 1, keepdims=True)
    unlike = np.isin(panel.status, [Status.CLOSED, Status.IGNORED, Status.IN_DOUBT]) | panel.omitted
    totals = panel.totals.mask(
        summing @ (unlike * usual) > (1 - EXPLAINED) * (summing @ usual)
    )  # that fall is no event
    figures = pd.concat([pd.DataFrame(counted, panel.leaves, panel.months), totals])
    return disruptions(figures[among(figures.index, panel.hierarchy.published)])


def _undeclared(found: pd.DataFrame, impacts: Sequence[Impact], panel: Panel[Events]) -> pd.DataFrame:
    """The disruptions that are under way, in series for which no event is being counted. The largest come first."""
    falls = found[found.end >= shifted(panel.months[-1], -1)]  # a series may be a month late
    for impact in impacts:
        counted_until = impact.in_full().summary.set_index("series").end
        falls = falls[~(falls.series.map(counted_until) >= falls.end)] if len(falls) else falls
    return falls.sort_values("loss", ascending=False, ignore_index=True)


def _declared(events: Sequence[Event], panel: Panel[Events]) -> list[EventStudy]:
    studies, figures = [], countable(panel) if events else pd.DataFrame()

    def picked(patterns: Sequence[str]) -> pd.Index:
        return pd.Index(panel.hierarchy.leaves_of(patterns), dtype=str, name="series")

    for event in events:
        controls, hit = picked(event.controls), picked(event.series) if event.series else figures.index
        if len(both := hit.intersection(controls)) and (event.series or len(both) == len(hit)):
            raise SettingsError(
                f"{event.name} has {both[0]!r} both among its series and as a control. "
                "A control is a series that the event did not touch: take it out of one of the two."
            )
        least = months_between(pd.Timestamp(event.start), pd.Timestamp(event.end)) if event.end else SHORTEST - 1
        windows = pd.DataFrame({"first": 0, "least": least}, index=hit[~among(hit, controls)])
        counted = pd.DataFrame(panel.counted, panel.leaves, panel.months) if len(controls) else figures[:0]
        studies.append(EventStudy(event, False, panel, figures, windows, without_own_falls(counted, controls)))
    for one, other in combinations(studies, 2):
        if one.start == other.start and len(both := one.windows.index.intersection(other.windows.index)):
            raise SettingsError(
                f"{one.event.name} and {other.event.name} both hit {both[0]!r} from {one.event.start}, so their "
                "effects cannot be told apart. Make them one event, or give each its own series."
            )
    return studies


def _detected(found: pd.DataFrame, panel: Panel[Events]) -> tuple[pd.DataFrame, list[EventStudy]]:
    """The disruptions, each with the event that costs it; and those events."""
    studies, names, figures = [], pd.Series(None, index=found.index, dtype=str), countable(panel)
    # A total's fall is costed through its parts, and must not count twice toward the size of a wave.
    weighed = found.assign(loss=found.loss * np.where(among(found.series, panel.leaves), 1, 1e-3))
    for wave in worth_costing(waves(weighed), figures):
        falls = _of_leaves(found.loc[wave.index].set_index("series"), panel, figures)
        if falls.empty:
            continue
        start, name = falls.start.min(), f"{wave.start[wave.loss.idxmax()]:%Y-%m}"
        # A series that was already down has no month of its own in which it was hit.
        falls.loc[among(falls.index, found.series[(found.start < start) & (found.end >= start)]), "start"] = start
        event = Event(name=name, start=f"{start:%Y-%m}", series=tuple(falls.index))
        offsets = {"first": panel.months.get_indexer(falls.start), "least": panel.months.get_indexer(falls.end)}
        studies.append(
            EventStudy(event, True, panel, figures, pd.DataFrame(offsets, falls.index) - panel.months.get_loc(start))
        )
        names[wave.index] = name
    return found.drop(columns="loss").assign(event=names), studies


def _of_leaves(wave: pd.DataFrame, panel: Panel[Events], figures: pd.DataFrame) -> pd.DataFrame:
    """A wave's leaves, in order. One too noisy to show its fall takes the months of its total, or of most series."""
    hierarchy, falls = panel.hierarchy, [wave[among(wave.index, panel.leaves)]]
    for total in wave.index.intersection(list(hierarchy.members)):
        parts = pd.Index(hierarchy.members[total])
        if falls[0].loss.reindex(parts).sum() >= EXPLAINED * wave.loss[total]:
            parts = parts.intersection(list(hierarchy.remainders))
        falls.append(wave.loc[[total] * len(parts)].set_axis(parts))
    if len(falls[0]) > 2 and is_shared(falls[0], figures):
        usual = pd.DataFrame(
            {end: falls[0][end].sort_values().iloc[len(falls[0]) // 2] for end in ("start", "end")}, panel.leaves
        )
        falls.append(usual[figures[usual.start.iloc[0]].notna()])
    joined = pd.concat(falls)
    return joined[~joined.index.duplicated()].reindex(panel.leaves).dropna(subset="start")


def _estimated(
    studies: list[EventStudy], found: pd.DataFrame, files: CounterfactualCache, outlook: Outlook | None
) -> list[Impact]:
    """Each study's impact. The latest event is measured first, and the earlier ones account for the rest."""
    if not studies:
        return []
    panel, charged, made = studies[0].panel, pd.DataFrame(), {}
    later = list(uncosted(found, studies[0].figures))
    forecast = cache(lambda: outlook or forecasting.predict(panel, forecasting.retrain(panel)))
    for place, study in sorted(enumerate(studies), key=lambda pair: pair[1].start, reverse=True):
        # A control that a later event hit would carry that event's effect in a second time.
        controls = study.controls.mask(charged.reindex_like(study.controls).notna())
        made[place] = estimate(replace(study, charged=charged, controls=controls), later, files, forecast)
        if len(made) < len(studies):
            actual, expected = made[place].tables.grids()
            charged = charged.add(actual - expected, fill_value=0)
            later.append(Onset.of(study.start, actual, expected, costed=True))
    return [made[place] for place in range(len(studies))]


def _available(study: EventStudy) -> str:
    months = study.figures.loc[study.hit].dropna(axis=1, how="all").columns
    if len(months) <= LEAST_HISTORY:
        span = f", from {months[0]:%Y-%m} to {months[-1]:%Y-%m}" if len(months) else ""
        return f"It needs {LEAST_HISTORY} months before it, and there are only {len(months)} in all{span}. Add more."
    first, earliest, last = (f"{month:%Y-%m}" for month in months[[0, LEAST_HISTORY, -1]])
    return (
        f"The figures run from {first} to {last}, and a series needs {LEAST_HISTORY} months of them before the event, "
        f"some of them recent, and one during it. Choose a start from {earliest} to {last}."
    )
