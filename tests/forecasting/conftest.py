import numpy as np
import pandas as pd
import pytest

SEASON = np.array([0.6, 0.6, 0.8, 1.0, 1.1, 1.3, 1.6, 1.7, 1.1, 0.9, 0.6, 0.7])


@pytest.fixture(scope="session")
def made():
    """Makes one seasonal series about a level of 1,000, ending in December 2019 unless told otherwise."""

    def make(name="A", months=72, noise=0.03, seed=0, end="2019-12", level=1000.0):
        index = pd.date_range(end=end, periods=months, freq="MS")
        value = level * SEASON[index.month - 1] * np.exp(np.random.default_rng(seed).normal(0, noise, months))
        return pd.DataFrame({"series": name, "month": index, "value": value})

    return make


@pytest.fixture(scope="session")
def panel(made):
    return pd.concat([made(f"S{n}", seed=n, level=100.0 * (n + 1)) for n in range(6)], ignore_index=True)


@pytest.fixture(scope="session")
def usual():
    """The true medians of a made series, January to December."""
    return 1000 * SEASON
