import pandas as pd
import pytest

APRIL_TO_MARCH = ["Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec", "Jan", "Feb", "Mar"]
WINTER = {"2019-11": 1, "2019-12": 2, "2020-01": 3, "2020-02": 4}


def column(labels, heading="Month"):
    return f"{heading};Visitors\n" + "".join(f"{label};{value}\n" for value, label in enumerate(labels, 1))


def months(first, values):
    values = list(values)
    return dict(zip(pd.period_range(first, periods=len(values), freq="M").astype(str), values, strict=True))


@pytest.mark.parametrize(
    "labels",
    [
        "2019-11-01|2019-12-30|2020-01-31|2020-02-29",
        "2019-11-01T00:00:00Z|2019-12-01 00:00|2020-01-01T00:00:00+08:00|2020-02-01",
        "01/11/2019|01/12/2019|01/01/2020|01/02/2020",
        "11/1/2019|12/1/2019|1/1/2020|2/1/2020",
        "30.11.19|31.12.19|31.01.20|29.02.20",
        "19/11/01|19/12/01|20/01/01|20/02/01",
        "2019M11|2019M12|2020M01|2020M02",
        "201911|201912|202001|202002",
        "20191130|20191231|20200131|20200229",
        "11.2019|12.2019|01.2020|02.2020",
        "Nov-19|Dec-19|Jan-20|Feb-20",
        "2019 Nov|2019 Dec|2020 Jan (p)|2020 Feb*",
        "Nov 1, 2019|Dec 1, 2019|Jan 1, 2020|Feb 1, 2020",
        "2019年11月|2019年12月|2020年1月|2020年2月",
        "2019年十一月|2019年十二月|2020年一月|2020年二月",
        "令和元年11月|12月|令和2年1月|2月",
        "2019년 11월|2019년 12월|2020년 1월|2020년 2월",
        "nov. 2019|déc. 2019|janv. 2020|févr. 2020",
        "noviembre de 2019|diciembre de 2019|enero de 2020|febrero de 2020",
        "Ноябрь 2019|Декабрь 2019|Январь 2020|Февраль 2020",
        "พ.ย. 2562|ธ.ค. 2562|ม.ค. 2563|ก.พ. 2563",
        "43770|43800|43831|43862",
        "2019-11-01|43800|2020-01-01|43862",
        "2019_Nov_|Dec_|2020_Jan_|Feb_",
        "Nov|Dec|Jan 2020|Feb",
        "1.11.2019-30.11.2019|1.12.2019-31.12.2019|1.1.2020-31.1.2020|1.2.2020-29.2.2020",
    ],
)
def test_every_spelling_of_a_month_gives_the_same_history(figures, labels):
    assert figures(column(labels.split("|"))) == {"Visitors": WINTER}


def test_a_monthly_column_settles_whether_the_day_comes_first(figures):
    assert figures(column(["01/02/2020", "01/03/2020", "01/04/2020"]))["Visitors"] == months("2020-02", [1, 2, 3])


def test_a_lone_date_in_two_orders_asks_for_the_order(figures, refusal):
    assert "'01/02/2020' (cell A2)" in refusal(column(["01/02/2020"]))
    assert "--date-order" in refusal(column(["01/02/2020"]))
    assert figures(column(["01/02/2020"]), date_order="mdy") == {"Visitors": {"2020-01": 1}}


def test_a_month_name_takes_the_language_of_its_neighbours(figures):
    assert figures(column(["listopad 2020", "prosinac 2020"]))["Visitors"] == {"2020-10": 1, "2020-12": 2}
    assert figures(column(["listopad 2020", "grudzień 2020"]))["Visitors"] == {"2020-11": 1, "2020-12": 2}


def test_roman_numerals_are_months_only_beyond_four(figures, refusal):
    numerals = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
    assert figures("2020\n" + column(numerals))["Visitors"] == months("2020-01", range(1, 13))
    assert "No months" in refusal("2020\n" + column(numerals[:4]))


@pytest.mark.parametrize("spell", [str, lambda text: text.rstrip("0"), float])
@pytest.mark.parametrize("pattern", ["2020.{}", "2020.{:02}"])
def test_october_is_not_january_even_when_a_spreadsheet_drops_its_zero(figures, spell, pattern):
    rows = [["When", "Visitors"], *([spell(pattern.format(month)), 100 + month] for month in range(1, 13))]
    assert figures({"Data": rows})["Visitors"] == months("2020-01", range(101, 113))


