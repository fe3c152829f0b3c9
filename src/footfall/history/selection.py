"""Some of a panel's series, with nothing from which a figure of the others could be worked out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from footfall.history.completion import completed
from footfall.history.hierarchy import Hierarchy
from footfall.history.panel import Given, Panel
from footfall.history.table import among, matching
from footfall.settings.forecasting import Declared


@dataclass(frozen=True)
class Selection:
    """The leaves that some patterns pick, themselves or through a total, and the totals that hold nothing else."""

    whole: Panel[Declared]
    patterns: Sequence[str]
    sum_name: str  # for the sum of them all, if no total gives it

    @cached_property
    def leaves(self) -> list[str]:
        return self.whole.hierarchy.leaves_of(self.patterns)

    @cached_property
    def granted(self) -> set[str]:
        """The leaves, and the stated totals that were named or lie within one: all that their figures hold is open."""
        hierarchy = self.whole.hierarchy
        named = hierarchy.stated.intersection(matching(self.patterns, hierarchy.published), hierarchy.members)
        remainders = hierarchy.remainders.keys() & set(self.leaves)
        named |= {hierarchy.remainders[name] for name in remainders}
        within = self._within({leaf for total in named for leaf in hierarchy.members.get(total, ())})
        return {*self.leaves, *hierarchy.stated.intersection(within)}

    @cached_property
    def hierarchy(self) -> Hierarchy:
        whole, own = self.whole.hierarchy, set(self.leaves)
        # A stated total that is more than its parts holds some site that is not listed.
        gaps = self.whole.discrepancies.abs() > 1e-9 * self.whole.totals
        closed = set(gaps.index[gaps.any(axis=1)]) - self.granted
        members = {total: whole.members[total] for total in self._within(own) if total not in closed}
        implied, name = whole.implied.intersection(members), self.sum_name
        summable = len(own) > 1 and any(own <= set(leaves) for leaves in whole.members.values())
        if summable and all(len(leaves) < len(own) for leaves in members.values()):
            while name in whole.rows:  # a name of the whole would bring that one's rows with it
                name += " (Σ)"
            members, implied = members | {name: sorted(own)}, implied | {name}
        remainders = {leaf: total for leaf, total in whole.remainders.items() if leaf in own}
        return Hierarchy(
            self.leaves, members, whole.stated.intersection(members), implied, remainders, whole.apart & own
        )

    def panel(self, settings: Given) -> Panel[Given]:
        """Each cell keeps the status that it has in the whole."""
        whole, rows = self.whole, self.whole.leaves.get_indexer(self.leaves)
        stated = whole.stated[among(whole.stated.index, self.hierarchy.stated)]
        return Panel(settings, self.hierarchy, whole.months, whole.figures[rows], whole.status[rows], stated)

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of a table by series that are about these."""
        return table[among(table.series, self.hierarchy.names)].reset_index(drop=True) if len(table) else table

    def earlier(self, table: pd.DataFrame, column: str, keys: Sequence[str]) -> pd.DataFrame:
        """The same of earlier runs' figures. A total may have held other series then, and stays only if it did not."""
        if (table := self.rows(table)).empty:
            return table
        grid = table.pivot_table(column, "series", list(keys), aggfunc="last")
        sums = completed(grid[among(grid.index, self.granted)], self.hierarchy).to_numpy()
        places = grid.columns.get_indexer(table.set_index(list(keys)).index)
        expected = sums[[self.hierarchy.rows[name] for name in table.series], places]
        return table[among(table.series, self.granted) | np.isclose(table[column], expected, rtol=1e-9, atol=0)]

    def _within(self, leaves: Collection[str]) -> list[str]:
        hierarchy = self.whole.hierarchy
        outside = hierarchy.summing @ ~among(self.whole.leaves, list(leaves))
        return [total for total, count in zip(hierarchy.members, outside, strict=True) if not count]
