import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.report.charts import HEIGHT, WIDTH, Layer, chart
from footfall.report.wording import Words
from footfall.settings.presentation import Presentation

WORDS = Words(Presentation())


def line(values):
    months = pd.date_range("2020-01", periods=len(values), freq="MS")
    return chart(WORDS, "", [Layer("actual", "Actual", pd.Series(values, months, float))])


def points(drawn):
    return np.array(re.findall(r"-?[\d.]+", drawn.marks[0][1]), float).reshape(-1, 2)


def test_figures_are_drawn_where_the_axis_says():
    drawn = line([0, 50, 100, 25])
    assert [(tick.label, tick.at) for tick in (drawn.y[0], drawn.y[-1])] == [("0", 100), ("100", 0)]
    assert points(drawn).tolist() == [[250, 800], [750, 400], [1250, 0], [1750, 600]]
    assert [(tick.label, tick.at) for tick in drawn.x[:2]] == [("Jan 2020", 12.5), ("Feb", 37.5)]


def test_a_missing_month_breaks_the_line():
    assert line([1, 2, np.nan, 3, 4]).marks[0][1].count("M") == 2


@given(st.lists(st.integers(-1000, 1000), min_size=1, max_size=400), st.sampled_from([1e-9, 1, 7e12]))
def test_any_figures_stay_inside_a_chart_with_zero_and_distinct_labels(values, factor):
    drawn = line(np.array(values) * factor)
    labels = [tick.label for tick in drawn.y]
    assert points(drawn).min() >= 0 and (points(drawn) <= [WIDTH, HEIGHT]).all()
    assert "0" in labels and len(set(labels)) == len(labels) <= 8
    assert 1 <= len(drawn.x) <= 13


@pytest.mark.parametrize("value", [0, 7])
def test_a_constant_is_a_level_line(value):
    assert len(set(points(line([value] * 24))[:, 1])) == 1
