import io

import numpy as np
import pandas as pd
import pytest

import footfall
from footfall.errors import SettingsError
from footfall.reading.targets import read_targets, with_targets_read
from footfall.settings.planning import Planning
from footfall.settings.reading import Reading

QUICK = {"model": "seasonal-naive"}


def test_a_chance_is_the_share_of_paths_that_reach_the_amount(made):
    history = made(end="2020-03")
    seen, counted = footfall.outlook(history, **QUICK), history.value[-3:].sum()
    year = seen.total("2020-01", "2020-12", levels=[60]).iloc[0]
    assert seen.chance("A", "2020-01", "2020-12", at_least=year.lo60) == pytest.approx(0.8, abs=0.002)
    assert seen.chance("A", "2020-01", "2020-12", at_least=year.hi60) == pytest.approx(0.2, abs=0.002)
    assert (
        seen.chance("A", "2020-01", "2020-12", at_least=12_000)
        == (seen.paths(months=9).sum(2) + counted >= 12_000).mean()
    )
    assert [seen.chance("A", "2020-01", "2020-03", at_least=counted + more) for more in (0, 1)] == [1, 0]


def test_a_year_to_date_is_held_against_an_ordinary_season(made, usual):
    history = made(noise=0, months=120, end="2022-07")
    history.loc[history.month.between("2020-06", "2021-08"), "value"] *= 0.1  # two of the last two years are no guide
    targets = [{"year": "2022/23", "value": 24_000}, {"year": 2021, "value": 9000}, {"year": 2020, "value": 1}]
    coming, ended = footfall.outlook(history, year_starts=4, targets=targets, spend=3, **QUICK).targets().itertuples()
    assert (coming.series, f"{coming.first:%Y-%m}", f"{coming.last:%Y-%m}") == ("A", "2022-04", "2023-03")
    assert coming.to_date == pytest.approx(usual[3:7].sum())
    assert coming.due == pytest.approx(24_000 * usual[3:7].sum() / usual.sum())
    assert coming.needed == pytest.approx(24_000 - usual[3:7].sum())
    assert coming.year_before == pytest.approx(history.value[-12:-4].sum())
    assert (coming.money, coming.money_target) == pytest.approx((3 * coming.forecast, 72_000))
    assert (ended.to_date, ended.forecast, ended.chance) == pytest.approx((*[history.value[-16:-4].sum()] * 2, 0))


def test_a_targets_worth_does_not_fall_with_a_market_that_fails_it(made):
    history = pd.concat([made(name, noise=0, end="2020-06") for name in ("Dear", "Cheap")], ignore_index=True)
    history.loc[(history.series == "Dear") & (history.month >= "2020-01"), "value"] *= 0.6
    settings = {
        "groups": {"Both": ["*"]},
        "spend": {"Dear": 30, "Cheap": 10},
        "targets": [{"year": 2020, "value": 1000}],
    }
    for month in ("2019-10", "2020-02", "2020-06"):
        table = footfall.outlook(history[history.month <= month], horizon=24, **settings, **QUICK).targets()
        assert table.money_target.item() == pytest.approx(20 * 1000)


def test_what_is_due_follows_the_targets_own_months_or_leaves_out_a_closure(made, usual):
    history = pd.concat([made(name, noise=0, end="2020-02") for name in "AB"])
    targets = [
        {"series": "A", "year": 2020, "value": 1000, "phasing": [4] + [1] * 6 + [0] * 5},
        {"series": "B", "year": 2020, "value": 1000},
    ]
    closures = [{"series": ["B"], "start": "2020-07", "end": "2020-12"}]
    due = footfall.outlook(history, targets=targets, closures=closures, **QUICK).targets().due
    assert due.tolist() == pytest.approx([500, 1000 * usual[:2].sum() / usual[:6].sum()])


def read(text, year_starts=1):
    found = read_targets(io.BytesIO(text.encode()), year_starts, Reading())
    return {(target["series"], target["year"]): target["value"] for target in found}


