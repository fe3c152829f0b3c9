"""Series that are sums of other series, and so must never be added to them."""

import numpy as np
import pandas as pd

from footfall.reading import words

CANDIDATES = 300  # only the largest series are tried as sums
EVIDENCE = 6  # months in which a sum must hold
ROUNDING = 0.001


def stated_totals(history: pd.DataFrame) -> list[str]:
    """Series that look like totals, by name or by arithmetic, the grandest first."""
    codes, names = pd.factorize(history.series)
    if len(names) < 2:
        return []
    names = names.tolist()
    months, distinct = pd.factorize(history.month, sort=True)
    values = np.nan_to_num(history.value.to_numpy(float), posinf=0, neginf=0)
    recent = months >= len(distinct) - 36
    table = np.zeros((len(names), min(len(distinct), 36)))
    table[codes[recent], months[recent] - (len(distinct) - table.shape[1])] = values[recent]

    named = _named(names)
    sizes = table.sum(axis=1)
    order = np.argsort(-sizes, kind="stable")
    found = named.copy()
    running = np.vstack([np.zeros(table.shape[1]), table.cumsum(axis=0)])
    reach = np.append(0, sizes.cumsum())
    for series in order[:CANDIDATES]:
        # In the file's own order a total stands just before its parts, or just after them.
        last = np.abs(reach - reach[series + 1] - sizes[series]).argmin()
        first = np.abs(reach - reach[series] + sizes[series]).argmin()
        sums = [running[last] - running[series + 1]] * int(last > series + 2)
        sums += [running[series] - running[first]] * int(first < series - 1)
        if series == order[0] and len(names) > 2:
            others = np.arange(len(names)) != series
            sums += [table[others].sum(axis=0), table[others & ~named].sum(axis=0)]
        found[series] |= any(_equal(table[series], parts) for parts in sums)
    return [names[series] for series in order[found[order]]]


def _named(names: list[str]) -> np.ndarray:
    """A word that every name has ("Total visits / Leeds") names the measure, and says nothing about any one of them."""
    named = words.says(names, words.TOTAL)
    if not named.all():
        return named
    pieces = [name.split(" / ") for name in names]
    common = set(pieces[0]).intersection(*pieces)
    named = words.says([" ".join(piece for piece in own if piece not in common) for own in pieces], words.TOTAL)
    return np.asarray(named & ~named.all())


def _equal(whole: np.ndarray, parts: np.ndarray) -> bool:
    agree = np.isclose(whole, parts, rtol=ROUNDING)[whole > 0]
    return bool(agree.sum() >= EVIDENCE and agree.mean() >= 0.9 and np.ptp(whole) > 0)
