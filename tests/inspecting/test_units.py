"""The unit that a file states."""

import io

import openpyxl
import pytest

import footfall
from footfall.reading import keywords
from footfall.reading.unit_words import PERHAPS, statement, without_unit

STATED = {
    1: "单位：人|Guests (persons)|Unit: number|인원(명)",
    1e3: "Visitors (thousands)|Visitors, thousands|Visits (000s)|Arrivals ('000)|Arrivals ’000|000s|Thousands|THS|"
    "Ankünfte in 1000|Anzahl in 1 000|Passagiers (x 1 000)|Gäste in Tsd.|Nuitées en milliers|Miles de viajeros|"
    "Viajeros (miles)|Hóspedes (mil)|Arrivi (migliaia)|тыс. человек|Jumlah Penumpang (Ribu Orang)|観光客数（千人）|"
    "(단위: 천명)|visitors_thousands|Visitors (k)|Thousand passengers|Thousands of overseas visits|Unit: 1000|"
    "Note: all figures are in thousands.|1000 persons|Visits (thousands) and spending (£ million)|"
    "Visits 2024 (in 000's)|Thousands of visitors to Q city|Museum visits in thousands by site and month|"
    "All values are in thousands unless otherwise stated|Besucher in Tausend nach Monat",
    1e4: "表1. Q市接待国内游客人数（单位：万人）|接待游客万人次|萬人次|Tourists (10,000 persons)|"
    "In tens of thousands|Visitors (10k)|游客（万）",
    1e6: "Passengers (millions)|Fahrgäste in Mio.|Besucher (Mio.)|Visitors (m)|млн чел.|百万人|Millones de pasajeros|"
    "Besucher in Mill.|Passengers (Mill.)",
}
NO_UNIT = (
    "Thousand Islands|Castle (Thousand Oaks)|Million Dollar Highway|Valley of the Thousand|Mio|Miles|Mill|Old Mill|"
    "Distance (miles)|Figures are rounded to the nearest thousand|Rounded to thousands|Visits per 1000 residents|"
    "Visits (per thousand)|A record 3 million visitors|Millions of people visit the castle every year|Top 1000|"
    "1000 Islands|Code: 1000|千人塚|万人坑遗址|全年接待2378万人次|每万人|千葉|八千人|"
    "Tate Modern (k)|Number|Capacity 10,000|"
    "Source: a sample of 1,000 visitors|Capacity: 1,000 people|全年接待游客超过百万人次|全年目标100 万人次|"
    "Osama bin Zaid Park|Duluth, MN|Saltaire (Mill)|Chiltern Hundreds|"
    "Museum of the Thousands|Fun for thousands|Visitors to the Old Mill.|Old Mill. Visitors|"
    "Museum in Thousand Oaks|Posters hang in thousands of homes across the whole country"
)


def read(content, name="visits.csv", **settings):
    """Each series' first figure, and the unit. A workbook is {sheet: rows}."""
    file = io.BytesIO()
    if isinstance(content, dict):
        book = openpyxl.Workbook(write_only=True)
        for title, rows in content.items():
            list(map(book.create_sheet(title).append, rows))
        book.save(file)
    else:
        file.write(content.replace(" ¶ ", "\n").encode())
    file.name = name
    file.seek(0)
    history = footfall.read(file, **settings)
    return history.value.tolist(), history.attrs.get("unit_size")


def test_units_are_known_in_many_spellings():
    texts = {text: size for size, written in STATED.items() for text in written.split("|")}
    assert {text: statement(text) and statement(text).size for text in texts} == texts
    assert keywords.matches(list(texts), PERHAPS).all()


def test_names_and_prose_state_no_unit():
    assert [text for text in NO_UNIT.split("|") if statement(text)] == []


@pytest.mark.parametrize(
    "name", ["Visitors (in thousands)", "Visitors, millions", "Visitors ('000)", "Visitors（万人）"]
)
def test_a_name_is_the_same_without_its_unit(name):
    assert without_unit(name) == "visitors"


