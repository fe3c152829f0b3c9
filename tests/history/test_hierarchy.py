import numpy as np
import pandas as pd

from footfall.reading import stated_totals

A, B, C, D = np.random.default_rng(0).integers(100, 1000, (4, 12))


def history(series):
    wide = pd.DataFrame(series, pd.date_range("2020-01", periods=12, freq="MS", name="month"))
    return wide.melt(var_name="series", ignore_index=False).reset_index()


def test_totals_are_found_by_name_with_the_grandest_first():
    found = stated_totals(history({"Tate Total": 2 * A, "Totnes": A, "総数": 9 * B, "Hall": B}))
    assert found == ["総数", "Tate Total"]


def test_totals_are_found_by_arithmetic_before_or_after_their_parts():
    series = {"North": A + B, "a": A, "b": B, "c": C, "d": D, "South": C + D, "Abroad": 20 * A}
    assert set(stated_totals(history(series))) == {"North", "South"}
    assert stated_totals(history({"a": A, "Land": A + B + C, "b": B, "c": C})) == ["Land"]


def test_a_merely_large_series_is_no_total():
    assert stated_totals(history({"a": A, "b": B, "Large": 2 * (A + B)})) == []
    assert stated_totals(history({"Total": A})) == []


def test_a_word_in_every_name_marks_none():
    assert stated_totals(history({"a / Total visits": A, "b / Total visits": B})) == []
    assert stated_totals(history({"a / Total visits": A, "All / Total visits": 9 * B})) == ["All / Total visits"]
