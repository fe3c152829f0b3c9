from datetime import date

import pytest

import footfall
from footfall.reading import read_drivers
from footfall.reading.delivery import places

TWO = {"A": {"2020-01": 1, "2020-02": 2}, "B": {"2020-01": 3, "2020-02": 4}}

LAYOUTS = {
    "long": "unique_id,ds,y,price ¶ A,2020-01-01,1,9 ¶ A,2020-02-01,2,8 ¶ B,2020-01-01,3,7 ¶ B,2020-02-01,4,6",
    "long, reversed": "n,month,thing ¶ 1,2020-01,A ¶ 3,2020-01,B ¶ 2,2020-02,A ¶ 4,2020-02,B",
    "no headings": "A,2020-01,1 ¶ A,2020-02,2 ¶ B,2020-01,3 ¶ B,2020-02,4",
    "an index": ",site,month,n ¶ 0,A,2020-01,1 ¶ 1,A,2020-02,2 ¶ 2,B,2020-01,3 ¶ 3,B,2020-02,4",
    "names written once": "site,month,n ¶ A,2020-01,1 ¶ ,2020-02,2 ¶ B,2020-01,3 ¶ ,2020-02,4",
    "months written once": "month,site,n ¶ 2020-01,A,1 ¶ ,B,3 ¶ 2020-02,A,2 ¶ ,B,4",
    "other text": "site,month,n,weather ¶ A,2020-01,1,wet ¶ A,2020-02,2,dry ¶ B,2020-01,3,wet ¶ B,2020-02,4,dry",
    "codes and flags": "FLOW,LAST UPDATE,unit,code,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG ¶ "
    "F,20/09/22 23:00,NR,7,A,2020-01,1, ¶ F,20/09/22 23:00,NR,7,A,2020-02,2,e ¶ "
    "F,20/09/22 23:00,NR,8,B,2020-01,3,b ¶ F,20/09/22 23:00,NR,8,B,2020-02,4,",
    "a measure column": "site,measure,month,value ¶ A,Visits,2020-01,1 ¶ A,Visits,2020-02,2 ¶ A,% change,2020-02,100 ¶ "
    "B,Visits,2020-01,3 ¶ B,Visits,2020-02,4 ¶ B,% change,2020-02,33",
    "series across": "March 2020 ¶  ¶ Month,A,B,Share of A,Target ¶ ,persons,persons,%, ¶ 2020-01,1,3,25,5 ¶ "
    "2020-02,2,4,33,5 ¶ Total,3,7,30,10 ¶ Source: counters",
    "rates by their sign": "Month,A,B,Osuus ¶ 2020-01,1,3,25% ¶ 2020-02,2,4,33%",
    "notes among months": "Month,A,B ¶ 2020-01,1,3 ¶ ,Shut in 2019, ¶ * change of counter ¶ Month,A,B ¶ 2020-02,2,4",
    "headings that change": "Month,A,B ¶ 2020-01,1,3 ¶ Month,B,A ¶ 2020-02,4,2",
    "rows about the columns": ",A,B ¶ Unit,Number,Number ¶ Series ID,X1,X2 ¶ 2020-01,1,3 ¶ 2020-02,2,4",
    "side by side": "Month,A,,Month,B ¶ 2020-01,1,,2020-01,3 ¶ 2020-02,2,,2020-02,4",
    "years at the side": "Month,A,B,,Year,Total ¶ 2020-01,1,3,,2019,100 ¶ 2020-02,2,4,,2020,200",
    "months across": "Name,Group,January 2020,February 2020,Notes ¶ A [note 1],G,1,2,[note 2] ¶ B ,G,3,4,",
    "tabs": "geo\\TIME\t2020-01 \t2020-02 \t2020-03 ¶ A\t1 \t2 e\t: ¶ B\t3 \t4 \t: c",
    "flag columns": "TIME,2020-01,,2020-02, ¶ GEO ¶ A,1,e,2,e ¶ B,3,e,4,b",
    "rates between months": "2020年 訪日外客数 ¶ ,,1月,伸率,2月,伸率,累計 ¶ A,,1,-4.5,2,6.1,3 ¶ ,B,3,2.5,4,0.5,7",
    "rates under months": "Site,Jan 2020,,Feb 2020, ¶ ,Number,%,Number,% ¶ A,1,1.5,2,2.5 ¶ B,3,3.5,4,-4",
    "rates under series": "Rank,Site,Jan 2020,Feb 2020 ¶ 1,A,1,2 ¶ ,% change,5,6 ¶ 2,B,3,4 ¶ ,% change,7,8",
    "rates underneath": "Visits ¶ ,Jan 2020,Feb 2020 ¶ A,1,2 ¶ B,3,4 ¶  ¶ Growth ¶ ,Jan 2020,Feb 2020 ¶ A,5,6 ¶ B,7,8",
    "years underneath": "Site,Jan 2020,Feb 2020 ¶ A,1,2 ¶ B,3,4 ¶  ¶ Site,2018,2019 ¶ A,100,200 ¶ C,300,400",
    "months by years": "Site,Month,2020 ¶ A,Total,3 ¶ A,January,1 ¶ A,February,2 ¶ B,January,3 ¶ B,February,4",
    "years by months": "Site,Year,Jan,Feb,Total ¶ A,2020,1,2,3 ¶ B,2020,3,4,7",
    "a block for each series": ",Jan,Feb ¶ A ¶ 2020,1,2 ¶ B ¶ 2020,3,4",
    "measures with their months": "Visits by site ¶ region;Nights 2020M01;Nights 2020M02 ¶ A;1;2 ¶ B;3;4",
    "months with their measures": "Site,Jan 2020 (visits),Feb 2020 (visits),Feb 2020 (% change) ¶ A,1,2,9 ¶ B,3,4,9",
    "names for a program": "site,visits_2020_01,visits_2020_02 ¶ A,1,2 ¶ B,3,4",
    "a block for each month": "Site,Visitors ¶ January 2020 ¶ A,1 ¶ B,3 ¶ February 2020 ¶ A,2 ¶ B,4",
    "a titled table for each month": "Visitors in January 2020 ¶ Site,Visitors ¶ A,1 ¶ B,3 ¶  ¶ "
    "Visitors in February 2020 ¶ Site,Visitors ¶ B,4 ¶ A,2",
    "a pivot table": "Row Labels,Sum of Visits ¶ A,3 ¶ Jan-20,1 ¶ Feb-20,2 ¶ B,7 ¶ Jan-20,3 ¶ Feb-20,4 ¶ Total,10",
    "decimal commas and a comma in a note": "Monat;A;B;Anteil ¶ 2020-01;1;3;25,0 ¶ 2020-02;2;4;33,3 ¶ © Amt, 2021",
    "the month again as a code": "TLIST(M1),Month,Route,VALUE ¶ 202001,2020 January,A,1 ¶ 202001,2020 January,B,3 ¶ "
    "202002,2020 February,A,2 ¶ 202002,2020 February,B,4",
    "comparisons": "Mois;A;B;N-1;Écart;+/-;Plan;2015=100 ¶ janv.-20;1;3;5;6;7;8;9 ¶ févr.-20;2;4;6;7;8;9;10",
    "a workbook with a cover": {
        "Cover": [["Visits, March 2020"], ["Table", 1]],
        "Data": [[], [None, "Month", "A", "B"], [None, date(2020, 1, 31), 1, 3], [None, date(2020, 2, 29), 2, 4]],
        "hidden Draft": [["Month", "A"], ["2020-01", 99]],
    },
    "a sheet for each month": {
        "Jan 2020": [["Site", "Visitors"], ["A", 1], ["B", 3]],
        "Feb 2020": [["Site", "Visitors"], ["A", 2], ["B", 4]],
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_history(figures, layout):
    assert figures(LAYOUTS[layout]) == TWO


@pytest.mark.parametrize(
    "content",
    [
        "series,month,value ¶ A,2024-03,1 ¶ B,2024-03,2",
        "Month,A,B ¶ 2024-03,1,2",
        "Site,Mar 2024 ¶ A,1 ¶ B,2",
        "Site,Visitors Mar 2024 ¶ A,1 ¶ B,2",
        "Activity Period,Site,Visitors ¶ 202403,A,1 ¶ 202403,B,2",
        "No,Month,A,B ¶ 61,2024-03,1,2",
        "Visitors in March 2024 ¶ Published April 2024 ¶ Site,Visitors ¶ A,1 ¶ B,2",
    ],
)
def test_a_single_month_is_read_in_any_layout(figures, content):
    assert figures(content) == {"A": {"2024-03": 1}, "B": {"2024-03": 2}}


@pytest.mark.parametrize(
    "content",
    [
        "Site,Visitors Jan-Mar 2020,Visitors Apr-Jun 2020 ¶ A,1,2",
        "Site,Year ending March 2020,Year ending April 2020 ¶ A,1,2",
        "Year ending,Visitors ¶ Mar 2020,1 ¶ Apr 2020,2",
        "Site,Quarter 1 2020,Quarter 2 2020 ¶ A,1,2",
        "Site,Visits 2010-11,Visits 2012-13 ¶ A,1,2",
        "Year to March 2020 ¶ Site,Visits ¶ A,1 ¶ B,2",
    ],
)
def test_figures_of_longer_periods_are_not_taken_for_months(refusal, content):
    assert "months" in refusal(content)


def test_a_formulas_total_of_empty_months_is_not_a_closure(figures):
    read = figures("Month,A,B,Total ¶ 2020-01,1,3,4 ¶ 2020-02,0,0,0 ¶ 2020-03,,,0")
    assert read["Total"] == {"2020-01": 4, "2020-02": 0}


def test_a_name_that_sounds_like_a_rate_is_kept_in_a_lockdown(figures):
    assert figures("Month,Hall,Climate Change Gallery ¶ 2020-04,7,0")["Climate Change Gallery"] == {"2020-04": 0}


def test_row_numbers_that_skip_the_quarters_are_no_series(figures):
    content = "ID;Perioden;Gasten ¶ 0;2019MM02;5 ¶ 1;2019MM03;6 ¶ 2;2019KW01;15 ¶ 3;2019MM04;7 ¶ 4;2019MM05;8"
    assert figures(content) == {"Gasten": {"2019-02": 5, "2019-03": 6, "2019-04": 7, "2019-05": 8}}


def test_a_month_in_a_title_does_not_date_a_table_of_years_or_quarters(refusal):
    assert "months" in refusal("As at March 2024 ¶ Site,2022,2023 ¶ A,1,2")
    assert "months" in refusal("As at March 2024 ¶ Quarter,Visitors ¶ Q1,1 ¶ Q2,2")


@pytest.mark.parametrize("values", [(201901, 201902, 201903), (43831, 43862, 43891), (2018, 2019, 2020), (1, 2, 3)])
def test_figures_that_look_like_dates_stay_figures(figures, values):
    a, b, c = values
    meant = {"A": {"2020-01": a, "2020-02": b, "2020-03": c}, "B": {"2020-01": 70, "2020-02": 80, "2020-03": 90}}
    assert figures(f"Month,A,B ¶ 2020-01,{a},70 ¶ 2020-02,{b},80 ¶ 2020-03,{c},90") == meant
    assert figures(f"Site,2020-01,2020-02,2020-03 ¶ A,{a},{b},{c} ¶ B,70,80,90") == meant


@pytest.mark.parametrize("name", ["NA", "001", "1.0", "March", "Day", "Climate Change Gallery", "Gate (Hall 1)"])
def test_a_name_is_kept_as_typed(figures, name):
    meant = {name: {"2020-01": 1000, "2020-02": 2000}, "002": {"2020-01": 3000, "2020-02": 4000}}
    long = f"shop,month,n ¶ {name},2020-01,1000 ¶ {name},2020-02,2000 ¶ 002,2020-01,3000 ¶ 002,2020-02,4000"
    assert figures(long) == meant
    assert figures(f"Month,{name},002 ¶ 2020-01,1000,3000 ¶ 2020-02,2000,4000") == meant
    assert figures(f"Shop,2020-01,2020-02 ¶ {name},1000,2000 ¶ 002,3000,4000") == meant


def test_footnotes_spaces_and_letter_case_do_not_split_a_series(figures):
    names = ["Young V&A [note 9]", "Young V&A ", "YOUNG V&A", "Young  V&A*", "Young V&A"]
    read = figures("series,month,value\n" + "".join(f"{name},2020-0{m},{m}\n" for m, name in enumerate(names, 1)))
    assert read == {"Young V&A": {f"2020-0{month}": month for month in range(1, 6)}}


@pytest.mark.parametrize(
    "content",
    [
        "Region,Site,Month,Visits ¶ North,Park,2020-01,1 ¶ North,Other,2020-01,2 ¶ South,Other,2020-01,3",
        "Region,Site,Jan 2020 ¶ North,Park,1 ¶ ,Other,2 ¶ South,Other,3",
        "Site,Jan 2020 ¶ North ¶ Park,1 ¶ Other,2 ¶ South ¶ Other,3",
        ",North,,South ¶ Month,Park,Other,Other ¶ 2020-01,1,2,3",
        "North ¶ Month,Park,Other ¶ 2020-01,1,2 ¶  ¶ South ¶ Month,Other ¶ 2020-01,3",
    ],
)
def test_several_keys_join_into_one_name(figures, content):
    meant = {"North / Park": {"2020-01": 1}, "North / Other": {"2020-01": 2}, "South / Other": {"2020-01": 3}}
    assert figures(content) == meant


def test_curly_quotes_and_dashes_do_not_split_a_series(figures):
    read = figures("site,month,n ¶ King’s – East,2020-01,1 ¶ King's - East,2020-02,2 ¶ King's - East,2020-03,3")
    assert read == {"King's - East": {"2020-01": 1, "2020-02": 2, "2020-03": 3}}


def test_indentation_tells_two_others_apart(figures):
    read = figures("Market,Jan 2020 ¶ Asia,5 ¶   Other,1 ¶ Europe,7 ¶   Other,2")
    assert {name: months["2020-01"] for name, months in read.items()} == {
        "Asia": 5,
        "Asia / Other": 1,
        "Europe": 7,
        "Europe / Other": 2,
    }


def test_row_numbers_and_capacities_are_neither_names_nor_figures(figures):
    rows = [f"{3 * s + m},{'AB'[s]},{500 + s},2020-0{m},{10 * m}" for s in (0, 1) for m in (1, 2, 3)]
    months = {"2020-01": 10, "2020-02": 20, "2020-03": 30}
    assert figures("\n".join(["id,site,capacity,month,n", *rows])) == {"A": months, "B": months}


def test_columns_and_keys_can_be_chosen(figures, refusal):
    content = "Country,Mode,Month,Arrivals,Occupancy % ¶ A,Air,2020-01,1,50 ¶ B,Air,2020-01,3,60"
    assert figures(content) == {"A": {"2020-01": 1}, "B": {"2020-01": 3}}
    assert figures(content, columns="occ*") == {"A": {"2020-01": 50}, "B": {"2020-01": 60}}
    assert list(figures(content, keys=["mode", "country"])) == ["Air / A", "Air / B"]
    assert "'Arrivals', 'Occupancy %'" in refusal(content, columns="Nights")
    assert "'Country', 'Mode'" in refusal(content, keys="Town")


def test_drivers_keep_their_rates_their_signs_and_their_headings(tmp_path):
    file = tmp_path / "drivers.csv"
    file.write_text("month,series,flights,exchange rate\n2030-01,China,5,-1.5\n")
    assert read_drivers(file)[["series", "value"]].values.tolist() == [
        ["China / exchange rate", -1.5],
        ["China / flights", 5],
    ]
    file.write_text("month,series,flights\n2030-01,China,5\n")
    assert read_drivers(file).series.tolist() == ["China / flights"]


def test_sheets_that_hold_different_things_ask_for_a_choice(figures, refusal):
    book = {name: [["Month", "Visitors"], *months.items()] for name, months in TWO.items()}
    assert "'A', 'B'. Choose with --sheet" in refusal(book)
    assert figures(book, sheet="b") == {"Visitors": TWO["B"]}
    assert figures(book, sheet="*") == TWO
    assert "no sheet 'C'" in refusal(book, sheet="C")


def test_the_same_row_twice_is_one_row(delivery):
    read = delivery("series,month,value ¶ A,2020-01-01,1 ¶ A,2020-01-31,1")
    assert places(read.table) == ["row 2"]
    assert read.left_out[0].what == "row 3"


def test_two_values_for_a_month_are_refused_with_both_rows(delivery, refusal):
    content = "series,month,value,who ¶ A,2020-01,1,x ¶ A,2020-02,2,x ¶ A,2020-02,3,y"
    assert "'A' has two values for 2020-02: 2 (row 3) and 3 (row 4)" in refusal(content)
    assert delivery(content).table.value.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("series,month,value", "No months"),
        ("series,month,value ¶ A,2020-01, ¶ A,2020-02,", "no figures"),
        ("series,month,value ¶ A,2020-01,1 ¶ A,2020-02,2 ¶ ,2020-03,3 ¶ B,2020-01,4", "(cell C4) has no series name"),
        ("2020-01,1,2 ¶ 2020-02,3,4", "Nothing names the figures in columns B, C"),
        ("Month,% change ¶ 2020-01,1 ¶ 2020-02,2", "only rates"),
    ],
)
def test_a_table_without_figures_or_names_is_refused(refusal, content, said):
    assert said in refusal(content)


