"""Deliveries that must be stopped, each for its own reason."""

import numpy as np
import pandas as pd
import pytest

from footfall import check

pytestmark = pytest.mark.usefixtures("plain_suites")


def moved(table, rows=True, **offset):
    return table.assign(month=table.month.mask(pd.Series(rows, table.index), table.month + pd.DateOffset(**offset)))


@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize("factor", [10_000, 100, 0.001])
def test_a_changed_unit_is_refused_with_its_factor(sites, scaled, count, factor):
    panel = sites(count)
    (finding,) = check(scaled(panel[panel.month == "2020-04"], factor), panel[panel.month < "2020-04"]).errors
    assert (finding.rule, finding.month, finding.numbers["factor"]) == ("unit", "2020-04", pytest.approx(factor))


def test_persons_after_tens_of_thousands_are_refused_even_in_a_collapse(q_city, scaled):
    (finding,) = check(scaled(q_city[51:52], 10_000), q_city[:51]).errors
    assert "about 10,000 times" in finding.cause


def test_a_whole_history_in_another_unit_is_refused_with_its_factor(panel, past, scaled):
    finding = check(scaled(panel, 1000), past).errors[0]
    assert (finding.rule, finding.numbers["count"], finding.numbers["factor"]) == ("rescaled", 12 * 51, 1000)


def test_older_years_in_another_unit_are_refused(panel, scaled):
    older, stored = panel[panel.month < "2018"], panel[panel.month >= "2018"]
    assert check(older, stored).passed
    (finding,) = check(scaled(older, 0.001), stored).errors
    assert (finding.rule, finding.month, finding.numbers) == ("seam", "2017-12", {"factor": 0.001})


@pytest.mark.parametrize(("count", "seed", "unit"), [(1, 0, 1), (3, 7, 1e-6), (40, 39, 1e6), (100, 215, 1)])
def test_an_extra_digit_is_found_in_any_one_series(sites, scaled, count, seed, unit):
    panel = scaled(sites(count, seed=seed), unit)
    april, past = panel[panel.month == "2020-04"].sample(frac=1, random_state=seed), panel[panel.month < "2020-04"]
    row = seed % count
    assert check(april, past).passed
    (finding,) = check(scaled(april, 10, np.arange(count) == row), past).errors
    assert (finding.rule, finding.series, finding.row) == ("digit", april.series.iloc[row], f"row {row + 1}")


def test_an_extra_digit_stops_a_large_delivery_only_if_it_moves_the_total(sites, scaled):
    panel = sites(500)
    april, past = panel[panel.month == "2020-04"], panel[panel.month < "2020-04"]
    verdict = check(scaled(april, 10, april.series == "Site 400"), past)
    assert [(one.rule, one.severity, one.series) for one in verdict.findings] == [("unusual", "warning", "Site 400")]
    (finding,) = check(scaled(april, 10_000, april.series == "Site 400"), past).errors
    assert (finding.rule, finding.series) == ("digit", "Site 400")


def test_a_refusal_for_an_extra_digit_quotes_figures_that_the_series_has_had():
    values = [*range(40_000, 47_200, 200), 56_100, 57_300, 512_420]
    table = pd.DataFrame({"month": pd.date_range("2016-01", periods=39, freq="MS"), "value": values})
    (finding,) = check(table[-1:], table[:-1]).errors
    assert finding.numbers == {"value": 512_420, "previous": 57_300, "record": 45_200, "count": 3}


def test_a_few_sites_in_thousands_are_refused_by_name_and_factor(april, past, scaled):
    (finding,) = check(scaled(april, 0.001, april.index.isin([1, 2, 4])).round({"value": 0}), past).errors
    assert (finding.rule, finding.numbers["factor"]) == ("unit", 0.001)
    assert "Site 01, Site 02, Site 04" in finding.cause and "0.001 times" in finding.cause


@pytest.mark.parametrize(("factor", "rule"), [(0, "wiped"), (0.3, "wiped"), (0.001, "rescaled"), (10, "rescaled")])
def test_one_series_past_cannot_be_replaced_among_many_good_ones(sites, scaled, factor, rule):
    panel = sites(60)
    finding = check(scaled(panel, factor, panel.series == "Site 07"), panel[panel.month < "2020-04"]).errors[0]
    assert finding.rule == rule and "Site 07" in str(finding)


def test_a_small_series_past_cannot_be_wiped_either(panel, past, scaled, rules):
    tiny = [scaled(table, 0.002, table.series == "Site 11").round({"value": 0}) for table in (panel, past)]
    assert rules(check(scaled(tiny[0], 0, panel.series == "Site 11"), tiny[1]).errors) == {"wiped"}


def test_one_sites_file_under_last_years_date_is_refused(april, past, rules):
    assert rules(check(moved(april[:1], years=-1), past).errors) == {"backdated"}


@pytest.mark.parametrize("month", [15, 44, 55])
def test_an_extra_digit_is_found_in_a_strongly_seasonal_series(q_city, scaled, rules, month):
    assert rules(check(scaled(q_city[month : month + 1], 10), q_city[:month]).errors) == {"digit"}


def test_an_extra_digit_in_the_past_stops_a_redelivery_and_is_flagged_in_a_first_one(panel, past, scaled, rules):
    slip = scaled(panel, 10, panel.index == 30)
    assert rules(check(slip, past).errors) == {"digit"}
    first = check(slip)
    assert first.passed and ("digit", "row 31") in [(finding.rule, finding.row) for finding in first.warnings]


def test_a_separator_typed_as_a_decimal_mark_is_refused(april, past, scaled, rules):
    assert rules(check(scaled(april, 0.001, april.index == 1), past).errors) == {"decimal"}


