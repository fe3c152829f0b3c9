import subprocess
import sys

import hypothesis
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import footfall
from footfall import forecasting
from footfall.events import assess
from footfall.history import cut
from footfall.settings.events import Events

COVID = [{"name": "COVID-19", "start": "2020-01"}]


def quick(**settings):
    return Events.of(retrain=False, **settings)


def test_the_next_run_reuses_the_counterfactual_and_its_checks(q_city, monkeypatch):
    settings = Events.of(events=COVID)
    november = assess(cut(q_city, "2020-11"), settings)
    assert "another seed" in set(november.impacts[0].sensitivity.variant)
    monkeypatch.setattr(forecasting, "retraining", None)
    december = assess(q_city, Events.of(events=COVID, horizon=6, spend=3), kept=november.kept)
    assert december.kept == november.kept
    assert_frame_equal(december.impacts[0].cumulative[:11], november.impacts[0].cumulative, check_exact=True)
    assert_frame_equal(december.impacts[0].placebo, november.impacts[0].placebo, check_exact=True)


def test_an_event_that_takes_in_another_series_needs_no_retraining(visits, monkeypatch):
    history = visits(["A", "B", "C"])
    fewer, more = (Events.of(events=[COVID[0] | {"series": names}]) for names in (["B"], ["A", "B"]))
    kept, afresh = assess(history, fewer).kept, assess(history, more)
    monkeypatch.setattr(forecasting, "retraining", None)
    assert_frame_equal(assess(history, more, kept=kept).impacts[0].sensitivity, afresh.impacts[0].sensitivity)


@pytest.mark.parametrize("change", ["revision", "seed", "ignore", "model"])
def test_nothing_is_reused_once_the_earlier_history_the_settings_or_the_model_change(
    q_city, times, change, monkeypatch
):
    kept = assess(q_city, quick(events=COVID)).kept
    history = times(q_city, 1.01, "2019-12", "2019-12") if change == "revision" else q_city
    changed = {"seed": {"seed": 5}, "ignore": {"ignore": [{"start": "2016-05"}]}}.get(change, {})
    if change == "model":
        monkeypatch.setattr("footfall.provenance.fingerprint", lambda: "other weights")
    assert kept
    assert not kept.keys() & assess(history, quick(events=COVID, **changed), kept=kept).kept.keys()


@pytest.mark.parametrize("retrain", [False, True])
def test_a_run_and_a_notebook_give_the_same_figures(q_city, retrain):
    """A run retrains for its checks on other threads, and a notebook when it is asked."""
    (run,) = assess(q_city, Events.of(events=COVID, retrain=retrain), footfall.outlook(q_city, retrain=retrain)).impacts
    notebook = footfall.impact(q_city, "2020-01", retrain=retrain)
    for table in ("summary", "recovery", "sensitivity", "placebo"):
        assert_frame_equal(getattr(run, table), getattr(notebook, table), check_exact=True)


def test_a_run_before_a_declared_event_ignores_it(q_city):
    assessment = assess(cut(q_city, "2019-12"), quick(events=COVID))
    assert (assessment.impacts, assessment.skipped) == ((), ())


def test_an_event_before_the_figures_does_not_stop_a_run(q_city):
    assessment = assess(q_city, quick(events=[{"name": "SARS", "start": "2003-04"}, *COVID]))
    assert [each.event.name for each in assessment.impacts] == ["COVID-19"]
    assert [event.name for event in assessment.skipped] == ["SARS"]


def test_a_disruption_is_detected_once_for_all_series_each_from_its_own_month(visits, times):
    history = times(
        times(visits("ABC", noise=0.01), 0.2, "2019-02", "2019-06", ["A"]), 0.2, "2019-03", "2019-09", ["B"]
    )
    assessment = assess(history, quick())
    (found,) = assessment.impacts
    assert (found.detected, found.event.start, found.event.series) == (True, "2019-02", ("A", "B"))
    assert list(found.summary.start) == [pd.Timestamp("2019-02"), pd.Timestamp("2019-03")]
    assert list(found.summary.months) == [5, 7]
    assert list(found.summary.percent) == pytest.approx([-80, -80], abs=1)
    assert list(assessment.disruptions.event) == [found.event.name] * 2 == ["2019-03"] * 2  # B lost the most


def test_nothing_is_detected_in_a_quiet_history_a_planned_closure_or_with_detection_off(q_city):
    closed = quick(closures=[{"start": "2020-01", "end": "2020-12"}])
    for history, settings in [(cut(q_city, "2019-12"), quick()), (q_city, closed), (q_city, quick(detect=False))]:
        assert assess(history, settings).impacts == ()


@pytest.mark.parametrize("months", [1, 5, 13])
def test_a_very_short_history_has_no_events(q_city, months):
    assert assess(q_city[:months], quick()).impacts == ()


def test_sensitivity_moves_the_start_and_changes_the_method(q_city):
    table = footfall.impact(q_city, "2020-01", retrain=False).sensitivity.set_index("variant")
    windows = {"3 months earlier": 2378 + 1163 + 206 + 75, "1 month earlier": 2378 + 75, "1 month later": 2378 - 32}
    assert table.actual[table.kind == "start"].to_dict() == windows
    assert table.expected["pre-event year"] == 7227
    assert table.expected["pre-event growth"] == pytest.approx(7227**2 / 6224)
    assert table.percent.between(-78, -55).all()


def test_a_placebo_is_the_same_estimate_made_in_an_earlier_year(q_city):
    placebo = footfall.impact(q_city, "2020-01", retrain=False).placebo
    assert (list(placebo.start.dt.year), list(placebo.actual)) == ([2018, 2019], [6224, 7227])
    then = footfall.impact(cut(q_city, "2019-12"), "2019-01", retrain=False).summary
    assert placebo.expected.iloc[1] == pytest.approx(then.expected.item(), rel=1e-4)


