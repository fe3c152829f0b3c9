"""The wrong year, poor names, other calendars, odd cells, and the way forward from each refusal."""

import io

import pytest

import footfall

TWO_YEARS = {"2023-01": 1000, "2023-02": 1100, "2024-01": 1200, "2024-02": 1500}
WINTER = {"2022-12": 410, "2023-01": 385, "2023-02": 520}


@pytest.mark.parametrize(
    "content",
    [
        ",Xyz,,2024,,2023, ¶ ,Jan,Feb,Jan,Feb,Jan,Feb ¶ A,20,36,1200,1500,1000,1100",
        ",2023,,2024,,, ¶ ,Jan,Feb,Jan,Feb,Jan,Feb ¶ A,1000,1100,1200,1500,20,36",
        ",2023,,2024,,2023/24, ¶ ,Jan,Feb,Jan,Feb,Jan,Feb ¶ A,1000,1100,1200,1500,200,400",
        "Month,A ¶ 2023 ¶ Jan,1000 ¶ Feb,1100 ¶ 2024 ¶ Jan,1200 ¶ Feb,1500 ¶ Xyz ¶ Jan,20 ¶ Feb,36",
        "Site,Year,Jan,Feb ¶ A,2023,1000,1100 ¶ ,2024,1200,1500 ¶ ,Xyz,200,400",
    ],
)
def test_a_block_does_not_take_its_neighbours_year(figures, content):
    assert figures(content) == {"A": TWO_YEARS}


@pytest.mark.parametrize(
    "content",
    [
        "年,月,A ¶ 111,12,410 ¶ 112,1,385 ¶ 112,2,520",
        "期間,A ¶ 111/12,410 ¶ 112/01,385 ¶ 112/02,520",
        "x,A ¶ 11112.0,410 ¶ 11201.0,385 ¶ 11202.0,520",
        "เดือน,A ¶ ธ.ค.-65,410 ¶ ม.ค.-66,385 ¶ ก.พ.-66,520",
        "Site,Month,2565,2566R ¶ A,Jan,,385 ¶ A,Feb,,520 ¶ A,Dec,410,",
        "年,月,A ¶ 令和4年,12,410 ¶ 5,1,385 ¶ ,2,520",
        "年,月,A ¶ R4,12,410 ¶ R5,1,385 ¶ R5,2,520",
        "年月,A ¶ R4.12,410 ¶ R5.1,385 ¶ R5.2,520",
        "Yr,Mon,A ¶ 22,Dec,410 ¶ 23,Jan,385 ¶ 23,Feb,520",
        "Month,A ¶ 2212,410 ¶ 2301,385 ¶ 2302,520",
        "기간,A ¶ '22.12,410 ¶ '23.1,385 ¶ '23.2,520",
    ],
)
def test_years_of_other_calendars_and_short_ones_are_read(figures, content):
    assert figures(content) == {"A": WINTER}


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("112年參觀人數 ¶ 園區,1月,2月,3月 ¶ A,110,111,112", 110),
        ("年月,A ¶ 112年1月,101 ¶ 112年2月,102 ¶ 112年3月,103", 101),
        ("สถานที่,ม.ค. 2566,ก.พ. 2566,มี.ค. 2566 ¶ A,2510,2511,2512", 2510),
    ],
)
def test_figures_that_run_as_another_calendars_years_stay_figures(figures, content, first):
    assert figures(content) == {"A": {f"2023-0{month + 1}": first + month for month in range(3)}}


def test_a_calendar_with_other_months_is_refused(refusal):
    assert "No months" in refusal("Month,A ¶ 1402/01,410 ¶ 1402/02,385 ¶ 1402/03,400")


@pytest.mark.parametrize("name", ["visits 2024-01-15.csv", "visits_20240115.csv", "2022 to 2023.csv", "May 2024.csv"])
def test_a_date_or_a_range_in_the_files_name_gives_no_year(name):
    file = io.BytesIO(b"Site,Jan,Feb\nA,1,2")
    file.name = name
    with pytest.raises(footfall.DataError, match="--year"):
        footfall.read(file)


def sheets(*names):
    return {name: [["Site", "Visitors"], ["A", value]] for name, value in zip(names, WINTER.values(), strict=True)}


def test_the_year_that_is_given_is_that_of_the_first_month(figures, refusal):
    for content in ("Site,Dec,Jan,Feb ¶ A,410,385,520", sheets("Dec", "Jan", "Feb")):
        assert "--year" in refusal(content)
        assert figures(content, year=2022) == {"A": WINTER}


