"""What a zero, a blank or a far figure is taken to mean."""

import numpy as np
import pandas as pd
import pytest

from footfall.history.status import Status, statuses
from footfall.settings.forecasting import Declared

SEASON = np.array([0.6, 0.6, 0.8, 1.0, 1.1, 1.3, 1.6, 1.7, 1.1, 0.9, 0.6, 0.7])


def sites(count=4, first="2015-01", last="2019-12"):
    months = pd.date_range(first, last, freq="MS")
    noise = np.exp(np.random.default_rng(0).normal(0, 0.04, (len(months), count)))
    return pd.DataFrame(5000 * SEASON[months.month - 1, None] * noise, months, list("ABCDEFGH")[:count]).round()


def having(status, table, **settings):
    found = statuses(table.to_numpy().T, list(table), table.index, Declared.of(**settings))
    return [(table.columns[row], f"{table.index[month]:%Y-%m}") for row, month in np.argwhere(found == status)]


def test_ordinary_figures_are_all_counted():
    assert len(having(Status.COUNTED, sites())) == 4 * 60


@pytest.mark.parametrize("empty", [0, np.nan])
def test_months_before_the_first_visitor_are_not_yet_open(empty):
    table = sites()
    table.loc[:"2015-02", "B"] = empty
    assert having(Status.NOT_YET_OPEN, table) == [("B", "2015-01"), ("B", "2015-02")]


@pytest.mark.parametrize("empty", [0, np.nan])
@pytest.mark.parametrize("count", [1, 4])
def test_a_month_that_is_empty_year_after_year_is_out_of_season(empty, count):
    table = sites(count, "2016-04")
    table.loc[table.index.month.isin([12, 1]), "A"] = empty
    assert {month[5:] for _, month in having(Status.OUT_OF_SEASON, table)} == {"12", "01"}
    assert len(having(Status.OUT_OF_SEASON, table)) == 7


def test_the_first_winter_that_a_file_skips_is_out_of_season():
    table = sites(1, "2018-04", "2019-10")
    table.loc["2018-11":"2019-03"] = np.nan
    assert len(having(Status.OUT_OF_SEASON, table)) == 5


def test_two_spring_lockdowns_and_small_counts_make_no_season():
    table = sites(last="2021-12")
    table.loc["2020-04":"2020-06"] = table.loc["2021-01":"2021-04"] = 0
    counts = pd.DataFrame(np.random.default_rng(1).poisson(0.5, table.shape), table.index, table.columns, dtype=float)
    assert having(Status.OUT_OF_SEASON, table) == having(Status.OUT_OF_SEASON, counts) == []


def test_zeros_everywhere_after_a_normal_month_are_not_reported_unless_a_person_says_otherwise():
    table = sites()
    table.loc["2019-11":] = 0
    assert {month for _, month in having(Status.NOT_REPORTED, table)} == {"2019-11", "2019-12"}
    assert having(Status.NOT_REPORTED, table, events=[{"name": "Flood", "start": "2019-11"}]) == []
    assert having(Status.NOT_REPORTED, table, confirmed=[{"start": "2019-11"}]) == []


@pytest.mark.parametrize("low", ["2019-05", "2019-08"])
def test_zeros_beside_a_low_month_are_a_lockdown(low):
    table = sites()
    table.loc["2019-06":"2019-07"] = 0
    table.loc[low] *= 0.5
    assert len(having(Status.COUNTED, table)) == 4 * 60


@pytest.mark.parametrize("factor", [0, 0.1, 10])
@pytest.mark.parametrize("month", ["2015-08", "2018-03", "2019-12"])
@pytest.mark.parametrize("count", [1, 4])
def test_a_lone_far_figure_is_in_doubt_until_a_person_confirms_it(factor, month, count):
    table = sites(count)
    table.loc[month, "A"] *= factor
    assert having(Status.IN_DOUBT, table) == [("A", month)]
    assert having(Status.IN_DOUBT, table, confirmed=[{"start": month, "series": ["A"]}]) == []


@pytest.mark.parametrize(
    "fall",
    [{"A": [0.1, 0.1]}, {"A": [0, 0]}, {"A": [0.6, 0.02]}, {"A": [1, 0.1], "B": [1, 0.1]}],
    ids=["kept up", "shut", "after a low month", "shared"],
)
def test_a_fall_that_is_borne_out_is_believed(fall):
    table = sites()
    for name, factors in fall.items():
        table.loc["2019-11":, name] *= factors
    assert having(Status.IN_DOUBT, table) == []


def test_an_event_vouches_for_its_first_month_alone():
    table = sites()
    table.loc[["2018-03-01", "2018-06-01"], "A"] *= 10
    assert having(Status.IN_DOUBT, table, events=[{"name": "Works", "start": "2018-03"}]) == [("A", "2018-06")]


def test_a_site_that_reopens_on_its_anniversary_was_out_of_season():
    table = sites(last="2019-10")
    table.loc[:"2018-03", "A"] = table.loc["2018-11":"2019-03", "A"] = np.nan
    assert len(having(Status.OUT_OF_SEASON, table)) == 5


def test_a_stray_few_visitors_do_not_end_a_closed_season():
    table = sites()
    table.loc[table.index.month > 10, "A"] = 0
    table.loc["2019-11", "A"] = 20
    assert ("A", "2019-11") in having(Status.OUT_OF_SEASON, table)