@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize("source", ["2020-03", "2019-04"])
def test_an_earlier_month_sent_again_is_refused(sites, count, source):
    past = sites(count, end="2020-03")
    (finding,) = check(past[past.month == source].assign(month="2020-04"), past).errors
    assert (finding.rule, finding.numbers["earlier"]) == ("repeated", source)


@pytest.mark.parametrize("count", [1, 12])
@pytest.mark.parametrize(("years", "rule"), [(1, "wrong_year"), (-1, "backdated"), (-18, "wrong_year")])
def test_the_wrong_year_is_refused_with_the_likely_one(sites, count, years, rule):
    panel = sites(count, seed=1)
    (finding,) = check(moved(panel[panel.month == "2020-04"], years=years), panel[panel.month < "2020-04"]).errors
    assert (finding.rule, finding.numbers["likely"]) == (rule, "2020-04")


def test_the_wrong_year_is_found_in_a_quarter_and_in_a_single_row(panel, april, past, rules):
    quarter = moved(panel[panel.month >= "2020-02"], years=1)
    assert "wrong_year" in rules(check(quarter, panel[panel.month < "2020-02"]).errors)
    (finding,) = check(moved(april, april.index == 4, years=2), past).errors
    assert (finding.rule, finding.row) == ("wrong_year", "row 5")


@pytest.mark.parametrize(("row", "years", "likely"), [(59, 1, "2020-12"), (28, -10, "2018-05"), (28, -1000, "2018-05")])
def test_the_wrong_year_stops_a_first_delivery(q_city, row, years, likely):
    (finding,) = check(moved(q_city, q_city.index == row, years=years)).errors
    assert (finding.rule, finding.row, finding.numbers["likely"]) == ("wrong_year", f"row {row + 1}", likely)


def test_a_month_in_the_future_is_refused(q_city):
    (finding,) = check(moved(q_city, q_city.index == 28, years=900)).errors
    assert (finding.rule, finding.row, finding.month) == ("future", "row 29", "2918-05")


def test_half_the_series_missing_is_refused_by_name(april, past):
    (finding,) = check(april[::2], past).errors
    assert (finding.rule, finding.numbers["count"], finding.numbers["of"]) == ("missing", 6, 12)
    assert "Site 01, Site 03" in finding.cause


def test_early_reporters_do_not_hide_missing_series(april, past, rules):
    assert rules(check(april[2:6], pd.concat([past, april[:2]])).errors) == {"missing"}


def test_a_lone_series_under_another_name_does_not_fork_the_history(q_city, rules):
    assert rules(check(q_city[40:41].assign(series="Total"), q_city[:40]).errors) == {"replaced"}


@pytest.mark.parametrize("count", [2, 12, 2000])
@pytest.mark.parametrize("disorder", [np.flip, lambda values: np.roll(values, len(values) // 2)])
def test_shuffled_rows_are_refused(sites, rules, count, disorder):
    panel = sites(count)
    april = panel[panel.month == "2020-04"]
    assert rules(
        check(april.assign(value=disorder(april.value.to_numpy())), panel[panel.month < "2020-04"]).errors
    ) == {"shuffled"}


@pytest.mark.parametrize("count", [1, 12])
def test_a_mass_rewrite_of_the_past_is_refused(sites, scaled, rules, count):
    panel = sites(count)
    assert "rewrite" in rules(check(scaled(panel, 1.3, panel.month < "2018"), panel[panel.month < "2020-04"]).errors)


def test_a_new_month_under_the_old_heading_is_refused(panel, past, rules):
    autumn = panel[panel.month == "2019-09"].assign(month="2020-03")
    assert rules(check(autumn, past).errors) == {"overwritten"}


def test_a_new_name_with_a_stored_past_is_stopped_until_it_is_renamed(panel, past):
    delivery = panel.replace({"Site 03": "New Wing"})
    (finding,) = check(delivery, past).errors
    assert (finding.rule, finding.series) == ("renamed", "New Wing")
    assert '"Site 03" = "New Wing"' in finding.remedy
    assert check(delivery, past, rename={"Site 03": "New Wing"}).findings == ()


def test_two_exchanged_headings_are_stopped(panel, past):
    errors = check(panel.replace({"Site 03": "Site 04", "Site 04": "Site 03"}), past).errors
    assert {(one.series, one.numbers["old"]) for one in errors if one.rule == "renamed"} == {
        ("Site 03", "Site 04"),
        ("Site 04", "Site 03"),
    }


def test_parts_may_fall_short_of_their_total_but_not_exceed_it():
    table = pd.DataFrame({"series": ["All", "East", "West"], "month": "2020-01", "value": [100, 60, 41]})
    assert check(table, totals={"All": ["*"]}).passed  # rounding
    assert check(table.assign(value=[100, 60, 10]), totals={"All": ["*"]}).passed
    (finding,) = check(table.assign(value=[100, 60, 50]), totals={"All": ["*"]}).errors
    assert (finding.rule, finding.series, finding.numbers) == ("total", "All", {"value": 100, "parts": 110})
    assert not check(table[2:].assign(value=50), table[:2], totals={"All": ["*"]}).passed


def test_a_templates_zeros_do_not_replace_a_lone_series_stored_months(sites, scaled, rules):
    site = sites(1)
    template = scaled(site, 0, site.month < "2020-04")[site.month >= "2020-02"]
    assert rules(check(template, site[site.month < "2020-04"]).errors) == {"overwritten"}


@pytest.mark.parametrize("since", ["2019-01", "2020-04"])
def test_a_first_delivery_that_changes_to_a_smaller_unit_is_refused(panel, scaled, since):
    (finding,) = check(scaled(panel, 1000, panel.month >= since)).errors
    assert (finding.rule, finding.month, finding.numbers["factor"]) == ("seam", since, 0.001)
