import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def sites():
    """Seasonal sites of many sizes, from January 2016, in whole visitors."""

    def make(count=12, end="2020-04", seed=0):
        random, months = np.random.default_rng(seed), pd.date_range("2016-01", end, freq="MS")
        season = 0.3 * np.sin(months.month.to_numpy() * np.pi / 6 + random.normal(0, 0.5, (count, 1)))
        size = np.linspace(13, 8, count)[:, None] + season + random.normal(0, 0.05, season.shape)
        return pd.DataFrame(
            {
                "series": np.repeat([f"Site {number:02}" for number in range(count)], len(months)),
                "month": np.tile(months, count),
                "value": np.exp(size).round().ravel(),
            }
        )

    return make


@pytest.fixture
def panel(sites):
    return sites()


@pytest.fixture
def past(panel):
    return panel[panel.month < "2020-04"].reset_index(drop=True)


@pytest.fixture
def april(panel):
    return panel[panel.month == "2020-04"].reset_index(drop=True)


@pytest.fixture(scope="session")
def rules():
    """The names of the rules behind some findings."""
    return lambda findings: {finding.rule for finding in findings}


@pytest.fixture(scope="session")
def scaled():
    """A table with the chosen rows multiplied."""
    return lambda table, factor, rows=True: table.assign(value=table.value * np.where(rows, factor, 1))