def test_a_delivery_says_where_each_figure_is_and_what_was_left_out(delivery):
    rows = [[], [None, "Site", "Jan", "Feb", "Total"], [None, "A", 1, 2, 3], [None, "Change", 5, -6, 7]]
    read = delivery({"2019": rows, "Notes": [["Counted by hand"]]})
    assert places(read.table) == ["sheet 2019, cell C3", "sheet 2019, cell D3"]
    assert [item.what for item in read.left_out] == [
        "sheet 2019, column E 'Total'",
        "sheet 2019, row 4 'Change'",
        "sheet Notes",
    ]
    assert "Months run across row 2." in read.notes


def test_a_misspelt_setting_is_an_error(figures):
    with pytest.raises(footfall.SettingsError, match="did you mean 'sheet'"):
        figures("", sheets="A")
    with pytest.raises(footfall.SettingsError, match="not an encoding"):
        figures("", encoding="klingon")


@pytest.mark.parametrize(
    "content",
    [
        "Ay,Ziyaretçi,Değişim ¶ 2020-01,1200,3.5 ¶ 2020-02,1350,12.5 ¶ 2020-03,1400,3.7",
        "x,2020-01,2020-02,2020-03 ¶ Ziyaretçi,1200,1350,1400 ¶ Değişim,3.5,12.5,3.7",
        "month,x,value ¶ 2020-01,Ziyaretçi,1200 ¶ 2020-02,Ziyaretçi,1350 ¶ 2020-03,Ziyaretçi,1400 ¶ "
        "2020-01,Değişim,3.5 ¶ 2020-02,Değişim,12.5 ¶ 2020-03,Değişim,3.7",
    ],
)
def test_a_rate_in_an_unlisted_language_is_not_taken_for_a_series(content, figures, refusal):
    assert "'Değişim' may be rates" in refusal(content)
    assert list(figures(content, columns="Ziyaretçi").values()) == [{"2020-01": 1200, "2020-02": 1350, "2020-03": 1400}]


def test_small_figures_with_decimals_are_series_where_others_have_decimals_too(figures):
    content = "month,Castle,Mill,Hall ¶ 2020-01,1200,3.5,410.5 ¶ 2020-02,1350,12.5,390 ¶ 2020-03,1400,3.7,402.1"
    assert set(figures(content)) == {"Castle", "Mill", "Hall"}


@pytest.mark.parametrize(("name", "kept"), [("VS", True), ("Var", True), ("vs 2019", False), ("Target", False)])
def test_a_place_is_not_left_out_for_being_spelt_like_a_comparison(tmp_path, name, kept):
    rows = [f"2020-{month:02},{5000 + month**2},{7000 - month**3}" for month in range(1, 13)]
    (path := tmp_path / "nights.csv").write_text("\n".join([f"Month,ZH,{name}", *rows]))
    assert (name in set(footfall.read(path).series)) == kept