@pytest.mark.parametrize(
    ("content", "values", "size"),
    [
        ("Visitors (thousands) ¶ Month,A,B ¶ 2020-01,5,7", [5, 7], 1e3),
        ("Table 1,,单位：万人 ¶ Month,A,B ¶ 2020-01,5,7", [5, 7], 1e4),
        ("Month,A,B ¶ ,'000,'000 ¶ 2020-01,5,7", [5, 7], 1e3),
        ("Month,A,B ¶ Unit,000,000 ¶ 2020-01,5,7", [5, 7], 1e3),
        ("Month,A,B ¶ 2020-01,5,7 ¶ Note: figures are in millions.", [5, 7], 1e6),
        ("Month,A,B ¶ 2020-01,5,7 ¶ 注：单位：万人次 ¶ Population (thousands)", [5, 7], 1e4),
        ("In thousands ¶ Table 1 ¶ Month,A ¶ 2020-01,5 ¶  ¶ Table 2 ¶ Month,B ¶ 2020-01,7", [5, 7], 1e3),
        ("Site (000s),2020-01,2020-02 ¶ A,5,6 ¶ B,7,8", [5, 6, 7, 8], 1e3),
        ("Month,Site,Scale,Value ¶ 2020-01,A,thousands,5 ¶ 2020-01,B,thousands,7", [5, 7], 1e3),
        ("AREA,TIME_PERIOD,OBS_VALUE,UNIT_MULT ¶ AU,2020-01,3,3 ¶ NZ,2020-01,7,6", [3, 7000], 1e3),
        ("Month,Site,Visitors (000s) ¶ 2020-01,A,5 ¶ 2020-01,B,7", [5, 7], 1e3),
        ("Month,A (000s),Spend (£m) ¶ 2020-01,5,7", [5, 7], 1e3),
        ("Month,A,B,Change (000s) ¶ 2020-01,5000,7000,1", [5000, 7000], None),
        ("Visitors and revenue in million euros ¶ Month,A,B ¶ 2020-01,5,7", [5, 7], None),
        ("Site,2020-01,2020-02 ¶ Change (000s),1,1 ¶ A,5000,6000 ¶ B,70,80", [5000, 6000, 70, 80], None),
        ("Month,A,B ¶ 2020-01,000,7", [0, 7], None),
        ("Month,A (millions),B (000s) ¶ 2020-01,1.1,7", [1100, 7], 1e3),
        ("单位：万人 ¶ 月份,A,B（人） ¶ 2020-01,5,700", [50000, 700], 1),
        ("Month,A (000s),B ¶ 2020-01,5,7000", [5000, 7000], 1),
        (
            {"2019": [["In thousands"], ["Month", "A"], ["Dec", 5]], "2020": [["Month", "A"], ["Jan", 6000]]},
            [5000, 6000],
            1,
        ),
        ({"Visits (000s)": [["Month", "A"], ["2020-01", 5]], "Notes": [["In millions"]]}, [5], 1e3),
    ],
)
def test_figures_keep_the_unit_stated_nearest_to_them_or_are_brought_to_the_smallest(content, values, size):
    assert read(content) == (values, size)


def test_a_files_name_may_state_the_unit():
    assert read("Month,A ¶ 2020-01,5", "Penumpang (Ribu Orang), 2020.csv") == ([5], 1e3)


@pytest.mark.parametrize(
    "content",
    [
        "Month,A (000s),B ¶ 2020-01,5,7",
        "Arrivals (thousands) and nights (millions) ¶ Month,A,B ¶ 2020-01,5,7",
        "In millions ¶ Month,A,B ¶ 2020-01,500000,700000",
        "Park visitors in MN ¶ Month,A,B ¶ 2020-01,5000,7000",
        "Month,A,B ¶ 2020-01,5,7 ¶ Figures before 2010 were published in millions.",
        "Month,A,B ¶ 2020-01,5,7 ¶ Revenue is in thousands",
        "Site,Note,2020-01 ¶ A,formerly in thousands,5 ¶ B,,7",
        "Site,Info,2020-01 ¶ A,counts were once kept in thousands,5 ¶ B,open,7",
        "Table 1 (thousands) ¶ Month,A ¶ 2020-01,5 ¶  ¶ Table 2 ¶ Month,B ¶ 2020-01,7",
    ],
)
def test_a_unit_in_doubt_is_asked_for(content):
    with pytest.raises(footfall.DataError, match="--file-unit"):
        read(content)
    values, size = read(content, file_unit=1000)
    assert (values[1] / values[0], size) == (1.4, 1000)
