"""An audience's report: the ordinary one, made from contents that hold that audience's series and nothing else.

Nothing is passed on unless it is named here, so a new field or setting stays out until someone has thought about it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from footfall.distribution.quantiles import Distribution
from footfall.errors import SettingsError
from footfall.events import Assessment
from footfall.forecasting import Outlook
from footfall.forecasting.money import per_series, spend_by_leaf
from footfall.forecasting.targets import grand_total
from footfall.forecasting.views import Overridden
from footfall.history.selection import Selection
from footfall.history.table import among
from footfall.report import first_screen
from footfall.report.contents import Contents
from footfall.settings import Settings
from footfall.settings.forecasting import Span
from footfall.settings.presentation import Presentation
from footfall.track import TrackRecord, track_record

# The settings that say nothing of any one series.
GENERAL = {*Presentation.model_fields, "horizon", "levels", "year_starts", "model", "retrain", "seed", "currency"}
SpanKind = TypeVar("SpanKind", bound=Span)


@dataclass(frozen=True)
class PartialOutlook(Outlook):
    """Some series' outlook. A scenario may change a total of others too, so it was worked out in the whole."""

    worked_out: Mapping[str, Distribution] = field(default_factory=dict)

    @cached_property
    def in_scenarios(self) -> dict[str, Self]:
        return {name: replace(self, distribution=own) for name, own in self.worked_out.items()}


def narrowed(contents: Contents, audience: str, patterns: Sequence[str]) -> Contents:
    """The contents for those series, patterns and totals, with the figures that the whole report has for them."""
    selection = Selection(contents.panel, patterns, audience)
    if contents.full.hierarchy.rows.keys().isdisjoint(selection.leaves):
        raise SettingsError(f"There is no report for {audience!r}: its series have ended. Choose some that go on.")
    settings = _settings(contents, selection)
    shown = _reasons(contents, selection)
    outlook = _outlook(contents.full, selection, settings, shown)
    revisions, previous = contents.revisions, contents.previous
    bridge, targets = contents.bridge, contents.earlier_targets
    track = None
    if contents.track:
        checked = _forecasts(contents.track.checked, selection, shown, "kind", "as_of", "month")
        track = track_record(checked, outlook.panel)
    # The checks' findings, the files' names and the reasons for accepting them can all speak of other sites.
    return Contents(
        settings,
        selection.rows(contents.history).astype({"series": str}),
        outlook,
        contents.assessment and _assessment(contents.assessment, selection, settings, outlook),
        None if previous is None else _forecasts(previous, selection, shown, "month"),
        track,
        revisions=None if revisions is None else revisions[among(revisions.series, selection.granted)],
        reconstructed=contents.reconstructed,
        bridge=None if bridge is None else _bridge(bridge, selection),
        audience=audience,
        earlier_targets=None if targets is None else _earlier_targets(targets, selection, track),
    )


def _settings(contents: Contents, selection: Selection) -> Settings:
    settings, own = contents.settings, selection.hierarchy

    def amounts(setting: float | Mapping[str, float] | None) -> Any:
        if not isinstance(setting, Mapping):
            return setting
        return per_series(setting, [name for name in own.names if name in contents.hierarchy.rows]).dropna().to_dict()

    spend = settings.spend
    if isinstance(spend, Mapping):  # a leaf may have its spend from a total that is not shown
        spends = pd.Series(spend_by_leaf(spend, contents.hierarchy), contents.hierarchy.leaves)
        spend = spends[own.leaves].dropna().to_dict() or None
    everything = grand_total(contents.full.hierarchy)
    targets = [target.model_copy(update={"series": target.series or everything}) for target in settings.targets]
    title = contents.words("audience.title", title=first_screen.title(contents), audience=selection.sum_name)
    kept = {name: getattr(settings, name) for name in GENERAL} | {
        "title": title,
        "detect": settings.detect and not settings.events,
        "groups": {name: tuple(own.members[name]) for name in settings.groups if name in own.members},
        "spend": spend,
        "capacity": amounts(settings.capacity),
        "targets": tuple(target for target in targets if target.series in own.rows),
        **{name: _spans(getattr(settings, name), selection) for name in ("closures", "ignore", "confirmed", "events")},
    }
    return Settings().model_copy(update=kept)


def _spans(spans: Sequence[SpanKind], selection: Selection) -> tuple[SpanKind, ...]:
    """Those that cover any of the series, naming no other."""
    kept, own = [], set(selection.leaves)
    for span in spans:
        series = tuple(leaf for leaf in selection.whole.hierarchy.leaves_of(span.series) if leaf in own)
        if series or not span.series:
            kept.append(type(span)(**span.model_dump(exclude={"series", "controls"}), series=series))
    return tuple(kept)


