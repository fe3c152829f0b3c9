import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall import DataError, compare
from footfall.comparing.dispatching import dispatch


def test_a_site_gets_its_demand_less_its_stock_as_far_as_there_is_room():
    table = dispatch({"2": 9.2, "3": 1, "4": 40}, {2: 5, 3: 7, 4: 10, 5: 6}, 15).set_index("series")
    assert table.move.to_dict() == {"2": 5, "3": -6, "4": 5, "5": 0}
    assert table.unmet.tolist() == pytest.approx([0, 0, 25, np.nan], nan_ok=True)


@given(st.floats(-5, 100), st.integers(0, 120).map(lambda halves: halves / 2), st.integers(1, 50))
def test_no_site_ends_below_empty_or_above_full_or_short_without_cause(demand, stock, capacity):
    (row,) = dispatch({"a": demand}, stock, capacity).itertuples()
    assert 0 <= stock + row.move <= capacity and stock + row.move < max(demand, 0) + 1
    assert not row.unmet or stock + row.move + 1 > capacity


def test_a_comparison_gives_the_demand_of_its_best_method_over_its_horizon(daily):
    result = compare(daily.Castle, ["naive", "seasonal-naive"], horizon=2)
    assert dispatch(result, {"Castle": 100}).move.tolist() == [daily.Castle.iloc[-7:-5].sum() - 100]
    with pytest.raises(DataError, match="more than one method"):
        dispatch(result.forecast, 0)


def test_the_hours_and_weekdays_when_a_site_is_shut_add_no_demand():
    times = pd.date_range("2024-01-01", "2024-02-25 23:00", freq="h")  # to a Sunday
    visits = pd.Series(10.0, times[(times.hour >= 9) & (times.hour < 17) & (times.day_of_week > 0)])
    result = compare(visits, ["naive", "ridge"], horizon=48)
    assert list(result.forecast.time.unique()) == list(pd.date_range("2024-02-27 09:00", periods=8, freq="h"))
    assert dispatch(result, 0).move.tolist() == [80] and result.backtest.actual.notna().all()


@pytest.mark.parametrize(
    ("demand", "stock", "capacity", "message"),
    [
        ({"a": 1, "b": 2}, {"a": 1}, None, "Give the stock of 'b'"),
        ({"a": 1}, -1, None, "Give the stock of 'a'"),
        ({"a": 1}, 1, {"b": 3}, "Give the capacity of 'a'"),
        ({"a": 1}, {"a": "few"}, None, "numbers by site"),
        ({"a": 1}, pd.Series([1, 2], ["a", "a"]), None, "given twice"),
        ({"a": np.inf}, 1, None, "too large"),
        ({"a": 1e30}, 1, None, "too large"),
        (pd.DataFrame({"series": "a", "forecast": ["1", "2"]}), 1, None, "holds text"),
        ({}, 1, None, "no demand"),
    ],
)
def test_what_is_missing_is_named(demand, stock, capacity, message):
    with pytest.raises(DataError, match=message):
        dispatch(demand, stock, capacity)