@pytest.mark.parametrize(
    "content",
    [
        "Year,Month,Visitors ¶ 2019,11,1 ¶ 2019,12,2 ¶ 2020,1,3 ¶ 2020,2,4",
        "Year,Month,Visitors ¶ 2019,Nov,1 ¶ ,Dec,2 ¶ 2020,Jan,3 ¶ ,Feb,4",
        "Year,Month,Visitors ¶ 2019,Nov,1 ¶ ,Dec,2 ¶ ,Jan,3 ¶ ,Feb,4",
        "Year,Month,Visitors ¶ 2020,Feb,4 ¶ ,Jan,3 ¶ 2019,Dec,2 ¶ ,Nov,1",
        "Month,Year,Visitors ¶ 11 November,2019,1 ¶ 12 December,2019,2 ¶ 01 January,2020,3 ¶ 02 February,2020,4",
        ",2019,,2020, ¶ ,Nov,Dec,Jan,Feb ¶ Visitors,1,2,3,4",
        "Month,Visitors ¶ 2019,3 ¶ Nov,1 ¶ Dec,2 ¶ 2020,7 ¶ Jan,3 ¶ Feb,4",
        "Month,Visitors ¶ Nov,1 ¶ Dec,2 ¶ 2019,3 ¶ Jan,3 ¶ Feb,4 ¶ 2020,7",
        "Month,2019,2020,Change ¶ Jan,,3, ¶ Feb,,4, ¶ Nov,1,, ¶ Dec,2,,",
        "Month,Visitors 2019,Visitors 2020 ¶ Jan,,3 ¶ Feb,,4 ¶ Nov,1, ¶ Dec,2,",
        "Year,Jan,Feb,Nov,Dec,Total ¶ 2019,,,1,2,3 ¶ 2020,3,4,,,7 ¶ Average,3,4,1,2,5",
        "Visitors in 2019 ¶ Month,Visitors ¶ Nov,1 ¶ Dec,2 ¶  ¶ Visitors in 2020 ¶ Month,Visitors ¶ Jan,3 ¶ Feb,4",
        {
            "2019": [["Month", "Visitors"], ["Nov", 1], ["Dec", 2]],
            "2020": [["Month", "Visitors"], ["Jan", 3], ["Feb", 4]],
        },
    ],
)
def test_the_year_may_stand_apart_from_the_month(figures, content):
    assert figures(content) == {"Visitors": WINTER}


def test_a_year_is_never_taken_from_a_publication_date(refusal):
    assert "'Nov' (cell A3) has no year" in refusal("Published in 2021 ¶ Month,Visitors ¶ Nov,1 ¶ Dec,2")


def financial(*years):
    return f"Month,{','.join(years)}\n" + "".join(f"{m},{i},{i + 12}\n" for i, m in enumerate(APRIL_TO_MARCH, 1))


@pytest.mark.parametrize("years", [("2010/11", "2011/12"), ("2010-11", "2011-12"), ("FY2010/2011", "FY2011/2012")])
def test_january_to_march_fall_in_the_later_part_of_a_financial_year(figures, years):
    assert figures(financial(*years))["Visitors"] == months("2010-04", range(1, 25))


def test_a_financial_year_with_one_number_asks_which_year_that_is(figures, refusal):
    assert "--year-labels" in refusal(financial("2010", "2011"))
    assert figures(financial("2010", "2011"), year_labels="start")["Visitors"] == months("2010-04", range(1, 25))
    assert figures(financial("2010", "2011"), year_labels="end")["Visitors"] == months("2009-04", range(1, 25))


def test_a_financial_year_begins_where_its_label_changes_or_else_as_set(figures, refusal):
    two = "Year,Month,Visitors ¶ 2017/18,Jun,1 ¶ 2018/19,Jul,2"
    assert figures(two)["Visitors"] == {"2018-06": 1, "2018-07": 2}
    assert "--first-month" in refusal("Year,Month,Visitors ¶ 2017/18,Jun,1")
    assert figures("Year,Month,Visitors ¶ 2017/18,Jun,1", first_month=4)["Visitors"] == {"2017-06": 1}


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        (["Jan 2020", "Febuary 2020"], "'Febuary 2020' (cell A3)"),
        (["2020-11", "2020-12", "2020-13"], "'2020-13' (cell A4)"),
        (["2020-01", "", "2020-03"], "cell A3"),
        (["2020-01", "ditto", "2020-03"], "'ditto' (cell A3)"),
        (["2020-01-01", "2020-04-01", "2020-07-01", "2020-10-01"], "3 months apart"),
        (["2020 Q1", "2020 Q2"], "for quarters, not months"),
        (["2019-12-31T16:00:00Z", "2020-01-31T16:00:00Z"], "local dates"),
        (["2020.1"], "January or October"),
    ],
)
def test_what_is_not_surely_a_month_is_refused(refusal, labels, said):
    assert said in refusal(column(labels))


def test_two_columns_of_dates_ask_which_is_the_month(figures, refusal):
    rows = " ¶ 2020-01-01,2020-02-15,1 ¶ 2020-02-01,2020-03-15,2"
    assert "--month-column" in refusal("Counted,Sent,Visitors" + rows)
    assert figures("Counted,Sent,Visitors" + rows, month_column="sent")["Visitors"] == months("2020-02", [1, 2])
    assert figures("Counted,Published,Visitors" + rows)["Visitors"] == months("2020-01", [1, 2])