BOTH = {("Castle", 2026): 2020, ("Castle", 2027): 1_250_000, ("Mill", 2026): 900}


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("series,year,target\nCastle,2026,2020\nCastle,2027,1250000\nMill,2026,900\n", BOTH),
        (
            'Agreed in March 2025\n\nSite,2026,2027,Note\nCastle,2020,"1,250,000",firm\nMill,900,-,\nBy: us\n',
            BOTH,
        ),
        ("Year;Castle;Mill\n2026/27;2020;900\n2027/28;1.250.000;\n", BOTH),
        ("Year,Site,Target\n2026,Castle,2020\n,Mill,900\n2027,Castle,1250000\n", BOTH),
        ("Site,2025 actual,2026 target\nMill,800,900\n", {("Mill", 2026): 900}),
        ("Site,Year,Last year,Target\nMill,2026,800,900\n", {("Mill", 2026): 900}),
        ("Target,Year,Site\n900,2026,Mill\n5,2026,Hut\n", {("Mill", 2026): 900, ("Hut", 2026): 5}),
        ("No,Site,2026\n1,Mill,900\n", {("Mill", 2026): 900}),
        ("Site,Target,Year\nMill,2000,2026\n", {("Mill", 2026): 2000}),
        ("景区,2026年\n古城,450\n", {("古城", 2026): 450}),
        ("Year,Target\n2026,45000000\n", {(None, 2026): 45e6}),
        ("Site,Kind,2026\nMill,Adults,5\n,Children,6\n", {("Mill / Adults", 2026): 5, ("Mill / Children", 2026): 6}),
    ],
)
def test_targets_by_year_are_read_in_any_layout(text, targets):
    assert read(text) == targets


@pytest.mark.parametrize(
    ("headings", "cells", "targets"),
    [
        ("Site,Actual,Target", "Mill,700,900", {("Mill", 2026): 10_800}),
        ("Last year,Budget", "700,900", {(None, 2026): 10_800}),
        ("Site,Admissions", "Mill,900", {("Mill", 2026): 10_800}),
        ("Mill,Target Field,% change", "4167,900,3", {("Mill", 2026): 50_004, ("Target Field", 2026): 10_800}),
    ],
)
def test_a_budget_by_month_is_what_is_headed_so_however_flat(headings, cells, targets):
    assert read(f"Month,{headings}\n" + "".join(f"2026-{month:02},{cells}\n" for month in range(1, 13))) == targets


def test_a_budget_by_month_gives_a_years_target_and_its_phasing(tmp_path):
    months = pd.date_range("2026-04", periods=12, freq="MS", name="Month")
    pd.DataFrame({"Castle": 100 * np.arange(1, 13), "Mill": 50}, months).to_excel(tmp_path / "budget.xlsx")
    castle, mill = with_targets_read(Planning(targets_file=str(tmp_path / "budget.xlsx"), year_starts=4)).targets
    assert (castle.series, castle.year, castle.value, castle.phasing[:2], mill.value) == (
        "Castle",
        2026,
        7800,
        (100, 200),
        600,
    )
    with pytest.raises(footfall.SettingsError, match=r"'targets_file'.*'Castle' has 9 of the twelve months"):
        with_targets_read(Planning(targets_file=str(tmp_path / "budget.xlsx")))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Site,2026\nMill,about a million\nCastle,5\n", r"'about a million' \(cell B2\) is not a number"),
        ("Site,Target\nMill,900\n", "holds no target. Give it the columns"),
        ("Targets (thousands)\nSite,2026\nMill,450\n", "unit_size = 1000"),
        ("Site,2026\nMill,5%\n", "not a number"),
    ],
)
def test_a_wrong_file_of_targets_is_explained(text, words):
    with pytest.raises(footfall.DataError, match=words):
        read(text)


def test_an_argument_of_the_wrong_kind_is_named(made):
    seen = footfall.outlook(made(), **QUICK)
    with pytest.raises(SettingsError, match="Give the changes as a list"):
        seen.under(None)
    with pytest.raises(SettingsError, match="Give one name"):
        seen.chance(["A"], "2020-01", "2020-12", at_least=1)


@pytest.mark.parametrize(("end", "years"), [("2020-03", []), ("2020-06", ["current year"])])
def test_scenarios_of_a_short_horizon_cover_the_periods_that_it_holds(made, end, years):
    half = {"name": "Half", "changes": [{"start": "2020-07", "factor": 0.5}]}
    seen = footfall.outlook(made(end=end), horizon=6, scenarios=[half], **QUICK)
    rows = seen.scenarios().query("scenario == 'Half'")
    assert rows.period.tolist() == ["next 6 months", *years]
    assert rows.difference.iloc[0] == pytest.approx(-seen.expected.at["A", pd.Timestamp("2020-07")] / 2)
