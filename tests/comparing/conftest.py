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
