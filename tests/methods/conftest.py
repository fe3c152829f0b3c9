import numpy as np
import pandas as pd
import pytest

from footfall.methods import Past, make
from footfall.methods.neural import Neural


@pytest.fixture
def hasty():
    """A preset that trains for a few steps only."""

    def method(name, seed=0, updates=8):
        made = make(name, seed)
        if isinstance(made, Neural):
            made.updates = (updates, updates)
        return made

    return method


@pytest.fixture
def driven():
    """A seasonal series with gaps, a known driver that runs 12 steps on, and an observed one."""

    def past(freq="MS", steps=60):
        rng, times = np.random.default_rng(0), pd.date_range("2015-01-01", periods=steps + 12, freq=freq)
        drivers = pd.DataFrame(rng.uniform(1, 2, (len(times), 2)), times, ["flights", "load"])
        values = 100 + 30 * np.sin(np.arange(len(times)) * np.pi / 6) + 20 * drivers.flights + drivers.load
        values.iloc[[0, 7, steps - 13]] = drivers.iloc[9] = np.nan
        return Past.of(values[:steps], drivers[["flights"]], drivers[["load"]])

    return past
