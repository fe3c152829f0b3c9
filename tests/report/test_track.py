import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.history.panel import Panel
from footfall.settings.forecasting import Declared
from footfall.track import track_record

MONTHS = pd.date_range("2020-01", "2022-12", freq="MS")


def history(*yearly, name="a"):
    return pd.DataFrame({"series": name, "month": MONTHS, "value": np.repeat(np.array(yearly, float), 12)})


def published(forecast, first="2021-12", last="2022-11", kind="live", horizon=1, name="a"):
    rows = [
        (made, kind, name, made + pd.DateOffset(months=ahead), forecast, forecast - 10, forecast + 10)
        for made in pd.date_range(first, last, freq="MS")
        for ahead in range(1, horizon + 1)
    ]
    return pd.DataFrame(rows, columns=["as_of", "kind", "series", "month", "forecast", "lo80", "hi80"])


def test_errors_are_misses_as_a_share_of_what_happened():
    (score,) = track_record(published(190), history(100, 150, 200)).scores.itertuples()
    assert (score.error, score.naive_error, score.inside80, score.forecasts) == (5, 25, 100, 12)


def test_the_naive_knows_no_more_than_the_forecast_did():
    checked = track_record(published(1, "2020-12", "2020-12", horizon=24), history(100, 150, 200)).checked
    assert list(checked.ahead) == list(range(1, 25))
    assert set(checked.naive) == {100}


def test_months_still_to_come_are_not_scored():
    record = track_record(published(190, "2022-12", "2022-12", horizon=12), history(100, 150, 200))
    assert record.checked.empty and record.scores.empty and not record.worse


def test_a_first_run_has_no_record():
    assert not track_record(pd.DataFrame(), history(1, 2, 3)).worse


@pytest.mark.parametrize(("forecast", "worse"), [(100, True), (140, False), (190, False), (300, True)])
def test_clearly_worse_needs_a_margin_over_the_naive(forecast, worse):
    assert track_record(published(forecast), history(100, 150, 200)).worse == worse


def test_one_bad_month_is_not_clearly_worse():
    rows = published(200)
    rows.loc[11, "forecast"] = 5000
    record = track_record(rows, history(100, 150, 200))
    assert record.recent.error > 10 * record.recent.naive_error and not record.worse


def test_two_months_are_too_few_to_judge():
    assert track_record(published(900, "2022-10"), history(100, 150, 200)).recent is None


def test_a_bad_stretch_long_ago_is_scored_but_is_not_recent():
    record = track_record(published(900, "2021-01", "2021-11"), history(100, 150, 200))
    assert list(record.scores.error) == [500] and record.recent is None


def test_a_rounding_error_on_a_constant_series_is_not_clearly_worse():
    assert not track_record(published(100.0001), history(100, 100, 100)).worse


def test_a_good_backfill_does_not_hide_bad_published_forecasts():
    rows = pd.concat([published(200, kind="reconstructed"), published(400, "2022-09")], ignore_index=True)
    record = track_record(rows, history(100, 150, 200))
    assert record.worse and record.recent.kind == "live"
    assert dict(zip(record.scores.kind, record.scores.error, strict=True)) == {"live": 100, "reconstructed": 0}


def test_a_large_series_does_not_speak_for_the_rest():
    sizes = {"a": 1, "b": 1, "huge": 1e6}
    figures = pd.concat([history(100 * size, 150 * size, 200 * size, name=name) for name, size in sizes.items()])
    rows = pd.concat([published(190, name="a"), published(190, name="b"), published(0, name="huge")])
    assert list(track_record(rows, figures).scores.error) == [5]


@given(st.floats(0, 500), st.sampled_from([1e-6, 1e9]))
def test_the_unit_changes_no_score(forecast, factor):
    figures, rows = history(100, 150, 200), published(forecast)
    scaled = track_record(rows.assign(forecast=rows.forecast * factor), figures.assign(value=figures.value * factor))
    assert scaled.recent.error == pytest.approx(abs(forecast - 200) / 2, abs=1e-9)


def test_the_latest_months_are_six_although_most_sites_are_closed():
    closed = [history(100, 150, 200, name=name)[:27] for name in "bc"]
    recent = track_record(published(190), pd.concat([history(100, 150, 200), *closed])).recent
    assert (recent.first, recent.last) == (pd.Timestamp("2022-07"), pd.Timestamp("2022-12"))


def test_an_override_of_a_total_is_scored_on_the_total_with_its_remainder(panel):
    parts = panel(["a", "b"])
    total = (
        parts.groupby("month", as_index=False).value.sum().assign(series="Total", value=lambda rows: 1.1 * rows.value)
    )
    history = pd.concat([parts, total], ignore_index=True)
    last = history[history.month == "2020-12"]
    published = last.assign(as_of="2020-11", kind="live", forecast=last.value, untouched=0.0, override="A fair")
    (row,) = track_record(published, Panel.of(history, Declared(totals={"Total": ["a", "b"]}))).overrides.itertuples()
    assert (row.actual, row.forecast) == pytest.approx([total.value.iloc[-1]] * 2)


@pytest.mark.parametrize(("model", "manager", "error"), [(190, 900, 5), (900, 190, 350)])
def test_the_errors_and_the_alarm_are_the_models_whatever_an_override_made_of_it(model, manager, error):
    rows = published(manager).assign(untouched=model, override="A fair", lo95=manager - 20, hi95=manager + 20)
    record = track_record(rows, history(100, 150, 200))
    assert (record.scores.error.item(), record.recent.error, record.worse) == (error, error, model == 900)
    assert np.isnan([record.scores.inside80.item(), record.recent.held]).all()
    assert record.overrides.helped.item() == (manager == 190)