def days(stamps):
    return "Date,Visitors\n" + "".join(f"{stamp:%d/%m/%Y %H:%M},10\n" for stamp in stamps)


def test_days_are_summed_on_request_and_an_unfinished_month_is_left_out(figures, delivery, refusal):
    content = days(pd.date_range("2019-12-20", "2020-03-30"))
    assert "--sum-days" in refusal(content)
    assert figures(content, sum_days=True) == {"Visitors": {"2020-01": 310, "2020-02": 290}}
    assert "2019-12 of 'Visitors', 2020-03" in delivery(content, sum_days=True).left_out[0].what


def test_a_weekly_closing_day_does_not_unfinish_a_month(figures):
    stamps = pd.date_range("2020-06-01", "2020-08-31")  # from a Monday to a Monday
    summed = figures(days(stamps[stamps.day_of_week > 0]), sum_days=True)
    assert summed == {"Visitors": {"2020-06": 250, "2020-07": 270, "2020-08": 260}}


def test_a_month_with_a_week_missing_is_missing_and_not_low(figures):
    stamps = pd.date_range("2020-01-01", "2020-03-31")
    assert figures(days(stamps.delete(range(40, 47))), sum_days=True) == {"Visitors": {"2020-01": 310, "2020-03": 310}}


def test_hours_are_summed_and_a_repeated_day_counts_once(figures, refusal):
    january = pd.date_range("2020-01-01", "2020-01-31")
    hours = pd.date_range("2020-01-01", "2020-01-31 23:00", freq="h")
    assert figures(days(hours), sum_days=True) == {"Visitors": {"2020-01": 7440}}
    assert figures(days([*january, january[3]]), sum_days=True) == {"Visitors": {"2020-01": 310}}
    assert "row 5 and row 33" in refusal(days(january) + "04/01/2020 00:00,11", sum_days=True)


def test_a_table_of_days_by_months_is_summed(figures, refusal):
    content = "Day,Jan 2020,Feb 2020\n" + "".join(f"{day},1,{2 if day < 30 else ''}\n" for day in range(1, 32))
    assert "--sum-days" in refusal(content)
    assert figures(content, sum_days=True) == {"Visitors": {"2020-01": 31, "2020-02": 58}}


def test_weeks_are_not_summed_and_months_need_no_summing(figures, refusal):
    assert "each week" in refusal(days(pd.date_range("2020-01-01", periods=20, freq="W")), sum_days=True)
    assert figures(column(["2020-01-01", "2020-02-01"]), sum_days=True)["Visitors"] == months("2020-01", [1, 2])


@pytest.mark.parametrize(
    "content",
    [
        "Month,Visitors ¶ Apr 2020,1 ¶ May 2020 (closed from the 17th),2",
        "Monat;Visitors ¶ April 2020;1 ¶ Mai 2020 (vorläufig);2",
        "Mois;Visitors ¶ avril 2020;1 ¶ mai 2020 provisoire;2",
        "AYLAR;2020 ¶ NİSAN;1 ¶ MAYIS;2",
        "Okres;Visitors ¶ 2020 I; ¶ 2020 II; ¶ 2020 III; ¶ 2020 IV;1 ¶ 2020 V;2",
        "Month,2019,2020 to date,2020 budget ¶ Apr,,1,5 ¶ May,,2,5 ¶ Jun,9,,5",
        "年度,4月,5月,6月,7月,8月,9月,10月,11月,12月,1月 ¶ 令和2年度,1,2",
    ],
)
def test_a_remark_or_a_local_spelling_does_not_hide_a_month(figures, content):
    read = figures(content)["Visitors"]
    assert (read["2020-04"], read["2020-05"]) == (1, 2)


def test_a_month_with_an_unknown_remark_is_refused_and_not_dropped(refusal):
    assert "(cell A4) is not a month" in refusal("Month,Visitors ¶ Jan 2020,1 ¶ Feb 2020,2 ¶ Mar 2020 (1st-15th),3")


def test_periods_of_a_financial_year_are_not_taken_for_calendar_months(refusal):
    rows = "".join(f"{year},{period},100\n" for year in ("2018/19", "2019/20") for period in range(1, 13))
    assert "start of the financial year" in refusal(f"Financial year,Period,Visitors\n{rows}")


def test_financial_years_in_two_digits_need_only_their_rule(figures):
    read = figures("Month,FY19,FY20 ¶ Dec,1,3 ¶ Jan,2,4", year_labels="end")
    assert read == {"Visitors": {"2018-12": 1, "2019-01": 2, "2019-12": 3, "2020-01": 4}}


def test_a_financial_year_that_is_written_once_in_the_first_column_is_asked_about(figures, refusal):
    content = "Year,Month,Visitors ¶ FY2020,Nov,510 ¶ ,Dec,620 ¶ ,Jan,430 ¶ ,Feb,440"
    assert "--year-labels" in refusal(content)
    assert figures(content, year_labels="end")["Visitors"]["2019-11"] == 510
