import html
import re
from string import Formatter

import numpy as np
import pandas as pd
import pytest

from footfall.events import assess
from footfall.forecasting import predict, retrain
from footfall.history.panel import Panel
from footfall.report import Contents
from footfall.report.page import report
from footfall.settings import Settings


@pytest.fixture(scope="session")
def panel():
    """Seasonal series that grow a little, each larger than the last; `shocks` multiplies the months of a span."""

    def made(names=("Visitors",), months=72, shocks=(), size=1000.0):
        index = pd.date_range(end="2020-12", periods=months, freq="MS")
        shape = (1 + 0.4 * np.sin(index.month.to_numpy() * np.pi / 6)) * 1.002 ** np.arange(months)
        for first, last, factor in shocks:
            shape = np.where((index >= first) & (index <= last), shape * factor, shape)
        noise = np.random.default_rng(0).lognormal(0, 0.02, (len(names), months))
        values = size * (1 + np.sqrt(np.arange(len(names))))[:, None] * shape * noise
        table = pd.DataFrame({"series": np.repeat(names, months), "month": np.tile(index, len(names))})
        return table.assign(value=values.ravel()).sort_values(["series", "month"], ignore_index=True)

    return made


@pytest.fixture(scope="session")
def run():
    """The contents of a monthly run, with the shipped weights."""

    def contents(history, more=None, **settings):
        settings = Settings.of(retrain=False, **settings)
        panel = Panel.of(history, settings)
        outlook = predict(panel, retrain(panel))
        return Contents(settings, history, outlook, assess(panel, settings, outlook), **(more or {}))

    return contents


@pytest.fixture(scope="session")
def read():
    """The words on a report's page."""

    def words(contents):
        body = report(contents).partition("<main>")[2].partition("</main>")[0]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())

    return words


@pytest.fixture
def fields():
    """The fields that a catalogue entry is worded from."""

    def named(entry):
        texts = entry.values() if isinstance(entry, dict) else [entry] if isinstance(entry, str) else []
        return {name.partition(".")[0] for text in texts for _, name, _, _ in Formatter().parse(text) if name} - {
            "unit"
        }

    return named
