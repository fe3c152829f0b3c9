import io
import re

import numpy as np
import pandas as pd
import pytest

import footfall
from footfall.report.formats import as_csv

PLAN = {
    "overrides": [{"series": ["Barn"], "start": "2020-12", "factor": 1.111, "reason": "A fair"}],
    "scenarios": [{"name": "Rain", "changes": [{"start": "2020-11", "end": "2021-02", "factor": 0.777}]}],
    "spend": 3.33,
    "targets": [{"series": name, "year": year, "value": 1} for name in ("All", "Barn") for year in (2019, 2020)],
}


@pytest.mark.parametrize(("unit", "decimals"), [(1000, 0), (1e-4, 4)])
@pytest.mark.usefixtures("no_pages")
def test_the_csv_files_have_few_decimals_and_add_up_exactly(tmp_path, publish, figures, unit, decimals):
    grid = figures({"Abbey": 90000, "Barn": 4000, "Castle": 200}, "2020-09")
    grid.loc["2020-03":"2020-06"] //= 2
    grid *= unit
    event = {"name": "Flood", "start": "2020-03", "end": "2020-06"}
    publish(tmp_path, grid, model="seasonal-naive", groups={"All": ["*"]}, events=[event], **PLAN)
    months, totals, impact = (pd.read_csv(tmp_path / f"latest/{name}.csv") for name in ("forecast", "totals", "impact"))
    assert max(map(len, re.findall(r"\.(\d+)", (tmp_path / "latest/forecast.csv").read_text())), default=0) == decimals

    def same(one, other):
        return np.allclose(one, other, rtol=0, atol=10.0**-decimals / 1000)

    by_month, by_period = (
        table.pivot(index="series", columns=key, values="forecast")
        for table, key in ((months, "month"), (totals, "period"))
    )
    for table in (by_month, by_period, impact.set_index("series")[["actual", "expected", "effect"]]):
        assert same(table.drop("All").sum(), table.loc["All"])
    assert same(by_month.sum(axis=1), by_period["next 12 months"])
    assert same(
        by_month.iloc[:, :3].sum(axis=1).drop("All") + grid.loc["2020"].sum(), by_period["current year"].drop("All")
    )
    rain, revenue = (pd.read_csv(tmp_path / f"latest/{name}.csv") for name in ("scenarios", "revenue_months"))
    for table, keys in ((months, "month"), (rain, ["scenario", "period"]), (revenue, "month")):
        columns = table.columns.intersection(["forecast", "untouched", "difference"])
        sums = (rows.groupby(keys)[columns].sum() for _, rows in table.groupby(table.series == "All"))
        assert same(*sums)
    assert rain.query("scenario == 'baseline'").forecast.sum() == pytest.approx(totals.forecast.sum(), rel=1e-13)
    targets, worth = (pd.read_csv(tmp_path / f"latest/{name}.csv") for name in ("targets", "revenue"))
    keys, figures = ["series", "first", "last"], ["forecast", "untouched", "lo80", "hi95"]
    assert len(targets.merge(totals, on=keys + figures)) == 2
    assert len(targets.merge(worth, left_on=[*keys, "money", "money_lo95"], right_on=[*keys, "forecast", "lo95"])) == 2
    assert same(impact.actual - impact.expected, impact.effect)
    assert (months.lo80 <= months.forecast).all() and (months.forecast <= months.hi80).all()
    assert list(months.forecast) == pytest.approx(list(footfall.load(tmp_path).forecast), abs=1.5 * 10.0**-decimals)


def test_any_other_figure_is_rounded_by_its_size_and_a_delivered_one_is_not():
    table = pd.DataFrame(
        {"made": [1e6 / 3, 100 / 3, -1 / 300, -1e-17, np.nan], "given": [1234567.25, 0.1 + 0.2, 0, 7, 8]}
    )
    assert pd.read_csv(io.BytesIO(as_csv(table)), dtype=str).fillna("").to_dict("list") == {
        "made": ["333333", "33.33", "-0.00333", "0", ""],
        "given": ["1234567.25", "0.3", "0", "7", "8"],
    }


def test_large_figures_have_no_exponent():
    table = pd.DataFrame({"whole": [46e9, 7, np.nan], "split": [123456789012.3, 0, -0.1]})
    assert as_csv(table, rounded=True).decode().split()[1:] == ["46000000000,123456789012.3", "7,0.0", ",-0.1"]


def test_trillions_of_yen_get_no_decimals():
    table = pd.DataFrame({"rounded": [15861921915633.0, 3102074008223.0], "raw": [10752276633298.3164, 2.2e12]})
    assert as_csv(table).split()[1:] == [b"15861921915633,10752276633298", b"3102074008223,2200000000000"]
