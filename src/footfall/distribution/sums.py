"""Sample paths, summed over series and months. Distributions that were made from one share a pass over its draws.

A sample is one possible future for every series at once. Each past month lends its errors a random weight. That gives
the series the correlation that they had, with no matrix of all pairs, and whichever of them are asked for together.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from footfall.distribution.compiling import compiled
from footfall.distribution.quantiles import FADING, SAMPLES, Distribution, interpolate
from footfall.history.panel import RECENT
from footfall.parallel import Arrays, Job, batches_of

SHARD = 4_000_000  # sampled values in one array
SENT = 2  # arrays of samples for each series, at most, that are worth fetching from a cluster's workers
BATCH = 256  # series that are drawn at a time, at most


class _Pieces(NamedTuple):
    """Months that lie in the same spans are summed as one piece."""

    in_span: np.ndarray  # spans x pieces
    of_month: np.ndarray

    def by_span(self, sums: np.ndarray) -> np.ndarray:
        """From variants x sums x pieces x samples."""
        if (self.in_span.sum(1) == 1).all():
            return sums[:, :, self.in_span.nonzero()[1]]
        return np.stack([sums[:, :, own].sum(2) for own in self.in_span], 2)


def sampled_sums(
    variants: Sequence[Distribution], matrix: csr_array, spans: np.ndarray, total_spans: np.ndarray | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some of the matrix's rows at a time, with their samples: variants x those rows x spans x samples.

    `matrix` has each sum's weight for each series, and `spans` is spans by months, true for the months of each.
    The sums of several series may have `total_spans` instead, over the same months.
    """
    months = np.flatnonzero(spans.any(0))
    whole, own = (
        _Pieces(*np.unique(given[:, months], axis=1, return_inverse=True))
        for given in (spans if total_spans is None else total_spans, spans)
    )
    counts = [pieces.in_span.shape[1] for pieces in (whole, own)]
    most_totals, most_singles = (max(SHARD // (len(variants) * max(count, 1) * SAMPLES), 8) for count in counts)

    # A sum of one series is finished with its batch. The others are kept, so they are done a shard at a time.
    sizes = np.diff(matrix.indptr)
    singles, totals = np.flatnonzero(sizes == 1), np.flatnonzero(sizes != 1)
    for start in range(0, max(len(totals), 1), most_totals):
        shard, alone = totals[start : start + most_totals], singles[: 0 if start else None]
        sums = np.zeros((len(variants), len(shard), counts[0], SAMPLES))
        weights, size = csc_array(matrix[np.r_[shard, alone]]), min(most_singles, BATCH) if len(alone) else BATCH
        job = _sampling(variants, weights, months, np.stack([whole.of_month, own.of_month]), len(shard), size)
        for held, drawn in job.results():
            count = np.searchsorted(held, len(shard))
            to_totals, to_singles = np.split(drawn, [count * counts[0]], 1)
            sums[:, held[:count]] += to_totals.reshape(len(variants), count, counts[0], SAMPLES)
            if len(done := alone[held[count:] - len(shard)]):
                yield done, own.by_span(to_singles.reshape(len(variants), len(done), counts[1], SAMPLES))
        yield shard, whole.by_span(sums)


def summed_paths(distribution: Distribution, matrix: csr_array, spans: np.ndarray) -> np.ndarray:
    """All that `sampled_sums` gives for one distribution: the matrix's rows x spans x samples."""
    paths = np.empty((matrix.shape[0], len(spans), SAMPLES))
    for rows, samples in sampled_sums([distribution], matrix, spans):
        paths[rows] = samples[0]
    return paths


def _sampling(
    variants: Sequence[Distribution], weights: csc_array, months: np.ndarray, pieces: np.ndarray, totals: int, size: int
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

    common = base.seed, base.quantiles.shape[1], months, pieces, totals
    batches = batches_of(np.flatnonzero(np.diff(weights.indptr)), size)
    arrays = totals * len(batches) * len(set(pieces[0])) + (weights.shape[0] - totals) * len(set(pieces[1]))
    return Job("Drawing paths", sample, common, inputs, batches, portable=arrays <= SENT * weights.shape[1])


def sample(
    seed: int, window: int, months: np.ndarray, pieces: np.ndarray, totals: int,
    quantiles: np.ndarray, persistence: np.ndarray, errors: np.ndarray, moves: np.ndarray,
    starts: np.ndarray, sums: np.ndarray, weights: np.ndarray,
) -> Arrays:  # fmt: skip
    """The sums that hold any of a batch of series, and what those add: variants x each sum's pieces x samples.

    `pieces` has each month's piece in the first so many sums, the `totals`, and then in the rest.
    """
    draws = _normal_draws(int(seed), int(window), errors.shape[1])
    errors = np.pad(errors.clip(-3, 3), ((0, 0), (0, 1)), constant_values=0.3)
    running = np.pad(errors[:, :-1].cumsum(1), ((0, 0), (6, 0)))
    loadings = np.stack([errors, np.c_[running[:, 6:] - running[:, :-6], errors[:, -1]]], 1)  # passing, and lasting
    loadings /= np.linalg.norm(loadings, axis=2, keepdims=True)
    shares = np.sqrt(np.stack([1 - persistence.T, persistence.T], 2))[..., None]
    held, places = np.unique(sums, return_inverse=True)
    pieces = pieces[(held >= totals).astype(int)]
    ends = (pieces.max(1, initial=-1) + 1).cumsum()
    slots = (np.r_[0, ends[:-1]][:, None] + pieces)[places].T.copy()  # months x each series' sums
    out, quantiles = np.zeros((len(moves), ends[-1], SAMPLES)), np.ascontiguousarray(quantiles, float)
    for place, month in enumerate(months):
        scores = (shares[place] * loadings).astype(np.float32, copy=False).reshape(len(errors), -1) @ draws[month]
        _add_month(quantiles, scores, moves, place, starts.astype(int), slots[place], weights.astype(float), out)
    return held, out


@compiled
def _add_month(
    quantiles: np.ndarray, scores: np.ndarray, moves: np.ndarray, month: int,
    starts: np.ndarray, slots: np.ndarray, weights: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Add each series' draws, as each variant moves them, to the slots of the sums that hold it."""
    half, both, draws = SAMPLES // 2, np.empty(SAMPLES), np.empty(SAMPLES)
    for row in range(len(scores)):
        for sample in range(half):  # each score serves twice, once with its sign turned
            both[sample], both[half + sample] = scores[row, sample], -scores[row, sample]
        interpolate(quantiles[row, month], both, draws)
        for variant in range(len(moves)):
            times, plus = moves[variant, 0, row, month], moves[variant, 1, row, month]
            for place in range(starts[row], starts[row + 1] if times or plus else 0):
                into, weight = out[variant, slots[place]], weights[place]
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
