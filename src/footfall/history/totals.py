"""Finds the totals that a file states, and the parts of each, from the series' names and their arithmetic."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from footfall.history.months import YEAR, Flags, Floats, Indices, after_last, run_totals
from footfall.history.table import names_in, searched, spread

TOTAL_WORDS = (
    "(?:sub)?tota(?:l|le|les|ls|al|lt|ux|is) all sum summe overall (?:ins)?gesamt[a-zäöü]* zusammen ensemble "
    "yhteensä ogółem razem celkem összesen toplam jumlah всего итого"
)
TOTAL_SIGNS = "[合总總小共総][计計数數] 計$ ^计$ 합계 총계 소계 전체 ^계$"  # of scripts that are written without spaces
_TOTAL = re.compile(
    rf"(?<![^\W\d_])(?:{'|'.join(TOTAL_WORDS.split())})(?![^\W\d_])"
    r"(?!(?<=\ball) (?:saints|souls|hallows|other|\w+ \w))|" + "|".join(TOTAL_SIGNS.split()),
    re.IGNORECASE,
)
_NAMED = re.compile(f"^$|{_TOTAL.pattern}", re.IGNORECASE)  # a blank key marks a total too
_LOOSELY_NAMED = "|".join(["^$", *TOTAL_WORDS.split(), *TOTAL_SIGNS.split()])
JOIN = " / "  # between a name's keys, as the reader writes it
SEPARATORS = ("|", ",", ";", "_")  # publishers' own, where every name has as many

WINDOWS = (3 * YEAR, 6 * YEAR)  # latest months to fit a sum on: parts change over time, but many parts need many months
EVIDENCE = 6  # months in which a sum must hold,
MOSTLY = 0.9  # and the share of its latest two years
ROUNDING = 0.005  # of a total: offices round their parts, and revise them without the total
COVERED = 0.5  # of a total, that listed parts must make up where nothing but a word in its name marks it
IN_STEP = 0.8  # rank correlation with all the others together, from which the largest series may be their total
SEARCHED = 200  # series among which sums are looked for without a hint from their names
MOST_PAIRS = 2_000_000  # named totals times series; beyond that only the largest is looked into


def keys_of(names: Sequence[str]) -> list[tuple[str, ...]]:
    """Each name split into the values of the file's key columns. A name that lacks the last keys has "" for them."""
    if 2 * sum(JOIN in name for name in names) >= len(names):
        keys = [name.split(JOIN) for name in names]
        depth = max(map(len, keys))
        return [(*own, *[""] * (depth - len(own))) for own in keys]
    even = (mark for mark in SEPARATORS if mark in names[0] and len({name.count(mark) for name in names}) == 1)
    return [tuple(name.split(mark)) for name in names] if (mark := next(even, "")) else [(name,) for name in names]


def totals_in(table: pd.DataFrame) -> list[str]:
    """The series that look like totals in a table of series, month and value, the grandest first."""
    names, months = names_in(table), pd.DatetimeIndex(table.month.unique()).sort_values()[-WINDOWS[-1] :]
    figures = spread(table, names, months)
    figures[np.isinf(figures)] = np.nan
    found = list(stated_totals(names.tolist(), figures))
    return [names[row] for row in sorted(found, key=lambda row: -np.nansum(figures[row]))]


def stated_totals(names: Sequence[str], figures: Floats) -> dict[int, list[int]]:
    """The row of each total with the rows of its parts, which may be totals. One whose parts are unknown has none.

    `figures` is series by consecutive months, with NaN for a blank.
    """
    if len(names) < 2:
        return {}
    found: dict[int, list[int]] = {}
    known = np.nan_to_num(figures[:, -YEAR * 3 :]).sum(1)
    for rows, labels, unhinted in _slices(keys_of(names)):
        for total, parts in _Search(figures, rows, labels, found).totals(unhinted):
            # A table with two keys has two ways to its grand total: the one that leaves less over is kept.
            if not found.get(total) or known[parts].sum() > (1 + ROUNDING) * known[found[total]].sum():
                found[total] = parts
    taken = {part for parts in found.values() for part in parts}
    return {total: parts for total, parts in found.items() if parts or total not in taken}


def _slices(keys: list[tuple[str, ...]]) -> Iterator[tuple[list[int], list[str], bool]]:
    """Rows that differ in one key alone, then all rows: each with its labels, and whether to search without hints."""
    varying = [place for place, column in enumerate(zip(*keys, strict=True)) if len(set(column)) > 1]
    for place in reversed(varying) if len(varying) > 1 else ():
        slices = defaultdict(list)
        for row, own in enumerate(keys):
            slices[own[:place] + own[place + 1 :]].append(row)
        for rows in slices.values():
            yield rows, [keys[row][place] for row in rows], len(keys) <= 5 * SEARCHED and len(rows) <= SEARCHED
    labels = [" ".join(own[place] for place in varying).strip() for own in keys]
    yield list(range(len(keys))), labels, len(keys) <= SEARCHED and len(varying) < 2


