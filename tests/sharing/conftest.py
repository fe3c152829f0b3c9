import numpy as np
import pandas as pd
import pytest

from footfall.intake.verdict import Verdict
from footfall.run.pipeline import Pipeline
from footfall.run.steps import Steps
from footfall.settings import Settings
from footfall.store import Receipt, Store, new_id


@pytest.fixture(scope="session")
def figures():
    """Four years of seasonal sites up to a month of 2020. Each site's figures are the same in any call."""

    def made(sizes, last):
        months = pd.date_range("2017-01", "2020-12", freq="MS")
        shape = 1 + 0.3 * np.sin(months.month.to_numpy() * np.pi / 6)
        sites = {
            name: (size * shape * np.random.default_rng(size).lognormal(0, 0.02, len(months))).round()
            for name, size in sizes.items()
        }
        return pd.DataFrame(sites, months.rename("month")).rename_axis(columns="series").loc[:last]

    return made


@pytest.fixture(scope="session")
def publish():
    """Publish a grid of months by sites, past the gate and with the shipped weights. Returns the store."""

    def run(address, grid=None, name="figures.csv", verdict=None, **given):
        settings = Settings.of(**{"retrain": False, "detect": False, "store": str(address)} | given)
        pipeline = Pipeline(steps := Steps(settings, Store(address)))
        state = steps.load_history()
        if grid is None:
            state = state.renamed(settings)
        else:
            table = grid.stack().dropna().rename("value").reset_index()
            receipt = Receipt(sha256=new_id(), name=name, status="merged")
            state = state.merged(table, receipt, verdict or Verdict(), settings)
        pipeline.publish(state)
        pipeline.finish()
        return steps.store

    return run


@pytest.fixture
def no_pages(monkeypatch):
    """Runs write an empty page and workbook, which are half of a run's cost, for a test that reads neither."""
    monkeypatch.setattr("footfall.report.exports.report", lambda contents, links: "")
    monkeypatch.setattr("footfall.report.exports.workbook", lambda contents: b"")
