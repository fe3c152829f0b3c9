"""How far an estimate can be leant on: other ways to make it, and how it fared in years with no event."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from footfall.events.cache import CounterfactualCache
from footfall.events.counterfactual import Counterfactual, control_index, scaled
from footfall.events.detection import disruptions
from footfall.events.effects import percent
from footfall.events.grids import block, where_both_known
from footfall.events.study import LONGEST, EventStudy
from footfall.events.tables import EffectTables
from footfall.history import within
from footfall.history.months import YEAR, Floats, month_range, shifted
from footfall.history.panel import Panel
from footfall.history.status import Status
from footfall.history.table import among
from footfall.methods import Method
from footfall.settings.forecasting import Forecasting

PLACEBOS, FURTHEST = 3, 8  # years to try, and how many back to look for quiet ones
PLACEBO_HISTORY = 24  # months that a series needs before a placebo year
PLACEBO_COLUMNS = ["series", "start", "end", "actual", "expected", "lo95", "hi95", "percent", "false_alarm"]


@dataclass(frozen=True)
class Checks:
    """Of the estimate that `model` and its `counterfactual` gave. `ends` has each series' last month that counted."""

    study: EventStudy
    cache: CounterfactualCache
    model: Method
    counterfactual: Counterfactual
    ends: pd.Series

    def begin(self) -> None:
        """Set their retrainings going. A named method's wait their turn, as they may draw on the process's seed."""
        if self.model.pretrained and self._past.settings.retrain:
            for past in filter(None, (self._reseeded, self._before_placebos)):
                self.cache.begin(past)

    def sensitivity(self) -> pd.DataFrame:
        """The table that `Impact.sensitivity` describes."""
        study, parts = self.study, []
        first, last = study.windows["first"].to_numpy(), self.ends[study.hit].to_numpy()
        for kind, variant, move, guess in self._variants():
            lead = max(-move, 0)
            count = lead + last.max() + 1
            months = month_range(shifted(study.start, -lead), count)
            contrast = study.contrast(guess[:, :count], months, first + max(move, 0), last + lead)
            actual, total, counted = (side.sum(1) for side in (contrast.actual, contrast.expected, contrast.counted))
            figures = {"actual": actual, "expected": total, "effect": actual - total}
            figures["percent"] = percent(actual, total, study.usual[:, 0] * counted)
            table = pd.DataFrame({"series": study.names, "kind": kind, "variant": variant, **figures})
            parts.append(table[counted > 0])
        return pd.concat(parts, ignore_index=True)

    def placebo(self) -> pd.DataFrame:
        """The table that `Impact.placebo` describes."""
        study, years = self.study, self._quiet_years
        if not self._before_placebos:
            return pd.DataFrame(columns=PLACEBO_COLUMNS)
        model = self.cache.model(self._before_placebos)
        figures = study.figures.loc[:, : shifted(study.start, -1)].dropna(how="all")
        seen = figures, self._past, study.hit, study.totals, list(study.controls.index), min(years)
        parts = [
            self.cache.table(partial(_placebo_year, study, model, start, names), *seen, start, names)
            for start, names in sorted(years.items())
        ]
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def _past(self) -> Panel[Forecasting]:
        return self.study.before(self.study.start)

    @property
    def _reseeded(self) -> Panel[Forecasting]:
        return _under(self._past, seed=self._past.settings.seed ^ 1)

    @cached_property
    def _quiet_years(self) -> dict[pd.Timestamp, list[str]]:
        return _quiet_years(self.study)

    @cached_property
    def _before_placebos(self) -> Panel[Forecasting] | None:
        """One retraining serves them all: it comes before the earliest, so it has seen none of them."""
        return self.study.before(min(self._quiet_years)) if self._quiet_years else None

    def _variants(self) -> Iterator[tuple[str, str, int, Floats]]:
        """Kind, variant, by how many months its start is moved, and its expected values."""
        study, model, past = self.study, self.model, self._past
        basis = past, model.weights()

        def forecast(
            past: Panel[Forecasting], model: Method | None, lead: int = 0, controls: pd.DataFrame = study.controls
        ) -> Floats:
            months = month_range(shifted(study.start, -lead), lead + LONGEST)
            index = control_index(past, study.hit, controls, months)

            def make() -> pd.DataFrame:  # as one column, which is read far faster than one a month
                centre = Counterfactual.of(past, model or self.cache.retrained(past), months, index).centre
                return pd.DataFrame({"centre": centre.reindex(past.leaves).to_numpy().ravel()})

            fitted = index.loc[:, : shifted(months[0], -1)]
            kept = self.cache.table(make, past, *basis, fitted, months[0], lead)
            centre = pd.DataFrame(np.array(kept).reshape(-1, len(months)), past.leaves)
            return scaled(np.array(centre.reindex(study.hit)), index, study.hit, months)

        for lead, variant in ((3, "3 months earlier"), (1, "1 month earlier")):
            earlier = study.before(shifted(study.start, -lead))
            if (earlier.status == Status.COUNTED).any(0).sum() >= YEAR:
                yield "start", variant, -lead, forecast(earlier, model, lead)
        # A forecast from a month later would have seen the event, so this one only leaves the first month out.
        yield "start", "1 month later", 1, self.counterfactual.expected(study.hit)
        if model.random and (past.settings.retrain or not model.pretrained):
            yield "seed", "another seed", 0, forecast(self._reseeded, None)
        if past.settings.retrain and model.pretrained:
            yield "method", "not retrained", 0, forecast(_under(past, retrain=False), None)
        if len(study.controls):
            yield "method", "no controls", 0, forecast(past, model, controls=pd.DataFrame())
        before = study.of_hit(study.pre_event(LONGEST))
        yield "method", "pre-event year", 0, before
        years = where_both_known(
            before[:, :YEAR], block(study.figures, study.hit, month_range(shifted(study.start, -2 * YEAR), YEAR))
        )
        latest, earlier_year = (np.nansum(year, axis=1, keepdims=True) for year in years)
        growth = latest / np.where(earlier_year > 0, earlier_year, np.nan)
        yield "method", "pre-event growth", 0, before * growth ** (np.arange(LONGEST) // YEAR + 1)


def _under(past: Panel[Forecasting], **settings: object) -> Panel[Forecasting]:
    return replace(past, settings=past.settings.model_copy(update=settings))


def _quiet_years(study: EventStudy) -> dict[pd.Timestamp, list[str]]:
    """The latest years before the event, each with the series that no event or disruption touched in it."""
    figures = study.figures.loc[study.hit, : shifted(study.start, -1)]
    found = disruptions(figures)
    # An event with no end is taken to last its shortest time here; if it went on, detection shows that.
    settings = study.panel.hierarchy.resolved(study.settings)
    declared = [event.certain for event in settings.events]
    years: dict[pd.Timestamp, list[str]] = {}
    for back in range(1, FURTHEST + 1):
        months = month_range(shifted(study.start, -YEAR * back), YEAR)
        able = study.measurable_over(months, PLACEBO_HISTORY)
        # The year after a fall is a rebound, and no quieter.
        fell = found.series[(found.start <= months[-1]) & (found.end >= shifted(months[0], -YEAR))]
        quiet = (
            able & ~among(figures.index, fell) & ~within([*declared, *settings.ignore], study.hit, months).any(axis=1)
        )
        if 2 * quiet.sum() > able.sum() and len(years) < PLACEBOS:
            years[months[0]] = list(figures.index[quiet])
    return years


def _placebo_year(study: EventStudy, model: Method, start: pd.Timestamp, names: list[str]) -> pd.DataFrame:
    months, past = month_range(start, YEAR), study.before(start)
    counterfactual = study.counterfactual(past, model, months)
    event = study.event.model_copy(update={"start": f"{start:%Y-%m}"})
    study = replace(study, event=event, charged=pd.DataFrame()).among(names, counterfactual)
    first = np.zeros(len(study.hit), int)
    contrast = study.contrast(counterfactual.expected(study.hit), months, first, first + 11)
    total = EffectTables(study, contrast, counterfactual).total()
    return total.assign(false_alarm=total.verdict.isin(["loss", "gain"]))[PLACEBO_COLUMNS]