class _Search:
    """Looks for sums among some rows, the smallest first, so that a total's parts are settled before it."""

    def __init__(self, figures: Floats, rows: list[int], labels: list[str], found: dict[int, list[int]]) -> None:
        self.figures, self.found, self.rows = figures, found, np.array(rows)
        self.labels = dict(zip(rows, labels, strict=True))
        named = [rows[place] for place in searched(_NAMED, _LOOSELY_NAMED, labels)]
        self.named = set(named if len(named) < len(rows) else ())  # a word that every name has names the measure

    def totals(self, unhinted: bool) -> Iterator[tuple[int, list[int]]]:
        whole = len(self.rows) == len(self.figures)
        if len(self.rows) < 2 or not (unhinted or self.named or whole):
            return
        sizes = np.fmax.reduce(self.figures[self.rows], axis=1, initial=0)
        order = self.rows[np.argsort(sizes, kind="stable")].tolist()
        free = dict.fromkeys(row for row in order if not (whole and self.found.get(row)))
        hinted = [row for row in free if unhinted or row in self.named or row == order[-1]]
        for total in hinted if len(free) * len(hinted) <= MOST_PAIRS else hinted[-1:]:
            parts = self._parts(total, np.array([row for row in free if row != total], int), unhinted, order[-1])
            if parts is not None:
                yield total, parts
            if parts:
                del free[total]

    def _parts(self, total: int, others: Indices, fitted: bool, largest: int) -> list[int] | None:
        """None if it is no total."""
        months, named = np.flatnonzero(self.figures[total] > 0)[-WINDOWS[-1] :], total in self.named
        if not len(months) or not len(others):
            return None
        shares = self.figures[np.ix_(others, months)] / self.figures[total, months]
        present = (shares > 0).any(1)
        eligible = present & ((shares > 1 + ROUNDING).mean(1) <= 1 - MOSTLY)
        rows, ended, shares = others[eligible], others[~(shares[:, -WINDOWS[0] :] > 0).any(1)], shares[eligible]
        plain = ~np.isin(rows, list(self.named))
        tried = [plain, *([] if plain.all() else [np.ones_like(plain)]), *(_fits(shares) if fitted else [])]
        misses = [_miss(shares[chosen], proven=not named) for chosen in tried]
        if min(misses) <= ROUNDING:
            return self._with_ended(total, rows[tried[np.argmin(misses)]], ended, total == largest)

        def covered(chosen: Flags, least: float) -> bool:
            share = np.nansum(shares[chosen, -2 * YEAR :], 0)
            return bool((share <= 1 + ROUNDING).mean() >= MOSTLY and np.median(share) > least)

        if not named:
            suspect = total == largest and plain.sum() > 1 and covered(plain, 0)
            return [] if suspect and _in_step(self.figures[total], np.nansum(self.figures[rows[plain]], 0)) else None
        # With parts that are not listed, the name must say what it is the total of: "Tate total", or everything.
        words = _words(_TOTAL.sub(" ", self.labels[total])) - {"grand"}
        kin = np.array([not words.isdisjoint(_words(self.labels[row])) for row in rows], bool) & plain
        for chosen, fitting in ((kin, kin.sum() > 1), (plain, total == largest)):
            if fitting and covered(chosen, COVERED if words else 0):
                return self._with_ended(total, rows[chosen], ended, total == largest)
        return None if self.labels[total].casefold().startswith("all ") and total != largest else []

    def _with_ended(self, total: int, parts: Indices, ended: Indices, largest: bool) -> list[int]:
        """The parts, and those series of earlier years that fit into what the parts then left of the total.

        A subtotal takes only one that explains most of what was left.
        """
        whole, kept = self.figures[total], parts.tolist()
        left = whole - np.nansum(self.figures[parts], 0)
        for row in ended[~np.isin(ended, parts)][::-1]:
            own = self.figures[row]
            shared = (own > 0) & (whole > 0)
            fits = (own <= left + ROUNDING * whole) & (largest | (np.abs(left - own) < own))
            if shared.any() and fits[shared].mean() >= MOSTLY:
                kept.append(row)
                left = left - np.nan_to_num(own)
        return list(map(int, kept))


def _in_step(whole: Floats, others: Floats) -> bool:
    """Whether a series shares the others' chance movements, as one that holds them must: by rank correlation."""
    logs = np.log(pd.DataFrame({"whole": whole, "others": others}).where(lambda table: table > 0))
    surprises = logs.diff(YEAR).diff().dropna().tail(WINDOWS[-1]).rank()
    multiple = (logs.whole - logs.others).std() < ROUNDING / 5  # a total of parts that are not listed is never that
    return len(surprises) >= YEAR and not multiple and bool(surprises.corr().iloc[0, 1] >= IN_STEP)


def _words(label: str) -> set[str]:
    return set(re.findall(r"\w\w+", label.casefold()))


def _complete(shares: Floats) -> Floats:
    """Without the months in which a series is late or has a gap, unless that leaves too few."""
    if not (blank := np.isnan(shares)).any():
        return shares
    ended = after_last(~blank) & (run_totals(blank) > YEAR)
    complete = (blank & np.logical_or.accumulate(~blank, 1) & ~ended).sum(0) == 0
    return np.nan_to_num(shares[:, complete | (complete.sum() < min(YEAR, len(complete) / 2))])


def _fits(shares: Floats) -> Iterator[Flags]:
    """Sets of rows whose shares may sum to one, by non-negative least squares (Lawson and Hanson, 1974)."""
    shares = _complete(shares).T
    if shares.shape[1] > 1 and np.median(shares.sum(1)) > 1 - ROUNDING:
        from scipy.optimize import nnls

        for latest in (shares[-months:] for months in WINDOWS):
            yield nnls(latest, np.ones(len(latest)), maxiter=100 * latest.shape[1])[0] > 0.5


def _miss(shares: Floats, proven: bool) -> float:
    """How near to one the rows mostly sum. Infinite if it must be `proven`, and chance or a copy could give it."""
    if len(shares) < 1 + proven:
        return np.inf
    shares = _complete(shares)[:, -2 * YEAR :]
    misses = np.abs(shares.sum(0) - 1)
    # The parts' shares must move far more than their sum does, which series that merely keep in step do not.
    moving = np.sort(shares.std(1))[-2:].min() > 10 * np.median(misses) + 1e-4
    if proven and (len(misses) < EVIDENCE or not moving):
        return np.inf
    return float(np.sort(misses)[int(MOSTLY * (len(misses) - 1))])
