"""The one hierarchy in which everything adds up: declared groups, stated totals, and sums by key column."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from footfall.errors import SettingsError
from footfall.history.months import Floats
from footfall.history.table import DORMANT, matching, searched
from footfall.history.totals import keys_of, stated_totals
from footfall.settings.forecasting import Declared, Span

EVERYTHING = "All series"
MOST_LABELS = 40  # of a key column, for each to get a sum: more would only crowd the report
ODD_ONE = 3  # among more names than this, one with the word for a measure is a site, such as "Historic Ships"
# Names that point to different measures. The first kind, money and shares, is added to nothing else.
MEASURES = [
    re.compile(words, re.IGNORECASE)
    for words in (
        r"[$€£¥%]|\b(revenue|income|sales|donations|takings|of which|davon|dont|"
        r"spend\w*|receipts|price|cost|rates?|occupancy|umsatz|ingresos)\b|收入|消费|売上|率|其中|うち",
        r"\b(visit(or)?s|arrivals|guests|tourists|passengers|ankünfte|arrivées|llegadas|viajeros)\b|人[次数]|游客|客数",
        r"\b(nights|overnights|übernachtungen|nuitées|pernoctaciones)\b|过夜|宿泊|人天",
        r"\b(departures|exits)\b|出境|出国",
        r"\b(vehicles|cars|flights|movements|ships|seats)\b|车辆|航班",
        r"\b(tickets|bookings|transactions|memberships)\b|门票",
        r"\b(web(site)?|online|page ?views|followers|staff|rooms sold|beds)\b",
    )
]
SettingsKind = TypeVar("SettingsKind", bound=Declared)


@dataclass(frozen=True)
class Hierarchy:
    """Every total is a sum of leaves, the series that have no parts."""

    leaves: list[str]
    members: dict[str, list[str]]  # each total's leaves
    stated: frozenset[str] = frozenset()  # totals that the file has figures for
    implied: frozenset[str] = frozenset()  # sums that nobody asked for, of all series and by key column
    remainders: dict[str, str] = field(default_factory=dict)  # leaves that are a total less its listed parts, with it
    apart: frozenset[str] = frozenset()  # leaves that look like totals of unknown parts, and are added to nothing

    @classmethod
    def of(cls, names: list[str], figures: Floats, settings: Declared) -> Self:
        """Of the series in a grid. Totals come after any that they hold. There are no remainders yet."""
        if taken := sorted(set(settings.groups) & set(names)):
            raise SettingsError(f"The group {taken[0]!r} has the name of a series. Give the group another name.")
        parts = {names[total]: [names[row] for row in rows] for total, rows in stated_totals(names, figures).items()}
        for total in settings.totals.keys() & set(names):
            held = [name for name in matching(settings.totals[total], names) if name != total]
            # A pattern such as "*" also picks the totals that hold this one.
            parts[total] = [name for name in held if total not in parts.get(name, ())]
        apart = frozenset(total for total, own in parts.items() if not own)
        stated = frozenset(parts) - apart
        leaves = [name for name in names if name not in stated]
        ended = {names[row] for row in np.flatnonzero(np.isnan(figures[:, -DORMANT - 1 :]).all(1))}
        for group, patterns in settings.groups.items():
            nested = [name for name in patterns if name in settings.groups]
            parts[group] = [*nested, *matching(set(patterns) - set(nested), names)]
        members = _flattened({total: own for total, own in parts.items() if total not in apart})
        members = {total: own for total, own in members.items() if total not in ended}
        # Where the file has totals that nothing marks as such, it may have more, which a sum would count twice.
        summable = not apart and _unmistakable(stated - settings.totals.keys(), members)
        implied = _implied(leaves, members, ended, {*names, *settings.groups}) if summable else {}
        return cls(leaves, members | implied, stated, frozenset(implied), apart=apart)

    def with_remainders(self, totals: Sequence[str]) -> Self:
        """With last leaves for what those totals have beyond their parts. A total that holds one holds that too."""
        names = [f"{total} (other)" for total in totals]
        while not self.rows.keys().isdisjoint(names):
            names = [f"{name}'" for name in names]
        members, holders = {total: list(own) for total, own in self.members.items()}, self.holders(totals)
        for total, name, others in zip(totals, names, holders, strict=True):
            for holder in (total, *others):
                members[holder].append(name)
        remainders = self.remainders | dict(zip(names, totals, strict=True))
        return replace(self, leaves=[*self.leaves, *names], members=members, remainders=remainders)

    def holders(self, totals: Sequence[str]) -> list[list[str]]:
        """For each of those totals, the larger ones that hold all of its leaves."""
        own, every = self.matrix(totals), list(self.members)
        shared, size = (own @ self.summing.T).tocoo(), own.sum(axis=1)
        whole = (shared.data == size[shared.row]) & (self.summing.sum(axis=1)[shared.col] > size[shared.row])
        found: list[list[str]] = [[] for _ in totals]
        for row, column in zip(shared.row[whole], shared.col[whole], strict=True):
            found[row].append(every[column])
        return found

    def among(self, leaves: Sequence[str]) -> Self:
        """With those leaves alone, and the totals that hold any of them."""
        kept = set(leaves)
        members = {total: [leaf for leaf in own if leaf in kept] for total, own in self.members.items()}
        return replace(self, leaves=list(leaves), members={total: own for total, own in members.items() if own})

    @cached_property
    def names(self) -> list[str]:
        """The leaves, then the totals: the rows of `with_sums`."""
        return [*self.leaves, *self.members]

    @cached_property
    def published(self) -> list[str]:
        """The rows of the data files: the file's own series in order, then the declared groups."""
        own = {*self.leaves, *self.stated.intersection(self.members)} - self.remainders.keys()
        return [*sorted(own), *(total for total in self.members if total not in self.stated | self.implied)]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    @cached_property
    def summing(self) -> csr_array:
        """The summing matrix of the totals."""
        return self.matrix(list(self.members))

    def matrix(self, names: Sequence[str]) -> csr_array:
        """Those names by the leaves, with a 1 for each leaf that a name is or holds."""
        held = [self.members.get(name, [name]) for name in names]
        columns = np.array([self.rows[leaf] for own in held for leaf in own], int)
        return csr_array(
            (np.ones(len(columns)), columns, np.cumsum([0, *map(len, held)])), (len(held), len(self.leaves))
        )

    def with_sums(self, values: np.ndarray) -> Floats:
        """From a row for each leaf, a row for each name. A blank adds nothing."""
        return np.concatenate([values, self.summing @ np.nan_to_num(values)])

    def leaves_of(self, patterns: Iterable[str]) -> list[str]:
        """The leaves that a setting picks, itself or through a total. A pattern passes over the implied sums."""
        patterns = list(patterns)
        named = [*matching(patterns, self.published), *self.implied.intersection(patterns, self.members)]
        picked = {leaf for name in named for leaf in self.members.get(name, [name])}
        return [leaf for leaf in self.leaves if leaf in picked]

    def resolved(self, settings: SettingsKind) -> SettingsKind:
        """The settings with every span naming its leaves: to close a total is to close its parts."""

        def resolved(span: Span) -> Span:
            return (
                span.model_copy(update={"series": tuple(self.leaves_of(span.series)) or span.series})
                if span.series
                else span
            )

        kinds = "closures", "ignore", "confirmed", "events"
        return settings.model_copy(update={kind: tuple(map(resolved, getattr(settings, kind))) for kind in kinds})


