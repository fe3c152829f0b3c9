"""A delivery laid beside its history, as grids of series by months, for the rules to measure."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from footfall.expectations.norms import FloatGrid, Norms
from footfall.history.hierarchy import Hierarchy
from footfall.history.months import Flags, lagged
from footfall.history.status import Status, absences, statuses
from footfall.history.totals import JOIN
from footfall.intake.aligning import Aligned, cell_table, differs
from footfall.reading.delivery import first_days
from footfall.settings.gate import Gate

RECENT = 12  # months; what is merely notable is reported for these only
LARGE = 100  # series in a month, beyond which some figure is odd by chance in most deliveries
MATERIAL = 0.05  # of a month's total: about a forecast's own error, so a slip beyond it would show


@dataclass(frozen=True)
class Case:
    """What a rule is given. A grid has a row for each name and a column for each month. NaN is unknown."""

    aligned: Aligned
    settings: Gate
    elsewhere: Flags  # for each series, whether another file of the same batch brings it
    usual_series: bool  # whether an earlier delivery held just the same series
    ordinals: NDArray[np.int64]  # each column's month, counted from the year 0
    stored: FloatGrid
    value: FloatGrid  # the history as it would be after the merge
    position: NDArray[np.int32]  # where in the delivery each figure is, or -1
    status: NDArray[np.int8]  # the Status that each cell would have after the merge
    norms: Norms

    @classmethod
    def of(cls, aligned: Aligned, settings: Gate, elsewhere: Collection[str] = (), usual_series: bool = False) -> Self:
        stored, value, position = aligned.stored, aligned.stored.copy(), np.full(aligned.stored.shape, -1, np.int32)
        cells = aligned.cells(aligned.delivered)
        value.put(cells, aligned.delivered.value)
        position.put(cells, aligned.delivered.index)
        names, months = aligned.names.tolist(), pd.DatetimeIndex(first_days(aligned.ordinals))
        hierarchy = Hierarchy.of(names, value, settings)
        declared, parts = hierarchy.resolved(settings), ~aligned.names.isin(hierarchy.stated)
        if parts.all():
            status = statuses(value, names, months, declared)
        else:  # as in a Panel, parts are judged without their totals, which move with any slip and would bear it out
            status = absences(value, names, months, declared)
            status[parts] = statuses(value[parts], hierarchy.leaves, months, declared)
        # Zeros that stand for "not reported" are blanks to the rules, unless they would replace stored figures.
        value[(status == Status.NOT_REPORTED) & ~(stored > 0)] = np.nan
        if ((stored == 0).any(axis=0) & ~(stored > 0).any(axis=0)).any():
            stored = np.where(absences(stored, names, months, declared) == Status.NOT_REPORTED, np.nan, stored)
        norms = Norms.of(np.where((status == Status.IN_DOUBT) & (value == stored), np.nan, value))
        others = aligned.names.isin(list(map(settings.current_name, elsewhere)))
        return cls(aligned, settings, others, usual_series, aligned.ordinals, stored, value, position, status, norms)

    @cached_property
    def months(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(first_days(self.ordinals))

    @cached_property
    def sent(self) -> Flags:
        return np.asarray((self.position >= 0) & ~np.isnan(self.value))

    @cached_property
    def unreported(self) -> Flags:
        """Zeros that the delivery adds, which count as not reported."""
        return np.asarray((self.position >= 0) & ~self.sent & np.isnan(self.aligned.stored))

    @cached_property
    def expected_series(self) -> Flags:
        """The series that the file should hold: all that do not come elsewhere, unless its sender has only some."""
        here, sites = self.sent.any(axis=1), self.aligned.names.str.replace(f"{JOIN}.*", "", regex=True)
        own = sites.isin(sites[here][:1])
        if self.usual_series or not self.held[here].any():
            return np.asarray(here)
        return np.asarray(here | ~self.elsewhere if (here & ~own).any() else own)

    @cached_property
    def held(self) -> Flags:
        return ~np.isnan(self.stored)

    @cached_property
    def known(self) -> Flags:
        return self.sent | self.held

    @cached_property
    def fresh(self) -> Flags:
        """New or changed. A figure that is only sent again was judged when it first came."""
        return self.sent & differs(self.value, self.stored)

    @cached_property
    def new(self) -> Flags:
        return self.sent & ~self.held

    @cached_property
    def changed(self) -> Flags:
        return self.fresh & self.held

    @cached_property
    def recent(self) -> Flags:
        return np.asarray(self.fresh & (self.ordinals > self.ordinals[-1] - RECENT))

    @cached_property
    def lately(self) -> "Case":
        """The recent months and the two years that lead up to them, for rules that judge no others."""
        months = RECENT + 25
        last = np.s_[..., -months:]
        grids = self.ordinals[last], self.stored[last], self.value[last], self.position[last], self.status[last]
        return Case(self.aligned, self.settings, self.elsewhere, self.usual_series, *grids, self.norms.last(months))

    @cached_property
    def since(self) -> FloatGrid:
        """Months since the series' previous figure."""
        ordinals = self.ordinals.astype(np.float32)
        return np.asarray(ordinals - lagged(np.fmax.accumulate(np.where(self.known, ordinals, np.nan), axis=1)))

    @property
    def first_delivery(self) -> bool:
        return self.aligned.first_delivery

    def figures(self, where: Flags, **grids: NDArray[Any]) -> pd.DataFrame:
        """A row for each chosen cell, with its value in each of the grids."""
        return cell_table(self.aligned.names, self.ordinals, where, position=self.position, **grids)

    def by_month(self, where: Flags, **columns: ArrayLike) -> pd.DataFrame:
        """A row for each month that has a chosen cell, placed at the month's first figure in the delivery."""
        sent = where & (self.position >= 0)
        position = np.where(sent.any(axis=0), self.position.min(axis=0, where=sent, initial=2**31 - 1), -1)
        return pd.DataFrame({"month": self.months, "position": position, **columns})[where.any(axis=0)]

    def whole(self, where: Flags, **numbers: Any) -> pd.DataFrame:
        """One row for the delivery, placed at the first chosen cell; or none, if no cell is chosen."""
        row = self.by_month(where).head(1)
        return row.assign(**{name: [number] * len(row) for name, number in numbers.items()})

    def examples(self, series: ArrayLike) -> list[str]:
        """The first few of some series' names."""
        names = self.aligned.names[series]
        return [*names[:5], "…"] if len(names) > 5 else list(names)

    def is_minor(self, odd: Flags) -> Flags:
        """For each month, whether the delivery is large and its odd figures together hardly move the total."""
        cells = np.nonzero(odd)
        misses = np.abs(self.value[cells] - np.exp(self.norms.previous[cells]))
        error = np.bincount(cells[1], np.nan_to_num(misses), len(self.ordinals))
        total = self.value.sum(axis=0, where=~np.isnan(self.value))
        return np.asarray((self.sent.sum(axis=0) > LARGE) & (error < MATERIAL * total))


def with_withdrawal(figures: pd.DataFrame) -> pd.DataFrame:
    """A rule's rows, each with the `command` that would withdraw its figure."""
    quoted = figures.series.astype(str).str.replace(r'(["$`\\])', r"\\\1", regex=True)
    month = figures.month.dt.strftime("%Y-%m").astype(str)
    return figures.assign(command="footfall withdraw --month " + month + ' --series "' + quoted + '"')
