"""A small monthly file joins the series that the first, full file began, or is stopped."""

import pytest

from footfall.expectations import judge
from footfall.intake.merging import merge
from footfall.reading import parse
from footfall.settings.gate import Gate
from footfall.settings.reading import Reading

pytestmark = pytest.mark.usefixtures("plain_suites")


def table(text):
    return parse(text.replace(" ¶ ", "\n").encode(), "visits.csv", Reading()).table


def history(headings, sizes):
    rows = [f"{name}2019-{month:02},{size + month}" for name, size in sizes.items() for month in range(1, 13)]
    return merge(None, table("\n".join([headings, *rows])), Gate()).history


ONE = history("Month,Admissions", {"": 1000})
SITES = history("Site,Month,Visits", {"Castle,": 9000, "Abbey,": 1000, "Mill,": 100})
KINDS = history(
    "Site,Type,Month,Visits",
    {"Castle,Adults,": 9000, "Castle,Children,": 3000, "Abbey,Adults,": 1000, "Abbey,Children,": 300},
)


@pytest.mark.parametrize(
    ("rows", "meant"),
    [
        ("Castle,Adults,2020-01,9100 ¶ Castle,Children,2020-01,3100", ["Castle / Adults", "Castle / Children"]),
        ("Abbey,Adults,2020-01,1100 ¶ Castle,Adults,2020-01,9100", ["Abbey / Adults", "Castle / Adults"]),
        ("Abbey,Children,2020-01,320", ["Abbey / Children"]),
    ],
)
def test_a_key_with_one_value_this_month_still_finds_the_stored_names(rows, meant):
    delivery, settings = table(f"Site,Type,Month,Visits ¶ {rows}"), Gate(warn_only=["missing"])
    merged = merge(KINDS, delivery, settings).history
    assert judge(delivery, KINDS, settings).passed
    assert merged.series[merged.month == "2020-01"].tolist() == meant


@pytest.mark.parametrize(
    ("stored", "text", "new", "old"),
    [
        (ONE, "Month,Visits ¶ 2020-01,1020", "Visits", "Admissions"),
        (SITES, "Month,Castle,Priory,Mill ¶ 2020-01,9100,1020,120", "Priory", "Abbey"),
        (SITES, "Month,Castle,Abby,Mill ¶ 2020-01,910,12,3", "Abby", "Abbey"),
    ],
    ids=["another heading", "another name", "a misspelling in a collapse"],
)
def test_a_changed_name_is_stopped_and_the_remedy_joins_it(stored, text, new, old):
    (finding,) = judge(table(text), stored, Gate()).errors
    assert (finding.rule, finding.series) == ("replaced", new)
    assert f'"{new}" = "{old}"' in finding.remedy
    renaming = Gate(rename={new: old})
    assert judge(table(text), stored, renaming).passed
    assert set(merge(stored, table(text), renaming).history.series) == set(stored.series)


def test_another_sites_file_does_not_join_a_stored_sites_series():
    delivery = table("Site,Type,Month,Visits ¶ Zoo,Adults,2020-01,9100 ¶ Zoo,Children,2020-01,3100")
    assert not judge(delivery, KINDS, Gate()).passed


@pytest.mark.parametrize(("stored", "text"), [(ONE, "2019-12,1020"), (SITES, "Month,Visits ¶ 2020-01,1020")])
def test_a_file_that_could_be_any_series_is_stopped_with_no_rename_suggested(stored, text):
    (finding,) = judge(table(text), stored, Gate()).errors
    assert finding.rule == "unnamed" and "rename" not in finding.remedy


def test_one_site_may_close_as_an_unlike_one_opens():
    assert judge(table("Month,Castle,Zoo,Mill ¶ 2020-01,9100,50000,120"), SITES, Gate()).passed
