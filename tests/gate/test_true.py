"""Deliveries that must pass, however odd they look."""

import numpy as np
import pandas as pd
import pytest

from footfall import check
from footfall.expectations.norms import Norms
from footfall.history.panel import as_of
from footfall.intake.merging import merge
from footfall.settings.gate import Gate

pytestmark = pytest.mark.usefixtures("plain_suites")


def stopped(table, since, frequency="M"):
    periods = table.month.dt.to_period(frequency)
    turns = periods[table.month >= since].unique()
    return [str(turn) for turn in turns if not check(table[periods == turn], table[periods < turn]).passed]


def series(values, start="2016-01"):
    return pd.DataFrame({"month": pd.date_range(start, periods=len(values), freq="MS"), "value": values})


def test_an_ordinary_month_has_no_findings_alone_or_with_the_whole_history(panel, april, past):
    assert check(april, past).findings == check(panel, past).findings == check(panel).findings == ()


def test_q_city_passes_whole_and_through_2020_by_month_and_by_quarter(q_city):
    assert check(q_city).passed
    assert stopped(q_city, "2020") == stopped(q_city, "2020", "Q") == []


@pytest.mark.parametrize(
    ("count", "left", "said"),
    [(12, 0.01, "collapse"), (12, 0, "unreported"), (1, 0.01, "unusual"), (1, 0, "unusual")],
)
def test_a_collapse_and_the_reopening_pass_flagged(sites, scaled, rules, count, left, said):
    panel = sites(count, end="2020-06")
    panel = scaled(scaled(panel, left, panel.month.between("2020-04", "2020-05")), 0.5, panel.month == "2020-06")
    fall = check(panel[panel.month == "2020-04"], panel[panel.month < "2020-04"])
    rise = check(panel[panel.month == "2020-06"], panel[panel.month < "2020-06"])
    assert fall.passed and rules(fall.warnings) == {said}
    assert said != "collapse" or fall.warnings[0].numbers["percent"] == pytest.approx(99, abs=0.3)
    assert rise.passed and "rebound" in rules(rise.warnings)


@pytest.mark.parametrize("slump", [1, 0.75])
def test_a_sheets_unfilled_months_are_not_reported_and_are_filled_in_later(sites, scaled, slump):
    panel = sites(end="2019-12")
    panel = scaled(panel, slump, panel.month >= "2019-07")
    sheet = scaled(panel, 0, panel.month >= "2019-11")
    verdict = check(sheet[sheet.month >= "2019"], panel[panel.month < "2019-10"])
    assert [(one.rule, one.month) for one in verdict.findings] == [("unreported", "2019-11"), ("unreported", "2019-12")]
    assert check(panel[panel.month < "2019-12"], sheet).findings == ()


@pytest.mark.parametrize(("count", "seed"), [(1, 0), (5, 1), (60, 2)])
def test_an_uneven_pandemic_passes(sites, seed, count):
    panel, random = sites(count, end="2021-08", seed=seed), np.random.default_rng(seed)
    depth = np.interp(
        panel.month.astype("int64"),
        pd.to_datetime(["2020-02", "2020-05", "2021-05", "2021-07"]).astype("int64"),
        [0, 6, 5, 0.3],
    )
    panel["value"] = (panel.value * np.exp(-depth * random.uniform(0.6, 1.3, len(panel)))).round()
    assert stopped(panel, "2020-01", "Q") == []


def test_a_missing_month_is_a_warning(panel, april):
    for verdict in check(panel[panel.month != "2020-03"]), check(april, panel[panel.month < "2020-03"]):
        assert verdict.passed
        assert [(one.rule, one.month, one.numbers["count"]) for one in verdict.findings] == [("gap", "2020-04", 1)]


def test_a_long_closure_without_reports_is_no_wrong_year(q_city, rules):
    verdict = check(q_city[44:45], q_city[:28])
    assert verdict.passed and "gap" in rules(verdict.warnings)
    assert check(q_city[q_city.month.dt.year != 2019]).passed


def test_a_ragged_end_passes_and_stays_as_of_the_last_full_month(sites, rules):
    panel = sites(76)
    ragged = panel[(panel.month < "2020-04") | (panel.series < "Site 02")]
    for history in None, panel[panel.month < "2020-03"]:
        verdict = check(ragged, history)
        assert verdict.passed and rules(verdict.warnings) == {"absent"}
        assert as_of(merge(history, ragged, Gate()).history) == pd.Timestamp("2020-03")
    assert check(panel[(panel.month == "2020-04") & (panel.series >= "Site 02")], ragged).passed


def test_new_series_and_small_revisions_are_warnings(panel, past, scaled, rules):
    annex = pd.DataFrame({"series": ["Annex"], "month": pd.Timestamp("2020-04"), "value": 900})
    verdict = check(pd.concat([scaled(panel, 1.01, panel.month >= "2019"), annex]), past)
    assert verdict.passed and rules(verdict.warnings) == {"new_series", "revised"}


