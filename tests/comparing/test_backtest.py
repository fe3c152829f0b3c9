import numpy as np
import pandas as pd
import pytest

from footfall import DataError, FootfallError, SettingsError, compare
from footfall.methods import Method, make


class Drawn(Method):
    random = True

    def learn(self, past, horizon):
        return {"level": np.array(past.values.mean() + 1000 * self.seed), "losses": np.array([3, 2, 1.0])}

    def predict(self, state, past, horizon):
        return np.full(horizon, state["level"])


def test_seasonal_naive_forecasts_q_citys_2019_with_its_2018(q_city):
    result = compare(q_city, "seasonal-naive", until=2019, origins=1)
    by_year = q_city.groupby(q_city.month.dt.year).value.agg(list)
    assert (result.backtest.forecast.tolist(), result.backtest.actual.tolist()) == (by_year[2018], by_year[2019])
    assert result.forecast.forecast.tolist() == by_year[2019]
    assert result.forecast.time.tolist() == list(pd.date_range("2020-01", periods=12, freq="MS"))


def test_with_no_options_months_get_the_default_model_and_a_disruption_is_pointed_out(q_city):
    result = compare(q_city)
    assert set(result.ranked) == {"naive", "seasonal-naive", "ridge", "default"}
    assert "test before it with --until" in repr(result)
    assert "--until" not in repr(compare(q_city, "naive", until=2019))  # a poor method is no disruption


def test_names_may_have_commas_between_and_each_counts_once(daily):
    result = compare(daily, ["naive, ridge,naive", "ridge"])
    assert [one.method for one in result.trials] == ["naive", "ridge"]
    assert repr(result).startswith("Castle and Mill · ")


def test_new_sites_do_not_shorten_the_test_and_are_named_in_a_warning(q_city, caplog):
    history = pd.concat([q_city, *(q_city[58:].assign(series=name) for name in "abc")])
    assert compare(history, "naive").plan.origins.equals(compare(q_city, "naive").plan.origins)
    assert "Left out 'a', 'b', 'c'" in caplog.text


@pytest.mark.parametrize("value", [2, 5, 0.3])
def test_a_forecast_that_is_exactly_right_lies_inside_its_interval(daily, value):
    assert compare(daily.Mill * 0 + value, "naive").table.coverage.tolist() == [100]


def test_times_may_be_in_any_index_and_count_to_the_second(daily, q_city, tmp_path):
    plain = compare(daily, "naive").backtest
    for times in (daily.index.strftime("%Y-%m-%d"), daily.index.date, daily.index + pd.Timedelta(123, "us")):
        result = compare(daily.set_axis(times), "naive")
        assert result.save(tmp_path).exists() and result.backtest.equals(plain)
    assert compare(q_city.set_index(["series", "month"]), "naive").backtest.equals(compare(q_city, "naive").backtest)


def test_a_wild_figure_is_refused_and_a_wild_forecast_is_a_failure(daily, told):
    with pytest.raises(DataError, match=r"holds '9.97e\+36' at 2023-01-01"):
        compare(daily.Mill.mask(daily.index == "2023-01-01", 9.97e36), "naive")
    result = compare(daily, ["naive", told(daily * 1e40)], future=False)
    assert result.ranked == ["naive"] and "beyond all reason" in result.page()


def test_origins_are_evenly_spaced_end_with_the_data_and_visit_every_hour(hourly):
    asked = compare(hourly, "naive", horizon=4, origins=3, step=10).backtest
    assert list(asked.origin.unique()) == list(hourly.index[[-25, -15, -5]])
    assert asked.forecast.tolist() == hourly[asked.origin].tolist()
    year = pd.Series(1.0, pd.date_range("2023", periods=48_000, freq="h"))
    assert compare(year, "naive").plan.origins.hour.nunique() == 24


def test_later_figures_and_observed_drivers_change_no_forecast_and_no_interval(hourly):
    table, methods = hourly.to_frame().assign(Queue=hourly**0.5), ["seasonal-naive", "ridge", Drawn()]
    before = compare(table, methods, observed="Queue", step=5).backtest
    cut = before.origin.unique()[8]
    after = compare(table.mask(table.index.to_series() > cut, table * 7, axis=0), methods, observed="Queue", step=5)
    seen = [one[one.origin <= cut][["forecast", "lo", "hi"]] for one in (before, after.backtest)]
    assert seen[0].lo.count() and not before.forecast.equals(after.backtest.forecast)
    pd.testing.assert_frame_equal(*seen)


def test_only_methods_that_draw_numbers_are_repeated_and_their_median_is_ranked(daily):
    result = compare(daily.Mill, ["naive", Drawn()], seeds=3, seed=1)
    assert result.seeds[["method", "seed"]].to_numpy().tolist() == [["naive", 1], *(["Drawn", n] for n in (1, 2, 3))]
    assert result.table.mean_error[1] == pytest.approx(2000, abs=2)
    assert result.losses.query("seed == 2").loss.tolist() == [3, 2, 1]
    assert result.forecast.query("method == 'Drawn'").forecast.tolist() == [daily.Mill.mean() + 1000] * 7


def test_a_method_does_not_win_by_skipping_a_hard_series(daily, told):
    hard = daily.assign(Castle=daily.Castle + 30, Mill=daily.Mill + 10)
    methods = {"picky": told(hard[["Castle"]]), "steady": told(hard), "poor": told(hard + 5), "broken": told(None)}
    result = compare(daily, methods, future=False)
    assert result.ranked == ["steady", "picky", "poor"]
    assert result.table.mae[:3].tolist() == [20, 22.5, 25] and result.table.failed.tolist() == [0, 1, 0, 2]
    assert result.failures.iloc[0].tolist() == ["picky", "Mill", 0, "KeyError: 'Mill'"]
    assert result.scores.query("method == 'picky'").series.tolist() == ["Castle"]
    assert "picky failed on 1 series" in repr(result) and "broken gave no forecast" in result.page()