def test_a_placebo_can_fail_and_passes_over_disrupted_years(visits, times):
    history = times(times(visits(first="2008-01"), 1.25, "2019-01"), 0.2, "2017-03", "2017-08")
    placebo = footfall.impact(history, "2020-01", retrain=False).placebo
    assert dict(zip(placebo.start.dt.year, placebo.false_alarm, strict=True)) == {2015: False, 2016: False, 2019: True}


def test_too_short_a_history_has_no_placebo(q_city):
    assert footfall.impact(q_city, "2017-06", retrain=False).placebo.empty


def test_the_chance_of_exceeding_capacity_agrees_with_the_forecast(visits):
    history = visits("AB", noise=0.1)
    outlook = footfall.outlook(history, retrain=False)
    june = outlook.table((80,)).iloc[5]
    for level, chance in [(june.lo80, 0.9), (june.forecast, 0.5), (june.hi80, 0.1), (1e6, 0)]:
        table = assess(history, quick(capacity={"A": level}, horizon=6), outlook).capacity
        assert (list(table.series), table.chance.iloc[-1]) == (["A"] * 6, pytest.approx(chance, abs=0.04))


def test_importing_events_does_not_load_torch():
    subprocess.run([sys.executable, "-c", "import sys, footfall.events; assert 'torch' not in sys.modules"], check=True)


def test_a_gap_just_before_the_event_does_not_mix_up_the_kept_variants(q_city, times):
    table = footfall.impact(times(q_city, np.nan, "2019-09", "2019-12"), "2020-01", retrain=False).sensitivity
    three, one, later = table.actual[table.kind == "start"]
    assert three > one > 2378
    assert later == 2378 - 32


@given(st.integers(0, 999))
@hypothesis.settings(max_examples=6)
def test_any_ragged_history_gives_finite_figures_that_add_up(visits, times, seed):
    rng, history = np.random.default_rng(seed), visits("ABC", first="2015-01")
    months = [f"{month:%Y-%m}" for month in history.month.unique()]
    for factor in (0, np.nan, 0.3, 3):
        history = times(history, factor, *sorted(rng.choice(months, 2)), [rng.choice(["A", "B"])])
    events = [{"name": start, "start": start} for start in rng.choice(months[12:], 2, replace=False).tolist()]
    impacts = assess(history, quick(events=events, groups={"all": ["*"]})).impacts
    assert len(impacts) == 2
    for result in impacts:
        summary = result.summary.set_index("series")
        assert np.isfinite(summary[["actual", "expected", "lo95", "hi95", "chance_of_loss"]]).all(axis=None)
        assert summary.eval("0 <= lo95 <= expected <= hi95").all()
        assert summary.effect["all"] == pytest.approx(summary.effect.drop("all").sum())
        assert list(result.recovery.series) == list(summary.index)


def test_of_very_many_series_the_largest_are_tried_in_other_ways_with_their_whole_groups(visits, times, monkeypatch):
    history = times(visits(list("ABCD")), 0.5, "2020-01")
    chosen = {"retrain": False, "groups": {"All": ["*"], "Large": ["C", "D"]}}
    full = footfall.impact(history, "2020-01", **chosen)
    monkeypatch.setattr("footfall.events.study.MAX_CHECKED", 2)
    few = footfall.impact(history, "2020-01", **chosen)
    assert_frame_equal(few.summary, full.summary)
    for table in ("sensitivity", "placebo"):
        tried, whole = getattr(few, table), getattr(full, table)
        assert set(tried.series) == {"C", "D", "Large"}
        assert tried.expected.tolist() == pytest.approx(whole.expected[whole.series.isin(tried.series)].tolist(), 0.02)


@pytest.mark.parametrize("names", [["B"], ["All", "A"], []])
def test_the_periods_of_a_few_series_are_their_rows_among_all(visits, times, names):
    history = times(visits(list("ABC")), 0.5, "2019-06")
    result = footfall.impact(history, "2019-06", retrain=False, groups={"All": ["*"]})
    for table, rows in result.tables.periods(names)._asdict().items():
        whole = getattr(result, table)
        assert_frame_equal(rows, whole[whole.series.isin(names)].reset_index(drop=True), atol=0.01)


def test_a_fall_that_no_declared_event_counts_is_listed_and_not_costed(visits, times):
    history = times(visits(["A", "B", "C"]), 0.3, "2016-03", "2016-08")
    history = times(times(history, 0.4, "2020-08", series=["B"]), 0.4, "2020-06", series=["A"])
    events = [{"name": "Flood", "start": "2016-03"}, {"name": "Works", "start": "2020-06", "series": ["A"]}]
    made = assess(history, quick(events=events))
    assert [impact.event.name for impact in made.impacts] == ["Flood", "Works"]
    assert list(made.undeclared.series) == ["B"] and made.undeclared.start[0] == pd.Timestamp("2020-08")
    assert assess(history, quick(events=events, detect=False)).undeclared.empty


def test_a_totals_level_against_expected_is_that_of_its_monthly_table(visits, times):
    history = times(times(visits(["A", "B"]), 0.5, "2019-01", series=["A"]), 0.5, "2019-01", "2019-04", ["B"])
    history = times(history, 1.3, "2020-06", series=["B"])
    result = footfall.impact(history, "2019-01", groups={"Both": ["A", "B"]}, retrain=False)
    latest = result.monthly.query("series == 'Both'").tail(3)
    level = result.recovery.set_index("series").of_expected["Both"]
    assert level == pytest.approx(100 * latest.actual.sum() / latest.expected.sum()) and level < 90
