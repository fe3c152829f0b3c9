"""Probabilistic reconciliation by projection (Panagiotelis, Gamakumara, Athanasopoulos and Hyndman, 2023).

The projection is MinT with a diagonal covariance, also called WLS (Wickramasuriya, Athanasopoulos and Hyndman, 2019):
each leaf gives way in proportion to its variance. It is linear, so it is applied to what the sample paths are made of,
their means and their past errors, and no path has to be drawn for it.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from footfall.distribution.quantiles import MIDDLE, SCORES, Distribution
from footfall.history.months import YEAR
from footfall.history.panel import RECENT

# A total's variance, as a share of the sum of its leaves'. Its own would be overruled by leaves that err together and
# seem not to. Set on eleven public panels, where anything from a quarter to a half did as well.
TOTAL_VARIANCE = 1 / 3
CELLS = 200_000  # leaves times months in one solve
FURTHEST = 2  # the most by which a leaf's figures are multiplied or divided


def reconciled(leaves: Distribution, summing: sparse.csr_array, totals: Distribution) -> Distribution:
    """The leaves' distribution, moved so that its sums come near to direct forecasts of the totals."""
    deviation = _deviation(leaves)
    before, aims = (np.stack([side.mean(), side.centre], 2) for side in (leaves, totals))
    factors = np.ones_like(before)
    coming = np.arange(RECENT, before.shape[1])
    for months in np.array_split(coming, min(before.size // CELLS + 1, len(coming))):  # as one block-diagonal system
        own, aim = before[:, months].reshape(-1, 2), aims[:, months].reshape(-1, 2)
        blocks = sparse.kron(summing, sparse.eye_array(len(months)), "csr")
        after = _projected(own, deviation[:, months].ravel(), blocks, aim)
        factors[:, months] = np.divide(after, own, out=np.ones_like(own), where=own > 0).reshape(-1, len(months), 2)
    factors = factors.clip(1 / FURTHEST, FURTHEST)

    # Projecting the past errors sets how far the leaves' paths move together, and so the width of each total.
    own, theirs = (np.linalg.norm(side[:, RECENT : RECENT + YEAR], axis=1) for side in (deviation, _deviation(totals)))
    errors = _projected(_unit(leaves.errors) * own[:, None], own, summing, _unit(totals.errors) * theirs[:, None])
    errors *= _norm(leaves.errors) / _norm(errors)
    return replace(leaves.scaled(factors[..., 0]), centre=leaves.centre * factors[..., 1], errors=errors)


def _projected(leaves: np.ndarray, deviation: np.ndarray, summing: sparse.csr_array, totals: np.ndarray) -> np.ndarray:
    """Each column of the leaves' values, after weighted least squares against that column of the totals'."""
    weighted = summing * deviation**2
    shared = weighted @ summing.T
    system = shared + sparse.diags_array(TOTAL_VARIANCE * shared.diagonal() + 1e-100)
    return np.asarray(leaves + weighted.T @ splu(system.tocsc()).solve(totals - summing @ leaves))


def _deviation(distribution: Distribution) -> np.ndarray:
    """A standard deviation, from the middle four fifths."""
    low, high = MIDDLE - 2, MIDDLE + 2
    width = distribution.quantiles[..., high] - distribution.quantiles[..., low]
    return np.asarray(distribution.scale * width / (2 * SCORES[high]))


def _unit(errors: np.ndarray) -> np.ndarray:
    return np.asarray(errors.clip(-3, 3) / _norm(errors.clip(-3, 3)))


def _norm(errors: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(errors.astype(float), axis=1, keepdims=True).clip(1e-300))
