import numpy as np
import pandas as pd
import pytest


def _visits(names=("A",), first="2012-01", last="2020-12", noise=0.02, growth=0.02, seed=0):
    """Seasonal series that grow steadily, with nothing happening to them."""
    rng, months = np.random.default_rng(seed), pd.date_range(first, last, freq="MS")
    shape = (1 + 0.3 * np.sin(2 * np.pi * months.month / 12)) * (1 + growth) ** (np.arange(len(months)) / 12)
    values = [1000 * (place + 1) * shape * np.exp(rng.normal(0, noise, len(months))) for place in range(len(names))]
    table = pd.DataFrame(np.array(values), pd.Index(list(names), name="series"), months.rename("month"))
    return table.stack().reset_index(name="value")


def _times(history, factor, first, last="2100-01", series=None):
    rows = history.month.between(first, last) & (history.series.isin(series) if series else True)
    return history.assign(value=history.value.mask(rows, history.value * factor))


@pytest.fixture(scope="session")
def visits():
    return _visits


@pytest.fixture(scope="session")
def times():
    """A history with some months of some series multiplied. A factor of NaN makes them missing."""
    return _times
