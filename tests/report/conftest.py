import html
import re
from dataclasses import replace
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
from footfall.track import track_record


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
def museums(run, panel):
    """Four sites, two of them a group. Each forecast was 2% too high, but 40% for the smallest site, Tring."""
    names = ["Tring", "Sir John Soane's Museum", "Tate Modern", "Tate St Ives"]
    history = panel(names, shocks=[("2018-01", "2018-06", 0.5)], size=2000)
    events = [{"name": "The flood", "start": "2018-01", "end": "2018-06"}]
    contents = run(history, groups={"Tate": ["Tate *"]}, events=events)
    past = history[history.month > "2020-06"]
    made = past.assign(forecast=past.value * np.where(past.series == "Tring", 1.4, 1.02)).drop(columns="value")
    made = made.assign(lo95=0.9 * made.forecast, hi95=1.1 * made.forecast)
    published = made.assign(as_of=made.month - pd.DateOffset(months=1), kind="live")
    previous = pd.concat([made[made.month == "2020-12"], contents.outlook.table([95]).query("month < '2021-12'")])
    return replace(contents, previous=previous, track=track_record(published, contents.panel))


@pytest.fixture(scope="session")
def read():
    """The words on a report's page."""

    def words(contents):
        body = report(contents).partition("<main>")[2].partition("</main>")[0]
        body = re.sub("<script.*?</script>", "", body)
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
