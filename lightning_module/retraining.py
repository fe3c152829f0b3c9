"""The monthly retraining: a few steps on the user's own series, as strong as their amount can bear."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np
import torch

from footfall.lightning_module.inputs import Batch, describe, normalise, questions
from footfall.lightning_module.network import Network
from footfall.lightning_module.standing import Standing
from footfall.lightning_module.training import Learner

STEPS, RATE = 60, 0.003  # with plenty of figures
PLENTY = 6000  # known months, over all series
ROWS, ORIGINS = 24, 40  # series in a step, and months forecast from
REACH = 96  # months that the LSTM reads in a step; the filters read them all
RECENCY = 36  # an origin this many months older is e times less likely to be drawn


def _lessons(values: np.ndarray, first: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Filtering costs more than learning, so each few series that are filtered serve for many steps."""
    months = values.shape[1]
    skip = max(months - REACH, 0)
    choices = np.arange(max(min(12, months // 2), skip + 6), months - 1)
    odds = np.exp(choices / RECENCY) * np.minimum(months - 1 - choices, 6)
    while True:
        scaled = normalise(values[rng.permutation(len(values))[: 4 * ROWS]])[0]
        shards = -(-len(scaled) // ROWS)
        rounds = 16 // shards
        origins = rng.choice(choices, (rounds, ORIGINS), p=odds / odds.sum()).ravel()
        places = origins.argsort(kind="stable").argsort().reshape(rounds, ORIGINS)
        origins.sort()
        whole = describe(Standing(scaled, first, origins, questions(rng, origins, months), np.zeros(len(scaled))))
        for drawn in places:
            asked = np.c_[2 * drawn, 2 * drawn + 1].ravel()
            for rows in np.array_split(rng.permutation(len(scaled)), shards):
                # Half are shown no others: what they all say at once would give the date away, and so the answer.
                crowd = (1 - np.eye(len(rows))) / len(rows) * rng.integers(2, size=(len(rows), 1))
                yield Batch(
                    whole.origins[drawn] - skip,
                    whole.ahead[asked],
                    torch.from_numpy(crowd).float(),
                    whole.past[rows, skip:],
                    *(answers[rows[:, None], asked] for answers in whole[4:]),
                )


def retrain(network: Network, values: np.ndarray, first: int, seed: int, accelerator: str) -> Learner:
    """Train a copy of the network."""
    share = min((~np.isnan(values[:, -REACH:])).sum() / PLENTY, 1)
    network = deepcopy(network)
    optimiser = torch.optim.Adam(network.parameters(), RATE * share**0.5)
    learner = Learner(network, optimiser, max(round(STEPS * share**0.5), 16))
    learner.learn(_lessons(values, first, np.random.default_rng(seed)), accelerator)
    return learner
