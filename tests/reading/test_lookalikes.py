"""Sites that look like flags, rates or years, and what one file settles for the next."""

import pandas as pd
import pytest

from footfall.errors import DataError
from footfall.intake.habits import read_as_before
from footfall.reading.frames import as_history
from footfall.settings import Settings

MONTHS = pd.period_range("2023-01", periods=12, freq="M", name="Month")
CASTLE = pd.Series([5210, 4873, 6391, 7702, 8145, 9930, 11284, 12007, 8466, 7019, 5538, 6120], MONTHS)
OTHER = pd.Series([412, 377, 530, 468, 691, 604, 733, 902, 515, 587, 349, 441], MONTHS)


def table(**columns):
    return pd.DataFrame({"Castle": CASTLE, **columns}).to_csv()


def last_of(*contents, **first):
    """The last of some files, read as the earlier ones were. The first has settings."""
    habits = []
    for content in contents:
        settings = Settings.of(**({} if habits else first))
        read = read_as_before(content.replace(" ¶ ", "\n").encode, "visits.csv", settings, habits)
        habits.append(read.habit)
    return read


def rows(read):
    return {(row.series, f"{row.month:%Y-%m}"): row.value for row in read.delivery.table.itertuples()}


def test_a_wings_first_visitor_is_asked_about_unless_the_heading_is_a_status(figures, refusal):
    opening = [0] * 11 + [1]
    assert "--columns" in refusal(table(Wing=opening))
    assert figures(table(Wing=opening), columns="*")["Wing"]["2023-12"] == 1
    assert list(figures(table(Provisional=opening))) == ["Castle"]


def test_a_flag_stays_out_only_until_it_counts():
    files = table(Wing=[0, 1, 0, 0] * 3), "Month,Castle,Wing ¶ 2024-01,5000,1"
    assert rows(last_of(*files)) == {("Castle", "2024-01"): 5000}
    assert rows(last_of(*files, "Month,Castle,Wing ¶ 2024-02,5000,300"))["Wing", "2024-02"] == 300


def test_all_columns_are_remembered_without_later_derived_ones():
    first = {"Average": OTHER, "Abbey": CASTLE.sample(12, random_state=1).array}
    columns = first | {"Mill": OTHER[::-1].array, "% change": OTHER / 70, "Xyz": CASTLE.cumsum()}
    read = last_of(table(**first), table(**columns), columns="*")
    assert set(read.delivery.table.series) == {"Castle", "Average", "Abbey", "Mill"}
    assert [finding.rule for finding in read.findings] == ["unread"]
    again = read_as_before(table(**columns).encode, "visits.csv", Settings(columns="*"), [read.habit])
    assert set(again.delivery.table.series) == {"Castle", *columns}


@pytest.mark.parametrize("name", ["Index", "Average Joe"])
def test_a_site_is_not_dropped_for_its_name(figures, refusal, name):
    long = pd.concat({"Castle": CASTLE, name: OTHER}, names=["Site"]).rename("Visitors")
    assert figures(long.to_csv())[name]["2023-01"] == 412
    assert f"{name!r} may be a site" in refusal(table(**{name: OTHER}))
    assert list(figures(table(**{name: OTHER / 7, "Average Spend": OTHER}))) == ["Castle"]


@pytest.mark.parametrize(("castle", "index"), [(CASTLE, OTHER // 7), (CASTLE / 100, OTHER / 100)])
def test_a_small_column_named_index_is_asked_about(figures, refusal, castle, index):
    assert "'Index' may be a site" in refusal(table(Castle=castle, Index=index))
    assert list(figures(table(Castle=castle, Index=index), columns="*")) == ["Castle", "Index"]


def test_an_index_of_another_column_is_left_out_unasked(figures):
    assert list(figures(table(Index=(100 * CASTLE / CASTLE.iloc[0]).round()))) == ["Castle"]


def test_points_are_not_taken_to_group_thousands_in_a_history_of_thousands(tmp_path):
    content = (CASTLE.rename("Castle") / 1000).to_csv(sep=";", float_format="%.3f")
    assert rows(last_of(content))["Castle", "2023-01"] == 5210
    assert rows(last_of(content, unit_size=1000, file_unit=1))["Castle", "2023-01"] == 5210
    assert rows(last_of(content, unit_size=1000, decimal="."))["Castle", "2023-01"] == 5.21
    with pytest.raises(DataError, match="--decimal"):
        last_of(content, unit_size=1000)
    (path := tmp_path / "visits.csv").write_text(content)
    with pytest.raises(DataError, match="--decimal"):
        as_history(path, {"unit_size": 1000})


def test_a_column_of_one_month_beside_plain_years_is_asked_about(figures, refusal):
    content = "Month,2023,2024,Muutos 2024 ¶ Jan,5210,5890,190 ¶ Feb,4873,, ¶ Mar,6391,,"
    assert "'Muutos'" in refusal(content) and "--columns" in refusal(content)
    assert list(figures(content, columns=["2023", "2024"])["Visitors"].values()) == [5210, 4873, 6391, 5890]
    assert figures(content, columns="*")["Muutos"] == {"2024-01": 190}


def test_rooms_are_not_years_unless_a_person_says_so(figures, refusal):
    content = "Month,101,102,103 ¶ Jan,510,720,330 ¶ Feb,540,690,360"
    assert "--year" in refusal(content) and "--era" in refusal(content)
    assert figures(content, year=2024)["102"] == {"2024-01": 720, "2024-02": 690}
    assert figures(content, era="roc")["Visitors"]["2013-02"] == 690


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Site,Month,2565,2566 ¶ A,Jan,410,520 ¶ A,Feb,385,530", "Site,Month,2567 ¶ A,Jan,11205"),
        ("景點,11211,11212 ¶ A,410,520", "景點,11301 ¶ A,11205"),
        ("景點,11211,11212 ¶ A,410,520", "景點,2024-01 ¶ A,11205"),
    ],
)
def test_the_calendar_is_remembered(first, second):
    assert rows(last_of(first, second)) == {("A", "2024-01"): 11205}


def test_a_months_table_is_read_without_that_of_the_year_so_far(figures):
    def part(title, spain, italy):
        body = [["I. Europe", None, spain + italy], ["1.", "Spain", spain], ["2.", "Italy", italy]]
        return [[title], ["Country", None, "Arrivals"], *body, []]

    book = {
        "Jan": part("January 2024", 410, 730) + part("Period: January 2024", 410, 730),
        "Feb": part("February 2024", 385, 650) + part("Period: January-February 2024", 795, 1380),
    }
    read = figures(book)
    assert list(read) == ["I. Europe", "Italy", "Spain"]
    assert read["Spain"] == {"2024-01": 410, "2024-02": 385}


def test_between_semicolons_points_group_thousands_unless_a_unit_is_named(figures, refusal):
    content = CASTLE.map("{:,}".format).rename("Castle").to_csv(sep=";")
    assert "--decimal" in refusal(content)
    assert figures(content.replace(",", "."))["Castle"]["2023-01"] == 5210
    assert "--decimal" in refusal("In Tausend\n" + content.replace(",", "."))
