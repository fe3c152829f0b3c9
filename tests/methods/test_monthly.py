"""A named method as the monthly run's model."""

import numpy as np
import pandas as pd
import pytest

import footfall
from footfall.events import assess
from footfall.methods import make
from footfall.methods.batch import SHARED, SeriesBatch
from footfall.report import Contents
from footfall.report.page import report
from footfall.settings import Settings


def test_the_forecast_is_the_methods_own_with_intervals_around_it(q_city):
    table, visitors = footfall.forecast(q_city[:48], 30, model="ridge"), q_city.set_index("month").value[:48]
    np.testing.assert_allclose(table.forecast, make("ridge").fit(visitors).forecast(visitors, 30))
    assert (np.diff(table[["lo95", "lo80", "forecast", "hi80", "hi95"]]) >= 0).all()
    assert (table.hi80 > table.forecast).all()


def test_intervals_are_as_wide_as_the_backtest_was_wrong(q_city):
    exact = q_city.assign(value=np.resize(q_city.value[:12], 60))
    table = footfall.forecast(exact, model="seasonal-naive")
    np.testing.assert_allclose(table[["lo95", "hi95"]], np.c_[exact.value[:12], exact.value[:12]])
    # Every error is 1 between square roots, and there are 20: Student's t at 90 % is 1.325.
    rising = q_city.assign(value=np.arange(1.0, 61) ** 2)
    assert footfall.forecast(rising, model="naive").hi80[0] == pytest.approx((60 + 1.325) ** 2, rel=1e-4)


def test_late_series_groups_and_parts_work_as_with_the_default_model(q_city):
    history = pd.concat([q_city[:48], q_city[:46].assign(series="Late")])
    outlook = footfall.outlook(history, model="seasonal-naive", groups={"Both": ["*"]})
    late, whole = q_city.value[[*range(36, 46), 34, 35]].to_numpy(), q_city.value[36:48].to_numpy()
    np.testing.assert_allclose(outlook.expected, [late, whole, late + whole])
    year = outlook.total("2019-01", "2019-12").set_index("series").forecast
    assert year["Late"] == pytest.approx(late.sum())
    np.testing.assert_allclose(outlook.parts().iloc[:, 2:].sum(axis=1), outlook.table().forecast)


def test_a_series_that_the_method_fails_on_is_reported_and_stops_nothing(q_city, caplog):
    history = pd.concat([q_city[:48], q_city[43:48].assign(series="New")])
    outlook = footfall.outlook(history, model="arima")
    assert outlook.expected.loc["New"].tolist()[7:] == q_city.value[43:48].tolist()
    assert outlook.expected.loc["Visitors"].tolist() == footfall.forecast(q_city[:48], model="arima").forecast.tolist()
    assert outlook.replaced == ["New"]
    assert "needs 14 figures" in caplog.text


@pytest.mark.parametrize("name", ["default", "relu-network"])
def test_a_restored_model_predicts_each_series_with_its_own_drivers_as_the_whole_did(q_city, name):
    values, flights = np.array([q_city.value[:48], q_city.value[2:50]]), np.random.default_rng(0).uniform(1, 2, (3, 54))
    batch = SeriesBatch(values * flights[1:, :48], 552, flights, np.array([SHARED, 0, 1]))
    model = make(name).fit_batch(batch._replace(drivers=flights[:, :48]))
    again, rows = make(name).restored(model.weights()), np.array([1, 0])
    swapped = batch._replace(values=batch.values[rows], owners=np.array([SHARED, 1, 0]))
    whole, turned = model.predict_batch(batch, 6), again.predict_batch(swapped, 6)
    assert all(np.array_equal(one[rows], other) for one, other in zip(whole, turned, strict=True))
    assert (whole.driven[:, -6:] != 1).all() and model.losses


@pytest.mark.parametrize("name", ["default", "ridge", "arima", "seasonal-naive"])
def test_the_method_that_a_comparison_ranks_with_drivers_is_the_one_that_a_run_deploys(q_city, name):
    flights = pd.DataFrame({"month": q_city.month, "flights": np.random.default_rng(0).uniform(50, 150, 60)})
    history = q_city[:48].assign(value=q_city.value[:48] + 4 * flights.flights[:48])
    table = history[["month", "value"]].merge(flights, "right")
    ranked = footfall.compare(table, name, known="flights", horizon=12, origins=1).forecast.forecast
    outlook = footfall.outlook(history, flights, model=name)
    np.testing.assert_allclose(outlook.table().forecast, ranked)
    assert outlook.parts().drivers.any() == (name != "seasonal-naive")


def test_the_counterfactual_is_the_methods_and_sees_nothing_of_the_event(q_city):
    other = q_city.assign(value=q_city.value.mask(q_city.month >= "2020", 5))
    real, changed = (footfall.impact(rows, "2020-01", "2020-12", model="seasonal-naive") for rows in (q_city, other))
    assert real.summary.expected.item() == changed.summary.expected.item() == pytest.approx(7227, rel=0.02)


@pytest.mark.slow
def test_another_seed_is_tried_only_where_it_could_change_something(q_city):
    for model, tried in (("ridge", False), ("relu-network", True)):
        variants = footfall.impact(q_city[24:], "2020-01", "2020-12", model=model).sensitivity.variant
        assert ("another seed" in set(variants)) == tried


def test_an_unknown_name_is_refused(q_city):
    with pytest.raises(footfall.SettingsError, match="no method called 'prophet'"):
        footfall.forecast(q_city, model="prophet")


@pytest.mark.parametrize(("model", "most"), [("arima", 200), ("ridge", 10_000)])
def test_too_many_series_are_refused_before_any_is_fitted(q_city, model, most):
    history = pd.DataFrame({"series": np.arange(most + 1).astype(str)}).merge(q_city[["month", "value"]][:3], "cross")
    with pytest.raises(footfall.SettingsError, match=f"at most {most:,}, and there are {most + 1:,}"):
        footfall.forecast(history, model=model)


def test_a_long_fit_says_how_far_it_has_come(q_city, caplog, monkeypatch):
    monkeypatch.setattr("footfall.parallel.LOG_SECONDS", 0)
    caplog.set_level("INFO", "footfall")
    make("naive").fit_batch(SeriesBatch(np.array([q_city.value + more for more in range(3)]), 552))
    assert caplog.messages == ["naive: 33% done.", "naive: 66% done."]


def test_the_report_names_the_method_and_the_series_that_it_failed_on(q_city):
    history = pd.concat([q_city, q_city[55:].assign(series="New")])
    settings = Settings.of(model="arima", detect=False)
    outlook = footfall.outlook(history, model=settings.model)
    page = report(Contents(settings, history, outlook, assess(history, settings, outlook)))
    assert "The method “arima” was chosen" in page and "LSTM" not in page
    assert "for their forecast: New." in page
