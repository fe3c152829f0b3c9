"""A method chosen by name, through the real flows."""

import pandas as pd
import pytest

import footfall
from footfall.run import backfill


@pytest.mark.slow
def test_a_backfill_fits_a_named_model_on_what_each_month_knew(flows, write, q_city, monkeypatch):
    monkeypatch.setattr(backfill, "WORTH_WORKERS", 2)
    flows.backfill("2019-10", "2019-11", file=str(write("all.csv", last="2020-06")), model="ridge", retrain=True)
    for month in ("2019-10", "2019-11"):
        then = footfall.forecast(q_city[q_city.month <= month], model="ridge")
        pd.testing.assert_frame_equal(footfall.load("store", month)[then.columns], then)
