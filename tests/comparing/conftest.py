import numpy as np
import pandas as pd
import pytest

from footfall.methods import Method


class Told(Method):
    """Forecasts from a table that the test wrote, with a column for each series."""

    def __init__(self, table):
        self.table = table

    def predict(self, state, past, horizon):
        return self.table[past.values.name].reindex(past.times(horizon)).to_numpy()


@pytest.fixture
def told():
    return Told


@pytest.fixture
def hourly():
    """Three weeks of visits, with a daily cycle."""
    times = pd.date_range("2024-01-08", periods=21 * 24, freq="h")
    visits = np.random.default_rng(0).poisson(1200 + 900 * np.sin(times.hour / 4))
    return pd.Series(visits, times, float, "Visits")


@pytest.fixture
def daily():
    """Two sites of very different size."""
    times = pd.date_range("2023-01-01", periods=300)
    draw = np.random.default_rng(1).poisson
    return pd.DataFrame({"Castle": draw(900 + 200 * times.day_of_week), "Mill": draw(20, 300)}, times, dtype=float)