@pytest.mark.parametrize("names", [("2011-11", "2011-12", "2012-01"), ("avril 2011", "mai 2011", "juin 2011")])
def test_no_sheet_for_a_month_is_passed_over(figures, names):
    assert list(figures(sheets(*names))["A"].values()) == [410, 385, 520]


def test_a_sheet_like_the_others_must_name_its_month_or_be_their_sum(figures, refusal):
    assert "'Febuary 2023' is like the sheets for months" in refusal(sheets("Dec 2022", "Jan 2023", "Febuary 2023"))
    assert figures(sheets("Dec 2022", "Jan 2023", "Total")) == {"A": {"2022-12": 410, "2023-01": 385}}


def test_a_months_first_figure_may_look_like_a_year(figures):
    book = {"Jan 2023": [["Site", "Visitors"], ["A", 2023], ["B", 50]]}
    assert figures(book) == {"A": {"2023-01": 2023}, "B": {"2023-01": 50}}


def test_sheets_that_lack_a_column_continue_the_others(figures):
    book = {
        "Jan 2023": [["Site", "Visits"], ["A", 410]],
        "Feb 2023": [["Site", "Visits", "Nights"], ["A", 385, 900]],
    }
    assert figures(book) == {"A / Visits": {"2023-01": 410, "2023-02": 385}, "A / Nights": {"2023-02": 900}}


@pytest.mark.parametrize(
    "content",
    [
        "Xyz,Site,Month,n ¶ 1,A,2022-12,410 ¶ 2,A,2023-01,385 ¶ 3,A,2023-02,520",
        "Site,Xyz,Month,n ¶ A,4101,2022-12,410 ¶ A,4101,2023-01,385 ¶ A,4101,2023-02,520",
        "Xyz,Month,A ¶ final,2022-12,410 ¶ final,2023-01,385 ¶ provisional,2023-02,520",
        "Xyz,Month,A ¶ high,2022-12,410 ¶ low,2023-01,385 ¶ high,2023-02,520",
        "Day,A,,Month,A ¶ 2023-01-01,9,,2022-12-01,410 ¶ 2023-01-02,8,,2023-01-01,385 ¶ 2023-01-03,7,,2023-02-01,520 ¶ "
        "2023-01-04,9 ¶ 2023-01-05,8",
        "Site,2022-12,2023-01,2023-02 Final as available ¶ A,410,385 (estimated),520",
    ],
)
def test_what_stands_beside_the_months_is_no_series_and_no_name(figures, content):
    assert figures(content) == {"A": WINTER}


def test_the_day_of_issue_does_not_beat_months_written_as_numbers(figures):
    rows = [f"2031-02-17,20230{month},{month**2 + 100}" for month in range(1, 7)]
    assert list(figures("\n".join(["Abc,Xyz,A", *rows]))["A"]) == [f"2023-0{month}" for month in range(1, 7)]


@pytest.mark.parametrize("numbers", [[""] * 7, ["No", "1", "1.1", "1.2", "2", "2.1", "2.2"]])
def test_names_that_recur_take_the_name_above_them(figures, numbers):
    rows = ["Site,Jan 2023", "Hall,40", "Adults,31", "Children,9", "Annex,12", "Adults,10", "Children,2"]
    read = figures("\n".join(map(",".join, zip(numbers, rows, strict=True))))
    assert set(read) == {"Hall", "Hall / Adults", "Hall / Children", "Annex", "Annex / Adults", "Annex / Children"}


def test_a_word_in_the_titles_row_does_not_beat_short_names(figures):
    assert list(figures("Table 1,,Draft ¶ Month,A,B ¶ 2020-01,5,7 ¶ 2020-02,5,8")) == ["A", "B"]


def test_names_that_differ_in_an_accent_stay_apart_if_they_share_a_month(figures):
    assert list(figures("Town,Jan 2023 ¶ Habo,410 ¶ Håbo,385")) == ["Habo", "Håbo"]


@pytest.mark.parametrize("remark", ["COVID-19", "2nd lockdown", "closed 3-14 April", "see note 2", "3 days only"])
def test_a_remark_with_a_digit_is_a_missing_figure(figures, remark):
    assert figures(f"Month,A ¶ 2023-01,410 ¶ 2023-02,{remark} ¶ 2023-03,520") == {"A": {"2023-01": 410, "2023-03": 520}}