def _flattened(parts: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Each total's leaves, through any totals among its parts. One with none is dropped."""
    members: dict[str, list[str]] = {}

    def leaves(total: str, inside: tuple[str, ...]) -> list[str]:
        if total in inside:
            raise SettingsError(f"The group {total!r} contains itself. Remove it from {inside[-1]!r}.")
        if total not in members:
            nested = (leaves(part, (*inside, total)) if part in parts else [part] for part in parts[total])
            members[total] = sorted({leaf for own in nested for leaf in own})
        return members[total]

    return {total: own for total in parts if (own := leaves(total, ()))}


def _unmistakable(stated: Iterable[str], members: Mapping[str, Sequence[str]]) -> bool:
    """Whether the stated totals are at most two deep over each leaf, as subtotals by two key columns are."""
    counts = pd.Series([leaf for total in stated for leaf in members.get(total, ())], dtype=object).value_counts()
    return bool((counts <= 2).all())


def _implied(
    leaves: list[str], members: Mapping[str, list[str]], ended: set[str], taken: set[str]
) -> dict[str, list[str]]:
    """The sum of all leaves and those by key, where they are of one measure and no total gives them already."""
    sums = {EVERYTHING: leaves}
    columns = [column for column in zip(*keys_of(leaves), strict=True) if len(set(column)) > 1]
    for column in columns if len(columns) > 1 else ():
        by_label = defaultdict(list)
        for leaf, label in zip(leaves, column, strict=True):
            by_label[label].append(leaf)
        sums |= by_label if len(by_label) <= MOST_LABELS else {}
    given = {frozenset(own) - ended for own in members.values()}
    return {
        name: own
        for name, own in sums.items()
        if name and name not in taken and len(own) > 1 and frozenset(own) - ended not in given and _one_measure(own)
    }


def _one_measure(names: Sequence[str]) -> bool:
    """Not so for "Visits" beside "Nights", or "Castle" beside "Shop revenue". A word that all have is no difference."""
    spaced = [name.replace("_", " ") for name in names]
    counts = [len(searched(measure, measure.pattern.replace(r"\b", ""), spaced)) for measure in MEASURES]
    money, visits, *others = (count if count < len(names) else 0 for count in counts)
    return not money and not (any(others) and (visits or ODD_ONE * sum(others) >= len(names)))
