"""Figures that are computed from others, under headings that say nothing."""

import numpy as np
import pandas as pd
import pytest

from footfall.reading import parse
from footfall.settings.reading import Reading

MONTHS = pd.period_range("2021-01", periods=30, freq="M")
SITES = pd.DataFrame(np.random.default_rng(0).lognormal([8, 9], 0.3, (30, 2)).round(), MONTHS, ["Elm", "Oak"])
ELM = SITES.Elm

FORMULAS = {
    "running totals": ELM.groupby(MONTHS.year).cumsum(),
    "whole periods": ELM.groupby(MONTHS.year).transform("sum"),
    "moving totals": ELM.rolling(12).sum(),
    "moving totals or averages": ELM.rolling(3).mean().round(),
    "earlier figures": ELM.shift(12),
    "changes": (100 * ELM.pct_change(12)).round(1),
    "shares": (100 * ELM / SITES.sum(axis=1)).round(1),
    "ratios": (ELM / MONTHS.days_in_month).round(),
    "indices": (100 * ELM / ELM.iloc[0]).round(1),
    "average of the other": SITES.mean(axis=1).round(),
}


def as_csv(table):
    return table.to_csv(index_label="Month", float_format="%.10g")


@pytest.mark.parametrize("kind", FORMULAS)
def test_a_derived_column_is_left_out_with_its_kind(delivery, kind):
    read = delivery(as_csv(SITES.assign(Xyz=FORMULAS[kind])))
    assert set(read.table.series) == {"Elm", "Oak"}
    assert [item.what for item in read.left_out if kind in item.why] == ["the figures labelled 'Xyz'"]


def test_a_derived_column_can_be_asked_for(figures):
    assert list(figures(as_csv(SITES.assign(Xyz=ELM.cumsum())), columns="Xyz")) == ["Xyz"]


def test_a_total_and_a_copy_stay(figures):
    assert len(figures(as_csv(SITES.assign(Xyz=SITES.sum(axis=1), Again=ELM)))) == 4


def test_chance_proves_nothing_among_many_small_or_rounded_series(delivery):
    rng = np.random.default_rng(1)
    counts = rng.poisson(rng.uniform(1, 12, 80), (30, 80)) * np.repeat([1, 100], 40)
    assert delivery(as_csv(pd.DataFrame(counts, MONTHS).add_prefix("Site "))).table.series.nunique() == 80


def test_made_up_series_that_follow_one_another_stay(figures):
    table = pd.DataFrame({name: 300 + 37 * (np.arange(30) + at) % 90 for at, name in enumerate("ABC")}, MONTHS)
    assert list(figures(as_csv(table))) == ["A", "B", "C"]


def test_a_small_sites_rates_go_with_a_large_ones(figures):
    sites = SITES.assign(Hut=(ELM / 20).round())
    table = sites.join(sites.div(MONTHS.days_in_month, axis=0).round().add_suffix(" xyz"))
    assert list(figures(as_csv(table))) == ["Elm", "Hut", "Oak"]


def test_moving_totals_are_known_by_their_size_and_steadiness_in_a_short_file(figures):
    moving = SITES.mul(0.2).add(4000).round().rolling(12).sum()
    table = pd.concat({"Visits": SITES.mul(0.2).add(4000).round(), "Xyz": moving}, axis=1)[-8:].stack()
    assert list(figures(table.to_csv(index_label=["Month", "Site"]))) == ["Elm", "Oak"]


@pytest.mark.parametrize("column", [pd.Series(48_317, MONTHS), ELM.where(ELM > 2500, -ELM)], ids=["flat", "signed"])
def test_a_doubtful_series_is_asked_about(figures, refusal, column):
    content = as_csv(SITES[["Oak"]].assign(Xyz=column)[:12])
    assert "'Xyz' may be computed from others" in refusal(content)
    assert list(figures(content, columns="Oak")) == ["Oak"]
    assert list(figures(content, columns="*")) == ["Oak", "Xyz"]


def test_what_a_long_file_proved_is_left_out_of_a_short_one(delivery):
    table = SITES.assign(Xyz=FORMULAS["running totals"])
    proven = delivery(as_csv(table)).shape.left_out
    latest = parse(as_csv(table[-1:]).encode(), "visits", Reading(), derived=proven)
    assert set(latest.table.series) == {"Elm", "Oak"}


def test_a_doors_counts_in_and_out_both_stay(figures):
    table = SITES.assign(Out=ELM + np.random.default_rng(2).integers(-1, 2, 30))
    assert list(figures(as_csv(table))) == ["Elm", "Oak", "Out"]


def test_a_site_with_a_twelfth_of_a_yearly_estimate_is_asked_about(refusal):
    table = SITES.assign(Moor=np.repeat([4167, 4333, 4583], 12)[:30])
    assert "'Moor' may be computed from others" in refusal(as_csv(table))
    table = SITES.assign(**{"Moor / Adults": 4000, "Moor / Children": 1500})
    assert "'Moor / Children' may be computed from others" in refusal(as_csv(table))


@pytest.mark.parametrize(("name", "size"), [("VS", 100), ("Var", 100), ("Plan de Corones", 10), ("Target Field", 10)])
def test_a_place_with_the_name_of_a_rate_stays_in_a_table_of_thousands(figures, name, size):
    table = pd.DataFrame({name: (ELM / size).round(1), "Oak": SITES.Oak / 10})
    assert set(figures(as_csv(table))) == {name, "Oak"}


def test_small_figures_under_a_unit_of_visitors_are_no_rates(figures):
    table = pd.DataFrame({"国内游客(万人次)": SITES.Oak / 10, "入境游客(万人次)": ELM / 1000 + 1}).round(2)
    assert set(figures(as_csv(table))) == set(table)


def test_a_missing_first_month_does_not_swap_a_series_for_its_running_total(figures):
    assert list(figures(as_csv(SITES.assign(Xyz=ELM.cumsum(), Elm=ELM[1:])))) == ["Elm", "Oak"]