def test_when_every_method_fails_the_reason_is_given(hourly):
    with pytest.raises(FootfallError, match="default: The default model takes monthly figures only"):
        compare(hourly, "default")


@pytest.mark.parametrize(
    ("worse", "options", "verdict"),
    [
        (20, {}, "50% smaller than those of b, and it was ahead in 10 of 10 stretches of the test. That is unlikely"),
        (10.1, {}, "A lead so small means nothing"),
        (20, {"origins": 1}, "too short to tell"),
        (np.where(np.arange(300) > 293, 900, 9), {}, "ahead in 1 of 10 stretches of the test. That is not enough"),
    ],
)
def test_a_lead_counts_only_if_it_is_large_and_steady(daily, told, worse, options, verdict):
    table = daily[["Castle"]]
    result = compare(table, {"a": told(table + 10), "b": told(table.add(worse, axis=0))}, future=False, **options)
    assert verdict in repr(result) and result.leads["b"].clear == ("unlikely" in verdict)
    assert "No simple baseline was scored" in repr(result)


def test_the_advice_names_a_clear_winner_or_else_the_baseline(daily, told):
    assert "choose ridge: it clearly beat" in repr(compare(daily.Castle, ["naive", "ridge"]))
    assert "No method clearly beat seasonal-naive" in repr(compare(daily.Castle, ["seasonal-naive", Drawn()]))


def test_known_drivers_reach_past_the_end_only_if_they_are_given_there(daily):
    table = daily[["Castle"]].assign(Sky=np.random.default_rng(2).choice(["sun", "rain"], 300))
    table["Castle"] = np.where(table.Sky == "sun", 1000.0, 200.0)
    short = compare(table, "linear", known="Sky")
    assert short.forecast.empty and "Add rows up to 2023-11-03" in repr(short.notes) and short.page()
    unsaid = table.assign(Castle=table.Castle[:-7], Sky=table.Sky[:-7])
    assert compare(unsaid, "linear", known="Sky").forecast.empty
    ahead = compare(table.assign(Castle=table.Castle[:-7]), "linear", known="Sky").forecast
    assert ahead.forecast.tolist() == pytest.approx(table.Castle[-7:].tolist(), rel=0.02)


def test_series_that_cannot_be_scored_are_named_and_stop_nothing(daily):
    table = daily.assign(New=daily.Mill[-9:], Old=daily.Mill[:100], Shut=daily.Mill[:270], Flat=5.0)
    result = compare(table, "naive")
    assert list(result.pasts) == ["Castle", "Mill", "Shut", "Flat"]
    assert set(result.forecast.series) == {"Castle", "Mill", "Flat"}
    assert "'New': no figures up to" in result.page().replace("&#39;", "'") and "'Old'" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"methods": "lstm"}, SettingsError, "no method called 'lstm'"),
        ({"methods": []}, SettingsError, "No method is named"),
        ({"methods": [Drawn(), Drawn()]}, SettingsError, "Give them as a dict"),
        ({"methods": ["naive", make("naive")]}, SettingsError, "Give them as a dict"),
        ({"methods": {"ridge": Drawn()}}, SettingsError, "Two methods are called 'ridge'"),
        ({"methods": [Drawn]}, SettingsError, "an instance of your own subclass"),
        ({"horizon": 0}, SettingsError, "horizon"),
        ({"horzion": 3}, SettingsError, "did you mean 'horizon'"),
        ({"until": "2023-13"}, SettingsError, "until"),
        ({"until": "1999"}, DataError, "check any --until"),
        ({"series": "Tower"}, SettingsError, "Choose from 'Castle', 'Mill'"),
        ({"horizon": 400}, DataError, "needs 402"),
    ],
)
def test_a_wrong_request_names_its_remedy(daily, options, error, message):
    with pytest.raises(error, match=message):
        compare(daily, **options)


def test_too_much_is_refused_before_any_method_runs(daily):
    wide = pd.DataFrame(np.ones((300, 1001)), daily.index)
    with pytest.raises(DataError, match="limit is 1,000"):
        compare(wide)
    with pytest.raises(SettingsError, match="20,000,000 forecasts"):
        compare(wide.iloc[:, :20], Drawn(), seeds=100, horizon=100, origins=101)


def test_where_most_figures_are_zero_never_expecting_anyone_does_not_win(daily, told):
    rare = pd.DataFrame({"y": np.random.default_rng(4).poisson(0.4, 300)}, daily.index)
    methods = {"nobody": told(rare * 0), "rate": told(rare * 0 + 0.4)}
    assert compare(rare, methods, future=False).best == "rate"
    asked = compare(rare, methods, future=False, rank_by="mae")
    assert asked.best == "nobody" and "rate would be first" in repr(asked)


def test_a_total_is_left_out_and_named_unless_it_is_asked_for(q_city):
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.poisson([300, 500, 900], (len(q_city), 3)), q_city.month, ["Castle", "Mill", "Zoo"])
    long = wide.assign(Total=wide.sum(axis=1)).rename_axis(columns="series").stack().rename("value").reset_index()
    result = compare(long, "naive")
    assert list(result.pasts) == ["Castle", "Mill", "Zoo"] and "Total" in result.notes[-1]
    assert "Total" in compare(long, "naive", series=["*"]).pasts
