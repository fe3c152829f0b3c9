"""The monthly retraining: a few steps on the user's own series, as strong as their amount can bear."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np
import torch

from footfall.lightning_module.examples import Examples, disruption_starts, draw_horizons, examples
from footfall.lightning_module.inputs import Batch, normalise
from footfall.lightning_module.network import Network
from footfall.lightning_module.training import Learner

# On panels held out of pretraining, this rate moved calm years' loss by 0.1 %, and higher ones raised it.
STEPS, RATE = 24, 0.0004  # with plenty of figures
PLENTY = 3000  # known months, over all series
UNSETTLED, CAUTION = 18, 0.1  # for so many months after a disruption starts, the rate is multiplied by this
ROWS, ORIGINS = 24, 16  # series in a step, and months forecast from
READ = 84  # months that the LSTM reads; the filters read them all
RECENCY = 36  # an origin this many months older is e times less likely to be drawn


def _batches(values: np.ndarray, first: int, rng: np.random.Generator) -> Iterator[Examples]:
    """Filtering costs more than learning, so each few series that are filtered serve for many steps."""
    months = values.shape[1]
    choices = np.arange(max(min(12, months // 2), months - READ + 12), months - 1)
    odds = np.exp(choices / RECENCY) * np.minimum(months - 1 - choices, 6)
    while True:
        scaled = normalise(values[rng.permutation(len(values))[: 4 * ROWS]])[0]
        shards = -(-len(scaled) // ROWS)
        rounds = STEPS // shards
        origins = rng.choice(choices, (rounds, ORIGINS), p=odds / odds.sum()).ravel()
        places = origins.argsort(kind="stable").argsort().reshape(rounds, ORIGINS)
        origins.sort()
        ahead = draw_horizons(rng, months - 1 - origins)
        panel = np.zeros(len(scaled), int)
        whole, truth = examples(scaled, disruption_starts(scaled), first, origins, ahead, panel, months, READ)
        for drawn in places:
            queries = (4 * drawn[:, None] + np.arange(4)).ravel()
            asked = whole.asking(drawn, queries)
            for rows in np.array_split(rng.permutation(len(scaled)), shards):
                # Half are shown no others: what they all say at once would give the date away, and so the answer.
                panels = torch.arange(len(rows)) * int(rng.random() < 0.5)
                batch = Batch._make(tensor[rows] for tensor in asked)
                yield Examples(batch._replace(panel=panels), truth[rows[:, None], queries])


def retrain(
    network: Network, values: np.ndarray, first: int, seed: int, accelerator: str
) -> tuple[Network, list[float]]:
    """A trained copy of the network, and the loss of each step."""
    strength = min((~np.isnan(values[:, -READ:])).sum() / PLENTY, 1) ** 0.5
    sample = normalise(values[:: -(-len(values) // (4 * ROWS))])[0]
    caution = CAUTION if disruption_starts(sample)[-UNSETTLED:].any() else 1
    network = deepcopy(network)
    optimiser = torch.optim.Adam(network.parameters(), RATE * strength * caution)
    learner = Learner(torch.nn.ModuleList([network]), optimiser, max(round(STEPS * strength), STEPS // 2))
    learner.learn(_batches(values, first, np.random.default_rng(seed)), accelerator)
    return network.cpu(), learner.losses
