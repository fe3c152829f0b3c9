"""What is wrong with a plan, found before any training. What has merely expired is never wrong."""

import logging
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from itertools import combinations

import numpy as np
import pandas as pd

from footfall.errors import SettingsError
from footfall.forecasting.changes import cells_of, months_ahead
from footfall.forecasting.context import Context
from footfall.forecasting.drivers import drivers_called, named_drivers
from footfall.forecasting.replay import Replay
from footfall.forecasting.targets import grand_total, year_of
from footfall.history import matching
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import months_between, shifted
from footfall.history.panel import RECENT, Panel
from footfall.settings.forecasting import LONGEST, Change, Declared
from footfall.settings.planning import Planning

log = logging.getLogger(__name__)

UNFORECAST = "The target for %r in %d is left out, as that series has no forecast."


def require_plan(
    panel: Panel[Planning],
    horizon: int,
    drivers: pd.DataFrame | None = None,
    to_come: Collection[str] = (),
    standing: Collection[Change] = (),
) -> None:
    """Stop at a target, a scenario or an override that cannot be worked out.

    `to_come` are series that a later file will bring. The `standing` changes were right once, and so may be past.
    """
    settings = panel.settings
    if isinstance(settings.spend, Mapping):
        _require_series(list(settings.spend), "spend", panel, panel.hierarchy, [*to_come, *settings.groups])
    if not (settings.targets or settings.scenarios or settings.overrides):
        return
    context = Context.of(panel)
    hierarchy, driver_names = context.hierarchy, named_drivers(context, drivers, 0)[0]
    overrides = [one for one in settings.overrides if months_ahead(one, panel)[1] > 0]
    for one in settings.overrides:
        if one not in overrides:  # it may have lapsed, or have the wrong year
            log.warning("The override %r from %s is left out, as its months have passed.", one.reason, one.start)
    changes = [(f"The override {one.reason!r}", one) for one in overrides] + [
        (f"The scenario {scenario.name!r}", change)
        for scenario in settings.scenarios
        for change in scenario.changes
        if change not in standing or months_ahead(change, panel)[1] > 0
    ]
    for subject, change in changes:
        require_change(change, subject, panel, hierarchy, horizon, driver_names, to_come)
    cells = [np.flatnonzero(cells_of(one, panel, hierarchy, horizon)) for one in overrides]
    for (one, own), (other, theirs) in combinations(zip(overrides, cells, strict=True), 2):
        if len(shared := np.intersect1d(own, theirs, assume_unique=True)):
            leaf, ahead = divmod(shared[0], horizon)
            raise SettingsError(
                f"The overrides {one.reason!r} and {other.reason!r} both set {hierarchy.leaves[leaf]!r} in "
                f"{shifted(panel.months[-1], ahead + 1):%Y-%m}. Give each its own series or months, or make them one."
            )
    _require_targets(panel, hierarchy, horizon, to_come)


def require_change(
    change: Change,
    subject: str,
    panel: Panel[Declared],
    hierarchy: Hierarchy,
    horizon: int,
    driver_names: Sequence[str],
    to_come: Collection[str] = (),
) -> None:
    """Stop at a change that is wrong. All but a replay may have begun, and all but a total may outlast the horizon."""
    _require_series(change.series, subject, panel, hierarchy, to_come)
    if change.driver is not None:
        drivers_called(change.driver, driver_names)
    if change.replay is not None:
        Replay.of(change, panel)
    (first, last), as_of = months_ahead(change, panel), panel.months[-1]
    if first < 1 and change.replay is not None:
        raise SettingsError(
            f"{subject} replays an event from {change.start}, but the figures already run to {as_of:%Y-%m}. "
            f"Start it in {shifted(as_of, 1):%Y-%m} or later, or remove it."
        )
    if last < 1:
        raise SettingsError(
            f"{subject} has no month to change from {change.start}: the figures already run to {as_of:%Y-%m}. "
            f"Choose months from {shifted(as_of, 1):%Y-%m}, or remove it."
        )
    _require_reach(last if change.kind == "total" else first, subject, as_of, horizon)


def _require_targets(panel: Panel[Planning], hierarchy: Hierarchy, horizon: int, to_come: Collection[str]) -> None:
    seen, as_of, whole = set(), panel.months[-1], grand_total(hierarchy)
    long_over = set[int]()
    for target in panel.settings.targets:
        name, year = target.series or whole, year_of(target, panel.settings)
        if (name, year) in seen:
            raise SettingsError(f"There are two targets for {name!r} in {target.year}. Remove one.")
        seen.add((name, year))
        if year.last <= as_of:
            if months_between(year.last, as_of) >= RECENT:
                long_over.add(target.year)
            elif name not in hierarchy.rows:
                log.warning(UNFORECAST, name, target.year)
            continue
        if name is None:
            raise SettingsError(f"The target for {target.year} names no series, and no total holds them all. Name one.")
        if name not in hierarchy.rows:
            _require_series([name], f"The target for {target.year}", panel, hierarchy, to_come)
            if name not in panel.hierarchy.rows and name not in to_come:
                raise SettingsError(f"A target is for one series, not for {name!r}. Add those up under `groups`.")
            log.warning(UNFORECAST, name, target.year)
        _require_reach(months_between(as_of, year.last), f"The target for {name!r} in {target.year}", as_of, horizon)
    if long_over:
        log.warning("Targets for %s are left out, being over a year past.", ", ".join(map(str, sorted(long_over))))


def _require_series(
    patterns: Sequence[str], subject: str, panel: Panel[Declared], hierarchy: Hierarchy, to_come: Collection[str]
) -> None:
    """A series that has ended is known, and is passed over: its plan has expired with it."""
    for pattern in patterns:
        if pattern not in panel.hierarchy.rows and not matching([pattern], [*panel.hierarchy.published, *to_come]):
            names = {name.casefold(): name for name in hierarchy.names}
            close = get_close_matches(pattern.casefold(), names, n=1)
            remedy = f"Did you mean {names[close[0]]!r}?" if close else "Correct or remove it."
            raise SettingsError(f"{subject} names {pattern!r}, which matches no series. {remedy}")


def _require_reach(ahead: int, subject: str, as_of: pd.Timestamp, horizon: int) -> None:
    if ahead > horizon:
        remedy = f"Set horizon = {ahead} or more" if ahead <= LONGEST else f"No horizon is over {LONGEST}: correct it"
        raise SettingsError(
            f"{subject} needs {shifted(as_of, ahead):%Y-%m}, beyond the horizon, which ends in "
            f"{shifted(as_of, horizon):%Y-%m}. {remedy}."
        )
