"""A museum group's 2020 in five deliveries: a wrong file, a revision, a new site, a lockdown and a closure."""

import numpy as np
import pandas as pd
import pytest

import footfall

MONTHS = pd.date_range("2016-01", "2020-08", freq="MS", name="Month")
SIZES = {"Castle": 40_000, "Gallery": 20_000, "Mill": 9_000, "Abbey": 5_000}


def test_a_museum_groups_year(office, tmp_path):
    season = 1 + 0.3 * np.sin(MONTHS.month.to_numpy()[:, None] * np.pi / 6)
    noise = np.random.default_rng(0).lognormal(0, 0.02, (len(MONTHS), len(SIZES)))
    usual = pd.DataFrame(season * noise * list(SIZES.values()), MONTHS, list(SIZES)).round()
    visits = usual.copy()
    visits.loc[:"2020-01", "Abbey"] = np.nan
    visits.loc["2020-04":"2020-06"] = 0
    visits.loc["2020-07":] //= 4
    visits.loc["2020-07":, ["Gallery", "Mill", "Abbey"]] = np.nan
    file, settings = tmp_path / "visits.xlsx", {"groups": {"Ours": ["*"]}}

    def deliver(table):
        table.dropna(axis=1, how="all").to_excel(file, engine="xlsxwriter")
        return office.run(file, store="store", **settings)

    assert deliver(visits[:"2020-01"]).status == "published"

    visits.loc["2019-12", "Mill"] += 300
    wrong = visits[:"2020-02"].copy()
    wrong.loc["2020-02", "Castle"] *= 10
    assert deliver(wrong).status == "refused"
    text = deliver(visits[:"2020-02"]).summary
    assert "Like for like, without Abbey" in text and "only the members that both forecasts hold" in text
    assert "Mill, 2019-12" in text and "Abbey, 2020-02" in text

    settings["events"] = [{"name": "COVID-19", "start": "2020-04"}]
    assert "too uncertain for one figure" in deliver(visits[:"2020-06"]).summary

    settings["closures"] = [{"start": "2020-07", "end": "2022-12", "series": ["Gallery", "Mill", "Abbey"]}]
    outcome = deliver(visits)
    assert outcome.as_of == "2020-08" and "planned closure are not counted" in outcome.summary
    forecast = footfall.load("store").groupby("series").forecast.sum()
    assert forecast.Ours == forecast.Castle > 0
    effect = pd.read_csv("store/latest/impact.csv", index_col="series").effect
    assert effect.Ours == pytest.approx(effect.drop("Ours").sum())
    assert effect.Ours == pytest.approx((visits - usual)["2020-04":].sum().sum(), rel=0.1)
