"""The outlook: a forecast, and the plans that are made with it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from footfall.errors import SettingsError
from footfall.forecasting.adjustment import Adjustment
from footfall.forecasting.changes import cells_of, changed, left_of_total
from footfall.forecasting.drivers import DriverResponse
from footfall.forecasting.money import spend_by_leaf
from footfall.forecasting.scenarios import side_by_side, with_money
from footfall.forecasting.targets import current_targets, target_tables, with_progress, with_worth
from footfall.forecasting.validation import require_change
from footfall.forecasting.views import Forecast, Overridden
from footfall.history import require
from footfall.history.months import YEAR
from footfall.history.panel import RECENT
from footfall.history.previews import preview
from footfall.settings.forecasting import Change, Override
from footfall.settings.planning import BASELINE, Planning

if TYPE_CHECKING:
    from footfall.report.plots import Plot


@dataclass(frozen=True)
class Outlook(Forecast):
    """A forecast of every series, with its causes, its trend, and the plans that can be tried on it."""

    short: list[str]  # forecast from under two years of figures
    left_out: list[str]  # ended, or with no month to learn from
    replaced: list[str]  # the chosen method failed on them, so the seasonal naive forecast stands in
    causes: Callable[[], dict[str, np.ndarray]]  # leaves x months, summing to the forecast
    drivers: DriverResponse | None = None

    def plot(self, series: str | None = None, **presentation: Any) -> "Plot":
        """Draw the last four years, and the forecast with its ranges.

        Args:
            series: A series or a total; by default the largest.
            **presentation: The report's `language`, `unit`, `unit_size` or `number_format`.

        Returns:
            A chart that a notebook shows by itself. Its `save("plot.svg")` writes a file.
        """
        from footfall.report.plots import plot_outlook

        return plot_outlook(self, series, **presentation)

    def __repr__(self) -> str:
        year = self.expected.iloc[:, :YEAR]
        sums = year.sum(axis=1).rename("forecast").rename_axis("series").reset_index()
        title = f"Outlook as of {self.as_of:%Y-%m}. The sum of {year.columns[0]:%Y-%m} to {year.columns[-1]:%Y-%m}"
        title += ("" if self.prices is None else ", in money") + (", with overrides" if self.overrides else "")
        return preview(f"{title}:", sums, "forecast", "table(), totals(), plot()")

    def adjusted(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """The history of `names` (by default all): series, month, value, adjusted (for season) and trend."""
        return self.adjustment.table(self.names if names is None else names)

    def trends(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """A row for each of `names` (by default all): how its trend moved in six months, and how sure that is."""
        return self.adjustment.directions(self.names if names is None else names).reset_index()

    @cached_property
    def adjustment(self) -> Adjustment:
        """The seasonal adjustment behind `adjusted` and `trends`, which the report shares."""
        if self.prices is not None:
            raise SettingsError("The history is adjusted in visitors. Ask the outlook itself, without in_money().")
        return Adjustment(self.panel)

    def parts(self) -> pd.DataFrame:
        """Why the forecast is what it is: level, trend, season, holidays, recovery and drivers sum to it."""
        return self.long_table({cause: self.by_name(values) for cause, values in self.causes().items()})

    def under(self, changes: Iterable[Mapping[str, Any]] | str) -> Self:
        """The outlook in a scenario.

        Args:
            changes: The name of one of the settings' `scenarios`, or a list. Each change has `start`, optionally `end`
                and `series`, and one of `factor`, `add` (to each month), `value` (of each month), `total` (of the
                months together), `closed` and `replay`. With `driver`, it is made to that. They are applied in order.

        Returns:
            Another Outlook, whose `parts()` has the difference as `scenario`.
        """
        if isinstance(changes, str):
            if changes not in self.in_scenarios:
                raise SettingsError(f"No scenario called {changes!r} has months to come. Give its changes as a list.")
            return self.in_scenarios[changes]
        self._require_visitors()
        listing = list(changes) if isinstance(changes, Iterable) else None
        if listing is None or not all(isinstance(given, Mapping) for given in listing):
            raise SettingsError('Give the changes as a list, such as [{"start": "2026-01", "factor": 0.5}].')
        checked, drivers = [Change.of(**given) for given in listing], self.drivers.names if self.drivers else []
        for change in checked:
            require_change(change, "A change", self.panel, self.hierarchy, len(self.months), drivers)
            if not self._cells(change).any():
                raise SettingsError(f"There is no forecast for {change.series[0]!r}. Choose from the outlook's names.")
        return self._after(checked, "scenario")

    def in_money(self, spend: float | Mapping[str, float] | None = None) -> Self:
        """The outlook in money, for the series that have a spend and the totals that are made up of those.

        Args:
            spend: What one visitor spends: one amount, or one for each name or pattern. By default, the setting.

        Returns:
            Another Outlook, in whole units of the currency. The spend is taken as certain.
        """
        given = Planning.of(spend=spend).spend or self.settings.spend
        if given is None or self.prices is not None:
            raise SettingsError("Money needs an outlook of visitors, and `spend`: what one visitor spends.")
        require(spend if isinstance(spend, Mapping) else (), self.panel.hierarchy.names, "spend")
        spends = spend_by_leaf(given, self.panel.hierarchy) * self.settings.unit_size
        prices = np.nan_to_num(spends)  # a series that has ended needs no spend
        prices[self.panel_rows] = spends[self.panel_rows]
        factors = np.nan_to_num(prices[self.panel_rows, None])
        money = replace(
            self,
            distribution=self.distribution.scaled(factors),
            overrides=self.overrides and replace(self.overrides, untouched=self.overrides.untouched.scaled(factors)),
            causes=lambda: {cause: part * factors for cause, part in self.causes().items()},
            prices=prices,
        )
        return money.named([name for name in self.names if name in money.available])

    def targets(self, levels: Sequence[float] | None = None) -> pd.DataFrame:
        """A row for each of the settings' targets, until a year after its end.

        Args:
            levels: Intervals to give, in per cent.

        Returns:
            series, first, last and target; its `chance`, from 0 to 1; the year `to_date`, and what was `due` by now;
            what is still `needed`, and what those months brought the `year_before`; the year's `forecast` with its
            intervals. With a spend, also the year's `money`, and `money_target`: the target at the mix of series of
            the year before.
        """
        self._require_visitors()
        variants = [self, *([self.in_money()] if self.settings.spend else [])]
        table, *money = target_tables(variants, self.settings.targets, levels)
        table = with_progress(table, self)
        if not money:
            return table
        return with_worth(with_money(table, money[0]), variants[1])

    def scenarios(self, levels: Sequence[float] | None = None, monthly: bool = False) -> pd.DataFrame:
        """The baseline and each of the settings' scenarios, side by side.

        Args:
            levels: Intervals to give, in per cent.
            monthly: Whether to give each month, in place of the periods of `totals`.

        Returns:
            `scenario`, the columns of `totals` or of `table`, and the `difference` from the baseline. A period also has
            its `target` and that one's `chance`, and with a spend its `money`.
        """
        self._require_visitors()
        outlooks = {BASELINE: self} | self.in_scenarios
        money = [one.in_money() for one in outlooks.values()] if self.settings.spend and not monthly else []
        return side_by_side(outlooks, money, current_targets(self, self.settings.targets), levels, monthly)

    @cached_property
    def in_scenarios(self) -> dict[str, Self]:
        """The outlook in each of the settings' scenarios, but for those with nothing left to change."""
        coming = {
            one.name: [each for each in one.changes if self._cells(each).any()] for one in self.settings.scenarios
        }
        return {name: self._after(changes, "scenario") for name, changes in coming.items() if changes}

    @property
    def settings(self) -> Planning:
        given = self.panel.settings
        return given if isinstance(given, Planning) else Planning(**dict(given))

    @property
    def untouched(self) -> Self:
        """The model's own outlook, with no override."""
        if not self.overrides:
            return self

        def causes() -> dict[str, np.ndarray]:
            return {cause: part for cause, part in self.causes().items() if cause not in ("override", "scenario")}

        return replace(self, distribution=self.overrides.untouched, overrides=None, causes=causes)

    def overridden(self) -> Self:
        """With those of the settings' overrides that are in force."""
        if not (overrides := [one for one in self.panel.settings.overrides if self.in_force(one)]):
            return self
        reasons = list(dict.fromkeys(one.reason for one in overrides))
        which = np.full(self.distribution.centre.shape, -1)
        for one in overrides:
            which[:, RECENT:][self._cells(one)] = reasons.index(one.reason)
        return replace(self._after(overrides, "override"), overrides=Overridden(self.distribution, reasons, which))

    def in_force(self, override: Override) -> bool:
        """An override lapses when its months have passed, or when the visitors already counted exceed its total."""
        return bool(self._cells(override).any()) and not (override.total and left_of_total(override, self) <= 0)

    def _cells(self, change: Change) -> np.ndarray:
        return cells_of(change, self.panel, self.hierarchy, len(self.months))

    def _after(self, changes: Iterable[Change], cause: str) -> Self:
        outlook = self
        for change in changes:
            outlook = replace(self, distribution=changed(outlook, change, self.drivers))
        after = outlook.distribution

        def causes() -> dict[str, np.ndarray]:
            before = self.causes()
            return before | {cause: before.get(cause, 0) + (after.centre - self.distribution.centre)[:, RECENT:]}

        return replace(self, distribution=after, causes=causes)

    def _require_visitors(self) -> None:
        if self.prices is not None:
            raise SettingsError("Plans are made in visitors. Ask the outlook itself, and call in_money() last.")