def test_one_table_shows_the_decimal_mark_of_another(figures):
    content = "Visits 2023 ¶ ;Jan;Feb ¶ A;1.000;1.100 ¶  ¶ Visits 2024 ¶ ;Jan;Feb ¶ A;1.200;950"
    assert figures(content) == {"A": TWO_YEARS | {"2024-02": 950}}


def test_a_range_of_cells_leaves_out_what_stops_the_reading(figures, refusal):
    content = "Month,A ¶ 2022-12,410 ¶ 2023-01,385 ¶ 2023-02,520 ¶ 2023-13,7"
    assert "--cells" in refusal(content)
    assert figures(content, cells="a1:$B$4") == {"A": WINTER}
    with pytest.raises(footfall.SettingsError, match="not a range"):
        figures(content, cells="A1-B4")


def test_columns_can_be_chosen_by_a_year_or_by_their_tables_title(figures):
    assert figures("Site,Month,2023,2024 ¶ A,Jan,1000,1200 ¶ A,Feb,1100,1500", columns="2024") == {
        "A": {"2024-01": 1200, "2024-02": 1500}
    }
    stacked = "Guests ¶ ,Jan 2023,Feb 2023 ¶ A,385,520 ¶  ¶ Nights ¶ ,Jan 2023,Feb 2023 ¶ A,900,1300"
    assert figures(stacked, columns="Guests") == {"A": {"2023-01": 385, "2023-02": 520}}


def test_a_sheet_of_changes_is_no_reason_to_ask_for_a_sheet(figures):
    book = {name: [["Month", "A"], ["2023-01", value]] for name, value in [("Visits", 385), ("% change", 4)]}
    assert figures(book) == {"A": {"2023-01": 385}}


def test_a_years_total_before_the_months_names_nothing_and_sections_that_recur_nest(figures):
    def section(name, size):
        rows = {name: 3 * size, "  North": size, "  South": 2 * size}
        return [f"{label},{2 * value + 3},{value},{value + 3}" for label, value in rows.items()]

    sizes = [
        ("Residents", 50),
        ("Nationals", 41),
        ("Foreign", 17),
        ("Others", 700),
        ("Nationals", 130),
        ("Foreign", 610),
    ]
    rows = ["Arrivals 2025", "Airport,Zusammen,Months", ",,Jan,Feb", *(row for one in sizes for row in section(*one))]
    found = figures("\n".join(rows))
    assert len(found) == 18
    assert (found["Residents / Foreign / North"]["2025-01"], found["Others / Nationals"]["2025-02"]) == (17, 393)
    assert found["Others / South"] == {"2025-01": 1400, "2025-02": 1403}


def test_a_label_that_repeats_its_blocks_year_is_one_series_but_a_name_keeps_its_year(figures):
    block = "{0} ¶ Site,Jan,Feb ¶ Mill,2,{1} ¶ Zoo,2,3 ¶ Fort,1,1 ¶ Expo 2020,7,5 ¶ Total {0},12,{2}"
    found = figures(f"{block.format(2019, 6, 15)} ¶ {block.format(2020, 8, 17)}")
    assert list(found) == ["Expo 2020", "Fort", "Mill", "Total", "Zoo"]
    assert found["Total"] == {"2019-01": 12, "2019-02": 15, "2020-01": 12, "2020-02": 17}


def test_taiwans_two_digit_years_are_of_the_calendar_that_its_later_ones_show(figures):
    assert figures("統計期,動物園 ¶ 99年 12月,5 ¶ 100年 1月,7") == {"動物園": {"2010-12": 5, "2011-01": 7}}
    assert list(figures("民國 ¶ 年,1月,2月 ¶ 87年,5,7 ¶ 88年,6,8")["Visitors"])[::2] == ["1998-01", "1999-01"]


def test_a_sheet_for_the_year_to_date_continues_the_others(figures):
    book = {"2022": [["Month", "A"], ["2022-12", 410]], "2023 YTD": [["Month", "A"], ["2023-01", 385]]}
    assert figures(book) == {"A": {"2022-12": 410, "2023-01": 385}}


@pytest.mark.parametrize("year", ["令和4年", "R4"])
def test_a_month_beside_an_eras_year_is_no_year(figures, year):
    content = "年,月,A" + "".join(f" ¶ {year},{month},{400 + month}" for month in range(1, 8))
    assert figures(content) == {"A": {f"2022-0{month}": 400 + month for month in range(1, 8)}}
