import json
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

import footfall
from footfall import DataError, SettingsError, check
from footfall.expectations import plausibility, shape, suite
from footfall.intake.verdict import Verdict


@pytest.mark.parametrize(
    "empty",
    [pd.DataFrame(columns=["series", "month", "value"]), pd.DataFrame({"month": ["2020-01"], "value": [None]})],
    ids=["a header and no rows", "no values"],
)
def test_a_delivery_without_figures_is_refused(empty, past, rules):
    assert rules(check(empty).errors) == rules(check(empty, past).errors) == {"empty"}


@pytest.mark.parametrize(
    ("column", "cell", "rule"),
    [
        ("value", np.inf, "infinite"),
        ("value", -5, "negative"),
        ("month", pd.NaT, "no_month"),
        ("series", None, "no_series"),
        ("series", " ", "no_series"),
    ],
)
def test_a_fault_of_shape_names_its_row_and_cannot_be_accepted(april, past, column, cell, rule):
    april.loc[2, column] = cell
    verdict = check(april, past, accept="It is true")
    assert [(finding.rule, finding.row) for finding in verdict.findings] == [(rule, "row 3")]
    assert (verdict.passed, verdict.acceptable, verdict.accepted) == (False, False, None)
    json.dumps(verdict.to_dict(), allow_nan=False)


def test_a_row_twice_is_one_row_but_two_values_name_both_places():
    table = pd.DataFrame({"month": ["2020-01", "2020-02", "2020-01"], "value": [5, 6, 5], "place": ["B2", "B3", "B9"]})
    assert check(table).passed
    (finding,) = check(table.assign(value=[5, 6, 7])).findings
    assert (finding.rule, finding.row, finding.month) == ("conflict", "B2", "2020-01")
    assert "as 5 here, and as 7 in B9" in finding.cause


def test_many_faults_are_counted_and_a_few_listed(panel, scaled):
    verdict = check(scaled(panel, -1))
    assert (len(verdict.findings), verdict.unlisted) == (20, {"negative": 12 * 52 - 20})


def test_nixtla_columns_and_any_index_will_do(april, past):
    nixtla = [table.set_axis(["unique_id", "ds", "y"], axis=1).set_axis([7] * len(table)) for table in (april, past)]
    assert check(*nixtla).findings == ()


def test_the_verdict_keeps_the_suites_results_and_survives_json(april, past, scaled):
    verdict = check(scaled(april, 10, april.index == 0), past)
    assert [(suite["suite_name"], suite["success"]) for suite in verdict.results] == [
        ("shape", True),
        ("plausibility", False),
    ]
    failed = {
        one["expectation_config"]["kwargs"]["column"] for one in verdict.results[1]["results"] if not one["success"]
    }
    assert "digit" in failed
    assert Verdict.from_dict(json.loads(json.dumps(verdict.to_dict()))) == verdict


def test_checking_opens_no_connection_and_leaves_no_file(april, past, monkeypatch, tmp_path):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    monkeypatch.setenv("GX_ANALYTICS_ENABLED", "true")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert check(april, past).passed
    assert attempts == list(tmp_path.iterdir()) == []


def test_checks_in_threads_keep_to_their_own_tables(april, past, scaled):
    with ThreadPoolExecutor(4) as pool:
        verdicts = pool.map(lambda factor: check(scaled(april, factor), past), [1, -1, 1000, 1])
        assert [verdict.passed for verdict in verdicts] == [True, False, False, True]


def test_accepting_needs_a_reason_and_holds_for_one_delivery(april, past, scaled, rules):
    slip = scaled(april, 10, april.index == 0)
    verdict = check(slip, past, accept="A world expo")
    assert (verdict.passed, verdict.accepted, rules(verdict.errors)) == (True, "A world expo", {"digit"})
    assert not check(slip, past).passed
    assert check(april, past, accept="A world expo").accepted is None
    with pytest.raises(SettingsError, match="needs a reason"):
        check(slip, past, accept=" ")


def test_a_rule_can_be_made_to_warn_unless_it_is_one_of_shape(april, past, rules):
    verdict = check(april[:3], past, warn_only=["missing"])
    assert verdict.passed and "missing" in rules(verdict.warnings)
    with pytest.raises(SettingsError, match="warn_only names 'negative'"):
        check(april, past, warn_only=["negative"])


def test_a_table_too_wide_and_long_to_lay_out_is_refused_at_once():
    months = pd.date_range(end="2020-01", periods=2000, freq="MS")
    with pytest.raises(DataError, match="limit of 40,000,000"):
        check(pd.DataFrame({"series": range(22_000), "month": np.tile(months, 11), "value": 1}))


@pytest.mark.parametrize("period", ["QS", "YS"])
def test_a_frame_of_quarters_or_years_is_refused(q_city, period):
    table = q_city.resample(period, on="month").value.sum().reset_index()
    verdict = footfall.check(table, accept="They are right")
    assert not verdict.passed and "quarters or years" in str(verdict)
    for call in (footfall.forecast, partial(footfall.impact, start="2020-01")):
        with pytest.raises(footfall.DataError, match="quarters or years"):
            call(table)


@pytest.mark.parametrize("months", [range(4, 11), (7, 8), (3, 4, 12)])
def test_a_site_with_rows_for_its_season_only_is_monthly(q_city, months):
    assert footfall.check(q_city[:48][lambda table: table.month.dt.month.isin(months)]).passed


def test_an_expectation_that_raises_lets_nothing_pass(monkeypatch):
    def misdirected(kind, **arguments):
        return suite.expect(kind, **arguments | {"column": "no_such_rule"})

    monkeypatch.setattr(plausibility, "expect", misdirected)
    figures = pd.DataFrame({"series": "Zoo", "month": pd.date_range("2020-01", periods=24, freq="MS"), "value": 50.0})
    with pytest.raises(RuntimeError, match="could not finish"):
        check(figures)


@pytest.mark.parametrize(
    ("column", "fault", "rule"),
    [
        ("value", -1, "negative"),
        ("value", np.inf, "infinite"),
        ("month", pd.NaT, "no_month"),
        ("month", pd.Timestamp("2020-01"), "conflict"),
        ("series", None, "no_series"),
    ],
)
def test_a_long_delivery_has_the_same_faults_of_shape_as_a_short_one(monkeypatch, column, fault, rule):
    months = pd.date_range("2020-01", periods=24, freq="MS")
    figures = pd.DataFrame({"series": "Zoo", "month": months, "value": 50.0 + np.arange(24)})
    figures.loc[[5, 9], column] = fault
    short = check(figures).findings
    monkeypatch.setattr(shape, "MANY_ROWS", 10)
    assert check(figures).findings == short and {one.rule for one in short} == {rule}
    assert check(figures.drop([5, 9])).passed
