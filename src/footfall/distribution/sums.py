"""Sums over series and months, for several distributions that were made from one, in one pass over its draws."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from footfall.distribution.compiling import compiled
from footfall.distribution.quantiles import BATCH, SAMPLES, Distribution

SHARD = 4_000_000  # sampled values in memory at once


@compiled
def _add(
    draws: np.ndarray, moves: np.ndarray, starts: np.ndarray, sums: np.ndarray, pieces: np.ndarray, out: np.ndarray
) -> None:
    """Add each series' draws, as each variant moves them, to the sums that hold it. Each month goes to its piece."""
    for month in range(draws.shape[1]):
        for row in range(len(draws)):
            own = draws[row, month]
            for variant in range(len(moves)):
                times, plus = moves[variant, 0, row, month], moves[variant, 1, row, month]
                for place in range(starts[row], starts[row + 1] if times or plus else 0):
                    into = out[variant, sums[place], pieces[month]]
                    for sample in range(len(into)):
                        into[sample] += max(times * own[sample] + plus, 0.0)


def sampled_sums(
    variants: Sequence[Distribution], matrix: csr_array, spans: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some of the matrix's rows at a time, with their samples: variants x those rows x spans x samples.

    `matrix` has a 1 for each series in each sum, and `spans` is spans by months, true for the months of each.
    """
    months = np.flatnonzero(spans.any(0))
    parts, pieces = np.unique(spans[:, months], axis=1, return_inverse=True)  # months in the same spans are one piece
    unmoved = replace(variants[0], scale=np.ones((1, 1)), shift=np.zeros((1, 1)))

    def zeros(count: int) -> np.ndarray:
        return np.zeros((len(variants), count, parts.shape[1], SAMPLES))

    def by_span(sums: np.ndarray) -> np.ndarray:
        return np.stack([sums[:, :, own].sum(2) for own in parts], 2)

    # A sum of one series is finished with its batch. The others are kept, so they are done a shard at a time.
    sizes = np.diff(matrix.indptr)
    singles, totals = np.flatnonzero(sizes == 1), np.flatnonzero(sizes != 1)
    most = max(SHARD // zeros(1).size, 8)
    for start in range(0, max(len(totals), 1), most):
        shard, alone = totals[start : start + most], singles[: 0 if start else None]
        held, lone, sums = csc_array(matrix[shard]), csc_array(matrix[alone]), zeros(len(shard))
        needed = np.flatnonzero(np.diff(held.indptr) + np.diff(lone.indptr))
        for rows in (needed[first : first + BATCH] for first in range(0, len(needed), BATCH)):
            moves = np.array([variant.moves(rows, months) for variant in variants])
            draws = unmoved.paths(rows, months, scale=np.asarray(moves[:, 0].any(0)))
            holders, own = held[:, rows], lone[:, rows]
            _add(draws, moves, holders.indptr, holders.indices, pieces, sums)
            if own.nnz:
                finished = zeros(own.nnz)
                _add(draws, moves, own.indptr, np.arange(own.nnz, dtype=own.indices.dtype), pieces, finished)
                yield alone[own.indices], by_span(finished)
        yield shard, by_span(sums)
