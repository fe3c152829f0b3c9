"""How often a comparison calls a lead clear between two methods that are equally good.

python benchmarks/luck.py
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from footfall import compare
from footfall.methods import Method

ROUNDS = 200


class Told(Method):
    """Gives the truth, plus errors of its own that run in spells."""

    def __init__(self, truth, correlation, draw):
        self.values = truth.to_numpy() + lfilter([1], [1, -correlation], draw(0, 30, len(truth)))

    def predict(self, state, past, horizon):
        return self.values[len(past.values) :][:horizon]


def is_clear(times, correlation, seed):
    draw = np.random.default_rng(seed).normal
    truth = pd.Series(1000 + draw(0, 30, len(times)), times)
    (lead,) = compare(truth, {name: Told(truth, correlation, draw) for name in "ab"}, future=False).leads.values()
    return lead.clear


if __name__ == "__main__":
    for steps, freq, unit in ((108, "MS", "months"), (300, "D", "days")):
        times = pd.date_range("2015", periods=steps, freq=freq)
        for correlation in (0, 0.6, 0.9):
            share = np.mean([is_clear(times, correlation, seed) for seed in range(ROUNDS)])
            print(f"{steps} {unit}, correlation {correlation}: {share:.1%}", flush=True)
