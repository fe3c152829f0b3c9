import math

import pytest


def column(values, delimiter=";"):
    return f"Month{delimiter}Visitors\n" + "".join(f'2020-{m:02}{delimiter}"{v}"\n' for m, v in enumerate(values, 1))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1,234", "1,050,420"], [1234, 1050420]),
        (["1.234", "1.050.420"], [1234, 1050420]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["20,170", "372", "1,234"], [20170, 372, 1234]),
        (["1 234", "12\u00a0345", "1\u202f234,5"], [1234, 12345, 1234.5]),
        (["1'234", "1’234.5"], [1234, 1234.5]),
        (["1,23,456", "1,234"], [123456, 1234]),
        (["1.2E+3", "１２３"], [1200, 123]),
        (["1234 p", "1234*", "1234 (e)", "1234 [r]", "1234 bep", "1234¹", "p 1234", "1234人"], [1234] * 8),
        (["-5", "−5", "0", "inf"], [-5, -5, 0, math.inf]),
    ],
)
def test_the_whole_table_decides_how_its_numbers_are_written(figures, written, meant):
    assert list(figures(column(written))["Visitors"].values()) == meant


@pytest.mark.parametrize("written", [["1,234", "2,345"], ["1.234", "567"]])
def test_a_mark_that_could_be_either_asks_for_the_setting(figures, refusal, written):
    assert f"{written[0]!r} (cell B2)" in refusal(column(written))
    assert "--decimal" in refusal(column(written))
    assert {figures(column(written), decimal=mark)["Visitors"]["2020-01"] for mark in ".,"} == {1234, 1.234}


def test_commas_between_fields_imply_a_decimal_point_unless_it_may_group_thousands(figures, refusal):
    assert figures(column(["1,234"], ","))["Visitors"] == {"2020-01": 1234}
    assert "--decimal" in refusal(column(["1.234"], ","))
    assert "--decimal" in refusal(column(["987", "1.234"], ","))
    assert "--decimal" in refusal(column(["46.272", "12.040"], ","))
    assert figures(column(["46.272", "12.04"], ","))["Visitors"] == {"2020-01": 46.272, "2020-02": 12.04}


def test_one_slip_does_not_turn_every_thousand_into_a_decimal(refusal):
    rows = "".join(f'Site {n},2020-01,"{n},{100 + n}"\n' for n in range(1, 40))
    assert "--decimal" in refusal(f'series,month,value\n{rows}Last,2020-01,"12,34"')


def test_a_stored_number_has_no_decimal_mark(figures):
    rows = [["Month", "Visitors"], ["2020-01", 1.234], ["2020-02", "1.234,5"]]
    assert figures({"Data": rows})["Visitors"] == {"2020-01": 1.234, "2020-02": 1234.5}


def test_marks_for_no_figure_are_missing_and_never_zero(delivery):
    read = delivery(column([":", "..", "n/a", "", "-", "x", ": c", "#DIV/0!", "closed 3-9", "<5", 0, 7]))
    assert read.table.value.tolist() == [0, 7]
    assert read.left_out[0].what.startswith("9 cells with ':', '..', 'n/a'")


def test_a_site_that_is_shut_in_most_months_keeps_its_figures(figures):
    read = figures(column(["fermé"] * 5 + [10, 20, 30] + ["fermé"] * 4))
    assert list(read["Visitors"].values()) == [0] * 5 + [10, 20, 30] + [0] * 4


@pytest.mark.parametrize("word", ["closed", "(Shut)", "闭馆"])
def test_a_month_marked_closed_had_no_visitors(delivery, word):
    read = delivery(column([5, word, "n/a", 7]))
    assert read.table.value.tolist() == [5, 0, 7]
    assert f"Zero visitors are counted for 1 cell with {word!r}." in read.notes


@pytest.mark.parametrize("slip", ["about 1200", "12O4", "1.2k", "3 m", "3万", "12,34,5", "(1200)"])
def test_a_garbled_or_scaled_number_is_refused_by_its_cell(refusal, slip):
    assert f"{slip!r} (cell B3) is not a number" in refusal(column([5, slip, 6]))


def test_two_decimal_marks_in_one_table_are_refused(refusal):
    assert "'1.5' (cell B2) and '2,5' (cell B3)" in refusal(column(["1.5", "2,5"]))
    assert "'1.5' (cell B2) does not have" in refusal(column(["1.5"]), decimal=",")


@pytest.mark.parametrize(
    "content",
    [
        "Month,Visitors ¶ 2020-01,345 ¶ 2020-02,1,234",
        "Month,Visitors,Notes ¶ 2020-01,345, ¶ 2020-02,1,234,",
        "Site,2020-01,2020-02 ¶ A,1,2 ¶ B,1,234,567",
    ],
)
def test_an_unquoted_thousands_comma_is_not_read_as_two_numbers(refusal, content):
    assert "Row 3 has more fields" in refusal(content)