def test_a_correction_may_come_alone(past, scaled):
    slip = scaled(past, 10, past.index == 39)
    assert (past.month[39], check(past[39:40], slip).passed) == (pd.Timestamp("2019-04"), True)


def test_one_site_that_shuts_is_flagged_whether_it_sends_zero_or_nothing(april, past, scaled):
    assert [(one.rule, one.series) for one in check(scaled(april, 0, april.index == 3), past).findings] == [
        ("unusual", "Site 03")
    ]
    assert [(one.rule, one.severity) for one in check(april.drop(3), past).findings] == [("absent", "warning")]


def test_sites_that_are_declared_closed_are_not_awaited(april, past, rules):
    delivery, shut = april[april.series < "Site 05"], {"start": "2020-04", "series": ["Site 0[5-9]", "Site 1*"]}
    (finding,) = check(delivery, past).errors
    assert finding.rule == "missing" and "closures" in finding.remedy
    assert not check(delivery, past, closures=[shut]).findings
    assert rules(check(delivery, past, closures=[shut | {"start": "2020-05"}]).errors) == {"missing"}


def test_many_sites_that_shut_need_one_acceptance_or_a_retirement(sites):
    panel = sites(end="2020-06")
    panel = panel[(panel.month < "2020-04") | (panel.series < "Site 05")]
    assert stopped(panel, "2020-04") == ["2020-04"]
    gone = [f"Site {number:02}" for number in range(5, 12)]
    assert check(panel[panel.month == "2020-04"], panel[panel.month < "2020-04"], retire=gone).findings == ()


def test_sites_that_send_nothing_in_winter_are_not_missing(sites):
    panel = sites(end="2019-12")
    assert stopped(panel[(panel.series < "Site 05") | panel.month.dt.month.between(4, 10)], "2019-11") == []


def test_a_young_site_may_grow_fast():
    opening = series([40, 2130, 4075, 9310, 15422, 33870, 52119, 118204, 160337, 231556])
    assert stopped(opening, "2016-02") == []


def test_a_real_tenfold_step_needs_one_acceptance_or_a_second_month(sites, scaled):
    site = sites(1, end="2020-07")
    site = scaled(site, 10, site.month >= "2020-04")
    assert stopped(site, "2020-04") == ["2020-04"]
    assert check(site[site.month <= "2020-05"], site[site.month < "2020-04"]).passed


@pytest.mark.parametrize(
    "values",
    [
        [0] * 30,
        [48213] * 30,
        [3, 0, 1, 4, 4, 2] * 4 + [1, 12, 12],
        [0, 0, 0, 0, 812, 9034, 15321, 14876, 2210, 0, 0, 0] * 3,
    ],
    ids=["zeros", "a constant", "small counts", "closed in winter"],
)
def test_flat_tiny_and_seasonal_series_pass(values):
    table = series(values)
    assert all(check(table[row : row + 1], table[:row]).passed for row in (-7, -2))


def test_a_month_to_date_and_a_templates_zeros_are_left_out(q_city, monkeypatch, rules):
    monkeypatch.setattr("footfall.intake.aligning.open_month", lambda _=None: pd.Timestamp("2019-10"))
    template = q_city[:48].assign(value=[*q_city.value[:45], 80, 0, 0])
    assert rules(check(template).findings) == {"unfinished"}
    assert rules(check(template[45:], template[:45]).findings) == {"unfinished"}
    assert merge(None, template, Gate()).history.month.max() == pd.Timestamp("2019-09")
    late = template.assign(value=template.value.where(template.month < "2019-09", 0))
    assert merge(None, late, Gate()).history.month.max() == pd.Timestamp("2019-08")
    assert merge(None, late[:45], Gate()).history.value.iloc[-1] == 0


def test_norms_do_not_depend_on_how_many_series_are_worked_at_a_time(sites, monkeypatch):
    value = sites(40).value.to_numpy().reshape(40, -1)
    whole = Norms.of(value)
    monkeypatch.setattr("footfall.expectations.norms.ROWS", 3)
    np.testing.assert_equal(vars(Norms.of(value)), vars(whole))
    np.testing.assert_allclose(np.exp(whole.previous[:, 1:]), value[:, :-1], rtol=1e-5)


def test_a_stated_total_that_falls_with_one_part_does_not_bear_it_out(panel, scaled):
    def with_total(table):
        return pd.concat([table, table.groupby("month", as_index=False).value.sum().assign(series="Total")])

    slip = with_total(scaled(panel, 0.1, (panel.series == "Site 00") & (panel.month == "2020-04"))[: 2 * 52])
    assert ("unusual", "Site 00") in [(one.rule, one.series) for one in check(slip).findings]
    assert {one.rule for one in check(with_total(scaled(panel, 0, panel.month == "2020-04"))).findings} == {
        "unreported"
    }
