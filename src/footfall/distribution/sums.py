"""Sample paths, summed over series and months. Distributions that were made from one share a pass over its draws.

A sample is one possible future for every series at once. Each past month lends its errors a random weight. That gives
the series the correlation that they had, with no matrix of all pairs, and whichever of them are asked for together.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csc_array, csr_array

from footfall.distribution.compiling import compiled
from footfall.distribution.parallel import Arrays, Job, batches_of
from footfall.distribution.quantiles import FADING, SAMPLES, Distribution, interpolate
from footfall.history.panel import RECENT

SHARD = 4_000_000  # sampled values in one array
BATCH = 256  # series that are drawn at a time, at most


def sampled_sums(
    variants: Sequence[Distribution], matrix: csr_array, spans: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some of the matrix's rows at a time, with their samples: variants x those rows x spans x samples.

    `matrix` has each sum's weight for each series, and `spans` is spans by months, true for the months of each.
    """
    months = np.flatnonzero(spans.any(0))
    parts, pieces = np.unique(spans[:, months], axis=1, return_inverse=True)  # months in the same spans are one piece
    most = max(SHARD // (len(variants) * max(parts.shape[1], 1) * SAMPLES), 8)

    def by_span(sums: np.ndarray) -> np.ndarray:
        own_pieces = parts.shape[0] == parts.shape[1] and (parts.sum(1) == 1).all()
        return sums[:, :, parts.nonzero()[1]] if own_pieces else np.stack([sums[:, :, own].sum(2) for own in parts], 2)

    # A sum of one series is finished with its batch. The others are kept, so they are done a shard at a time.
    sizes = np.diff(matrix.indptr)
    singles, totals = np.flatnonzero(sizes == 1), np.flatnonzero(sizes != 1)
    for start in range(0, max(len(totals), 1), most):
        shard, alone = totals[start : start + most], singles[: 0 if start else None]
        sums = np.zeros((len(variants), len(shard), parts.shape[1], SAMPLES))
        weights = csc_array(matrix[np.r_[shard, alone]])
        job = _sampling(variants, weights, months, pieces, min(most, BATCH) if len(alone) else BATCH)
        for held, drawn in job.results():
            count = np.searchsorted(held, len(shard))
            sums[:, held[:count]] += drawn[:, :count]
            if count < len(held):
                yield alone[held[count:] - len(shard)], by_span(drawn[:, count:])
        yield shard, by_span(sums)


def summed_paths(distribution: Distribution, matrix: csr_array, spans: np.ndarray) -> np.ndarray:
    """All that `sampled_sums` gives for one distribution: the matrix's rows x spans x samples."""
    paths = np.empty((matrix.shape[0], len(spans), SAMPLES))
    for rows, samples in sampled_sums([distribution], matrix, spans):
        paths[rows] = samples[0]
    return paths


def _sampling(
    variants: Sequence[Distribution], weights: csc_array, months: np.ndarray, pieces: np.ndarray, size: int
) -> Job:
    base = variants[0]

    def inputs(rows: np.ndarray) -> Arrays:
        cells, own = np.ix_(rows, months), weights[:, rows]
        moves = np.array([variant.moves(rows, months) for variant in variants], float)
        return (
            base.quantiles[cells],
            base.persistence[cells],
            base.errors[rows],
            moves,
            own.indptr,
            own.indices,
            own.data,
        )

    common = base.seed, base.quantiles.shape[1], months, pieces
    batches = batches_of(np.flatnonzero(np.diff(weights.indptr)), size)
    return Job("Drawing paths", sample, common, inputs, batches, portable=weights.shape[0] < len(batches))


def sample(
    seed: int, window: int, months: np.ndarray, pieces: np.ndarray, quantiles: np.ndarray, persistence: np.ndarray,
    errors: np.ndarray, moves: np.ndarray, starts: np.ndarray, sums: np.ndarray, weights: np.ndarray,
) -> Arrays:  # fmt: skip
    """The sums that hold any of a batch of series, and what those add to them: variants x sums x pieces x samples."""
    draws = _normal_draws(int(seed), int(window), errors.shape[1])
    errors = np.pad(errors.clip(-3, 3), ((0, 0), (0, 1)), constant_values=0.3)
    running = np.pad(errors[:, :-1].cumsum(1), ((0, 0), (6, 0)))
    loadings = np.stack([errors, np.c_[running[:, 6:] - running[:, :-6], errors[:, -1]]], 1)  # passing, and lasting
    loadings /= np.linalg.norm(loadings, axis=2, keepdims=True)
    shares = np.sqrt(np.stack([1 - persistence.T, persistence.T], 2))[..., None]
    held, places = np.unique(sums, return_inverse=True)
    out = np.zeros((len(moves), len(held), pieces.max(initial=-1) + 1, SAMPLES))
    quantiles, holders = np.ascontiguousarray(quantiles, float), (starts.astype(int), places, weights.astype(float))
    for place, month in enumerate(months):
        scores = (shares[place] * loadings).astype(np.float32, copy=False).reshape(len(errors), -1) @ draws[month]
        _add_month(quantiles, scores, moves, place, *holders, pieces[place], out)
    return held, out


@compiled
def _add_month(
    quantiles: np.ndarray, scores: np.ndarray, moves: np.ndarray, month: int,
    starts: np.ndarray, sums: np.ndarray, weights: np.ndarray, piece: int, out: np.ndarray,
) -> None:  # fmt: skip
    """Add each series' draws, as each variant moves them, to the sums that hold it."""
    half, both, draws = SAMPLES // 2, np.empty(SAMPLES), np.empty(SAMPLES)
    for row in range(len(scores)):
        for sample in range(half):  # each score serves twice, once with its sign turned
            both[sample], both[half + sample] = scores[row, sample], -scores[row, sample]
        interpolate(quantiles[row, month], both, draws)
        for variant in range(len(moves)):
            times, plus = moves[variant, 0, row, month], moves[variant, 1, row, month]
            for place in range(starts[row], starts[row + 1] if times or plus else 0):
                into, weight = out[variant, sums[place], piece], weights[place]
                for sample in range(len(into)):
                    into[sample] += weight * max(times * draws[sample] + plus, 0.0)


@lru_cache(maxsize=4)  # a forecast and all its variants share them
def _normal_draws(seed: int, months: int, errors: int) -> np.ndarray:
    """Months x the weights of the passing and the lasting past errors x half of the samples."""
    draws = np.random.default_rng(seed).standard_normal((months, 2, errors + 1, SAMPLES // 2), np.float32)
    draws[:RECENT, 1] = draws[RECENT, 1]
    for ahead in range(1, len(draws) - RECENT):
        kept, month = (ahead / (ahead + 1)) ** FADING, RECENT + ahead
        draws[month, 1] = kept * draws[month - 1, 1] + np.sqrt(1 - kept**2) * draws[month, 1]
    return draws.reshape(len(draws), -1, SAMPLES // 2)
