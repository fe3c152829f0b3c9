"""Totals and their parts, as they are found with no settings."""

import numpy as np
import pandas as pd
import pytest

from footfall.history.hierarchy import Hierarchy
from footfall.history.panel import Panel
from footfall.history.totals import totals_in
from footfall.settings.forecasting import Declared

A, B, C, D, E = np.random.default_rng(0).integers(500, 1000, (5, 36)).astype(float)


def history(series):
    wide = pd.DataFrame(series, pd.date_range("2020-01", periods=36, freq="MS", name="month"))
    return wide.melt(var_name="series", ignore_index=False).reset_index()


def hierarchy(series, **settings):
    return Panel.of(history(series), Declared.of(**settings)).hierarchy


def stated(series, **settings):
    found = hierarchy(series, **settings)
    return {total: set(found.members[total]) for total in found.stated}


def test_totals_are_found_by_name_with_the_grandest_first():
    assert totals_in(history({"Tate Total": A + C, "Totnes": A, "総数": 9 * B, "Hall": C})) == ["総数", "Tate Total"]


def test_totals_are_found_by_arithmetic_whatever_their_names_and_order():
    series = {"North": A + B, "c": C, "a": A, "Land": A + B + C + D + E, "b": B, "d": D, "South": C + D, "e": E}
    assert stated(series) == {"North": set("ab"), "South": set("cd"), "Land": set("abcde")}


@pytest.mark.parametrize(
    "series",
    [
        {"a": A, "b": B, "Large": 2 * (A + B)},
        {"Total": A},
        {"a": A, "b": 2 * A, "c": 3 * A},
        {"All Saints": 3 * A, "Hall": B, "Castle": C},
        {"a / Total visits": A, "b / Total visits": B},
    ],
    ids=["merely large", "alone", "in step", "a name", "a word in every name"],
)
def test_what_only_resembles_a_total_is_none(series):
    assert totals_in(history(series)) == []


def test_a_total_beyond_its_parts_has_a_remainder_that_is_not_published():
    panel = Panel.of(history({"a": A, "b": B, "Total": A + B + C}), Declared())
    assert panel.hierarchy.published == ["Total", "a", "b"]
    assert panel.actuals(["Total (other)"]).to_numpy()[0] == pytest.approx(C)


def test_a_named_subtotal_holds_the_series_that_share_its_name():
    found = stated({"Tate North": A, "Tate South": B, "Tate total": A + B + C / 9, "Zoo": D})
    assert found == {"Tate total": {"Tate North", "Tate South", "Tate total (other)"}}


def test_rounding_leaves_no_remainder():
    assert stated({"a": A, "b": B, "Total": A + B + np.resize([1, -1, 0], 36)}) == {"Total": set("ab")}


@pytest.mark.parametrize("mark", [" / ", "|"])
def test_two_key_columns_cross(mark):
    cells = {("N", "x"): A, ("N", "y"): B, ("S", "x"): C, ("S", "y"): D, ("N", "Total"): A + B, ("S", "Total"): C + D}
    cells |= {("All", "x"): A + C, ("All", "y"): B + D, ("All", "Total"): A + B + C + D}
    found = stated({mark.join(keys): values for keys, values in cells.items()})
    assert found[f"All{mark}x"] == {f"N{mark}x", f"S{mark}x"}
    assert sorted(map(len, found.values())) == [2, 2, 2, 2, 4]


def test_key_columns_imply_sums_of_one_measure_only():
    assert hierarchy({"N / x": A, "N / y": B, "S / x": C}).implied == {"All series", "N", "x"}
    measures = {"N / nights": A, "N / arrivals": B, "S / nights": C, "S / arrivals": D}
    assert hierarchy(measures).implied == {"nights", "arrivals"}


def test_series_are_not_summed_when_one_may_be_the_total_of_the_others():
    assert not hierarchy({"a": A, "b": B, "c": C, "d": D, "Land": A + B + C + D + E}).implied


def test_a_group_counts_no_part_twice():
    assert hierarchy({"a": A, "b": B, "Total": A + B}, groups={"Ours": ["*"]}).members["Ours"] == ["a", "b"]


def test_declared_parts_overrule_what_is_found():
    found = stated({"a": A, "b": B, "c": C, "Land": A + B + D}, totals={"Land": ["a", "b"]})
    assert found == {"Land": {"a", "b", "Land (other)"}}


def test_late_parts_share_what_the_total_leaves_for_them():
    late = np.r_[np.ones(35), np.nan]
    panel = Panel.of(history({"a": A * late, "b": B * late, "c": C, "d": D, "Total": A + B + C + D}), Declared())
    assert panel.known[:2, -1].sum() == pytest.approx(A[-1] + B[-1])


@pytest.mark.parametrize("odd", ["Shop_REVENUE", "Übernachtungen", "GESAMTZAHL", "ВСЕГО", "合计", "Gallery"])
def test_words_in_names_mean_the_same_among_thousands_as_among_a_few(odd):
    def found(count):
        names = [f"Site {number}" for number in range(count)]
        figures = np.random.default_rng(0).uniform(1, 2, (count, 36))
        whole = Hierarchy.of(
            [odd, "Castle visits", *names], np.r_[[1.2 * figures.sum(0)], figures[:1], figures], Declared()
        )
        return list(whole.members)

    assert found(1500) == found(250)
