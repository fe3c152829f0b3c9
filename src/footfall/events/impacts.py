"""What an estimate holds.

Months are first-of-month timestamps. Series come in the history's order, then the declared groups. A total's
effect is the sum of its parts'; a part that is untouched, or has recovered, counts as itself on both sides.
Percentages run from -100 up, and a loss is negative.

Every *comparison* (a row of `summary`, `monthly`, `cumulative` or `yearly`) has these columns:

    actual, expected            what happened, and what would have without the event
    lo80, hi80, lo95, hi95      intervals of `expected`, from summed paths; 95 always, and each of `levels`
    effect                      actual - expected, with effect_lo95 and effect_hi95
    percent                     the effect against expected, with percent_lo95 and percent_hi95; NaN where
                                the figure to divide by is near zero
    chance_of_loss              0 to 1: the share of paths above `actual`
    verdict                     "loss" or "gain" exactly when `actual` is outside the 95 % interval; otherwise
                                "unclear", or "too long" when the window is too long to say anything
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from footfall.events.tables import EffectTables, Periods
from footfall.forecasting import Outlook
from footfall.history.previews import preview
from footfall.settings.forecasting import Event

if TYPE_CHECKING:
    from footfall.report.plots import Plot


@dataclass(frozen=True)
class Impact:
    """What one event cost, or brought."""

    event: Event
    """As declared. A detected one is named after the month in which its largest fall began: "2020-02"."""

    detected: bool

    controls: tuple[str, ...]
    """The control series that were used."""

    tables: EffectTables = field(repr=False)
    """`tables.periods(names)` gives monthly, cumulative and yearly for a few of very many series."""

    _names: list[str] = field(repr=False)  # that its tables may have rows for, in order
    _makers: Mapping[str, Callable[[], pd.DataFrame]] = field(repr=False)  # some cost retrainings, so they wait

    only: Callable[[Outlook], "Impact | None"] = field(repr=False)
    """The same estimate for the series of an outlook that has only some of them; None if it has none for those."""

    def __repr__(self) -> str:
        rows = self.summary[["series", "start", "end", "effect", "effect_lo95", "effect_hi95", "percent", "verdict"]]
        return preview(f"Impact of {self.event.name!r}:", rows, "effect", "summary, monthly, yearly, recovery, plot()")

    def plot(self, series: str | None = None, **presentation: Any) -> "Plot":
        """Draw what happened around the event, against what was expected without it.

        Args:
            series: A series or a total; by default the largest that the event hit in full.
            **presentation: The report's `language`, `unit`, `unit_size` or `number_format`.

        Returns:
            A chart that a notebook shows by itself. Its `save("plot.svg")` writes a file.
        """
        from footfall.report.plots import plot_impact

        return plot_impact(self, series, **presentation)

    def in_full(self) -> Self:
        """With the rows that only the report shows: remainders, and the sums of all series and by key column."""
        return replace(self, _names=list(dict.fromkeys([*self._names, *self.tables.study.panel.hierarchy.names])))

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        places = pd.Series(pd.Index(self._names).get_indexer(table.series))
        return table.iloc[places[places >= 0].sort_values(kind="stable").index].reset_index(drop=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A comparison for each series over its window, and:

        series, start, end      the window's first month and the last that was counted; they can differ between series
        months                  how many months were counted
        months_left_out         how many were not; `left_out` lists them
        status                  "ongoing", "ended" (as declared), "recovered", "overtaken" (by a larger event) or
                                "capped" (at 60 months)
        pre_event               the same calendar months in the year before the event, where those are known
        against_pre_event       the plain shortfall against those months, with against_pre_event_percent
        later_events            the effect charged to later events in these months; `expected` includes it
        money                   effect x unit_size x spend, with money_lo95 and money_hi95; NaN without a spend
        short                   whether under 24 months came before the event
        """
        return self._shown(self._makers["summary"]())

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """series, month, reason: "closure" for a month, or "missing" if it is one of over a year without figures;
        "no history" (before the event) or "no figures" (during it) for a whole series, whose month is then NaT."""
        return self._shown(self._makers["left_out"]())

    @cached_property
    def estimated(self) -> pd.DataFrame:
        """series, month: the figures that were not reported, and are counted at an estimate."""
        return self._shown(self._makers["estimated"]())

    @cached_property
    def _periods(self) -> Periods:
        return Periods(*map(self._shown, self.tables.periods(self.summary.series)))

    @property
    def monthly(self) -> pd.DataFrame:
        """series, month and a comparison, for each counted month. It adds up to `summary`."""
        return self._periods.monthly

    @property
    def cumulative(self) -> pd.DataFrame:
        """series, month and a comparison of everything up to that month. A series' last row equals its summary."""
        return self._periods.cumulative

    @property
    def yearly(self) -> pd.DataFrame:
        """series, year (that of the year's first month, given `year_starts`), start, end, months and a comparison."""
        return self._periods.yearly

    @cached_property
    def recovery(self) -> pd.DataFrame:
        """A row a series:

        series
        of_pre_event        the latest three months, as a percentage of the same months before the event (100: level)
        of_expected         the same against the counterfactual; NaN once that is over 60 months old
        state               "recovered", "unconfirmed" (back, but not yet for six months), "forecast" (to recover),
                            "overtaken", "not in sight" or "unaffected"
        month               since when it is back, when it is forecast to be, or when it was overtaken; otherwise NaT
        """
        return self._shown(self._makers["recovery"]())

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """How the answer moves: series, kind, variant, actual, expected, effect, percent.

        kind "start":   variant "3 months earlier", "1 month earlier" or "1 month later"
        kind "seed":    variant "another seed"
        kind "method":  variant "not retrained", "pre-event year", "pre-event growth" or "no controls"

        A variant that cannot be had (too little history, no retraining, no controls) has no rows.
        """
        return self._shown(self._makers["sensitivity"]())

    @cached_property
    def placebo(self) -> pd.DataFrame:
        """The same estimate for 12-month windows before the event, where it should find nothing.

        series, start, end, actual, expected, lo95, hi95, percent, false_alarm. Empty if the history is too short.
        """
        return self._shown(self._makers["placebo"]())


@dataclass(frozen=True)
class Assessment:
    """Everything that a monthly run says about events."""

    impacts: tuple[Impact, ...]
    """Declared events that have begun, in order of start; or the largest detected ones, the largest first."""

    disruptions: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    """All that detection found, costed or not: series, start, end, percent (against the year before), and event
    (the name of the impact that costs it, or missing). Empty when events are declared."""

    capacity: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    """series, month, capacity, forecast, chance (0 to 1, of exceeding it). Empty without a capacity or an outlook."""

    skipped: tuple[Event, ...] = ()
    """Declared events that have begun but cannot be costed: no series has 12 months before and a figure during."""

    kept: dict[str, bytes] = field(default_factory=dict, repr=False)
    """Files to hand to the next run, which then need not retrain for the same counterfactuals."""

    undeclared: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    """Where events are declared, the falls under way that none of them counts, the largest first: series, start, end,
    percent and loss (both against the year before)."""
