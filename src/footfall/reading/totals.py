"""Series that are sums of other series, and so must never be added to them."""


import numpy as np
import pandas as pd

from footfall.reading.words import TOTAL

CANDIDATES = 30  # only the largest series can be a sum of the others
EVIDENCE = 6  # months in which a sum must hold
ROUNDING = 0.002


def stated_totals(history: pd.DataFrame) -> list[str]:
    """Series that look like totals, by name or by arithmetic, the grandest first."""
    codes, names = pd.factorize(history.series)
    if len(names) < 2:
        return []
    months, _ = pd.factorize(history.month)
    values = np.nan_to_num(history.value.to_numpy(float), posinf=0, neginf=0)
    sizes = np.bincount(codes, values) / np.bincount(codes)
    named = np.array([bool(TOTAL.search(name)) for name in names.tolist()])
    if named.all():  # "Total visits / London", "Total visits / Leeds": the word names the measure
        named = np.array([len(TOTAL.findall(name)) for name in names.tolist()])
        named = named > named.min()
    found = named.copy()
    largest = np.argsort(-sizes, kind="stable")
    for parts in {True: np.ones_like(named), bool(not named.any()): ~named}.values():
        everything = np.bincount(months, values * parts[codes])
        for candidate in largest[: min(CANDIDATES, len(names) - 2)][:1]:
            own = codes == candidate
            rest = everything[months[own]] - values[own] * parts[candidate]
            found[candidate] |= _equal(values[own], rest)
    return [names[code] for code in largest if found[code]]


def _equal(whole: np.ndarray, parts: np.ndarray) -> bool:
    agree = np.isclose(whole, parts, rtol=ROUNDING)[whole > 0]
    return bool(agree.sum() >= EVIDENCE and agree.mean() >= 0.9)