def _outlook(whole: Outlook, selection: Selection, settings: Settings, shown: Callable[[str], str]) -> Outlook:
    hierarchy = selection.hierarchy.among([leaf for leaf in selection.leaves if leaf in whole.hierarchy.rows])
    rows, own = np.array([whole.hierarchy.rows[leaf] for leaf in hierarchy.leaves]), selection.hierarchy.rows
    distribution = whole.distribution.take(rows)
    scenarios = {name: one.distribution.take(rows) for name, one in whole.in_scenarios.items()}
    return PartialOutlook(
        panel=selection.panel(settings),
        hierarchy=hierarchy,
        names=hierarchy.published,
        short=[name for name in whole.short if name in own],
        left_out=[name for name in whole.left_out if name in own],
        replaced=[name for name in whole.replaced if name in own],
        window=whole.window,
        distribution=distribution,
        overrides=whole.overrides and _overrides(whole.overrides, rows, shown),
        worked_out={name: one for name, one in scenarios.items() if (one.centre != distribution.centre).any()},
        causes=lambda: {cause: part[rows] for cause, part in whole.causes().items()},
    )


def _reasons(contents: Contents, selection: Selection) -> Callable[[str], str]:
    """How an override's reason is shown. It may quote others' figures, unless it is known to be for these alone."""
    own, overrides, hierarchy = set(selection.leaves), contents.settings.overrides, contents.hierarchy
    shared = {one.reason for one in overrides if not one.series or not own.issuperset(hierarchy.leaves_of(one.series))}
    shown = {one.reason for one in overrides} - shared
    return lambda reason: reason if reason in shown else contents.words("audience.reason")


def _overrides(whole: Overridden, rows: np.ndarray, shown: Callable[[str], str]) -> Overridden | None:
    """Those that reach these leaves."""
    which = whole.which[rows]
    said = {place: shown(whole.reasons[place]) for place in np.unique(which[which >= 0])}
    reasons = list(dict.fromkeys(said.values()))
    places = [reasons.index(said[place]) if place in said else -1 for place in range(len(whole.reasons))]
    return Overridden(whole.untouched.take(rows), reasons, np.array([*places, -1])[which]) if reasons else None


def _forecasts(table: pd.DataFrame, selection: Selection, shown: Callable[[str], str], *keys: str) -> pd.DataFrame:
    """Of a table of earlier forecasts, which has a row for each series and `keys`."""
    table = selection.earlier(table, "forecast", keys)
    return table.assign(override=table.override.map(shown, na_action="ignore")) if "override" in table else table


def _assessment(whole: Assessment, selection: Selection, settings: Settings, outlook: Outlook) -> Assessment:
    impacts = tuple(own for impact in whole.impacts if (own := impact.only(outlook)))
    costed, disruptions = [impact.event.name for impact in impacts], selection.rows(whole.disruptions)
    if len(disruptions):
        disruptions["event"] = disruptions.event.where(disruptions.event.isin(costed))
    begun = {event.name for event in (*whole.skipped, *(impact.event for impact in whole.impacts))}
    skipped = tuple(event for event in settings.events if event.name in begun.difference(costed))
    return Assessment(
        impacts, disruptions, selection.rows(whole.capacity), skipped, undeclared=selection.rows(whole.undeclared)
    )


def _earlier_targets(whole: pd.DataFrame, selection: Selection, track: TrackRecord | None) -> pd.DataFrame:
    """Of a group, only from the runs in which it held no other series: those that its track record has kept."""
    checked = track.checked if track else pd.DataFrame()
    runs = set(zip(checked.series, checked.as_of, strict=True)) if len(checked) else set()
    kept = [
        name in selection.granted or (name, as_of) in runs
        for name, as_of in zip(whole.series, whole.as_of, strict=True)
    ]
    return whole[kept]


def _bridge(whole: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    """With each total summed afresh, since last month it may have held other series."""
    hierarchy, figures = selection.hierarchy, whole.set_index("series").select_dtypes("float")
    own = figures.reindex(hierarchy.leaves)
    sums = pd.DataFrame(hierarchy.with_sums(own.to_numpy()), pd.Index(hierarchy.names, name="series"), own.columns)
    months = {end: whole[end].iloc[0] for end in ("first", "last")}
    return sums.dropna().assign(**months).reset_index()[list(whole)]
