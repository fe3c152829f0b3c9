import io
import shutil
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

import footfall
from footfall import forecasting

SITES = {"Abbey": 9000, "Barn": 4000, "Castle": 2000}
CAUSES = ["new_figures", "revisions", "settings"]


@pytest.fixture(scope="module")
def sites(figures):
    """With a stated total that also holds a site which is not listed."""
    grid = figures(SITES | {"Unlisted": 700}, "2020-11")
    return grid.assign(Total=grid.sum(axis=1)).drop(columns="Unlisted")


@pytest.fixture(scope="module")
def _october(tmp_path_factory, publish, sites):
    return publish(tmp_path_factory.mktemp("october"), sites[:-1]).address()


@pytest.fixture
def bridged(_october, tmp_path, publish, monkeypatch):
    """November's bridge, which is checked to run from one published forecast to the other, and to add up."""

    def made(grid, **settings):
        calls, predict = [], forecasting.predict
        monkeypatch.setattr(forecasting, "predict", lambda *given, **more: calls.append(1) or predict(*given, **more))
        publish(shutil.copytree(_october, tmp_path / "store"), grid, **settings)
        table = footfall.load(tmp_path / "store", table="bridge").set_index("series")
        assert {f"{row.first:%Y-%m} {row.last:%Y-%m}" for row in table.itertuples()} == {"2020-12 2021-10"}
        for column, month in (("previous", "2020-10"), ("forecast", "2020-11")):
            rows = footfall.load(tmp_path / "store", month).query("'2020-12' <= month <= '2021-10'")
            sums = rows.groupby("series").forecast.sum().rename(settings.get("rename", {}))
            assert dict(table[column][sums.index]) == pytest.approx(dict(sums))
        table = table.drop(columns=["first", "last"])
        assert list(table.previous + table[CAUSES].sum(axis=1)) == pytest.approx(list(table.forecast), abs=1e-6)
        parts = table.drop(["Total", *settings.get("groups", ())])
        assert dict(parts.sum()) == pytest.approx(dict(table.loc["Total"]), abs=1e-6)
        return table, len(calls) - 1

    return made


def changed(sites, name, months, factor):
    grid = sites.copy()
    more = (grid.loc[months, name] * (factor - 1)).round()
    grid.loc[months, name] += more
    grid.loc[months, "Total"] += more
    return grid


def test_in_the_usual_month_all_is_due_to_new_figures_and_nothing_is_forecast_again(bridged, sites, tmp_path):
    table, again = bridged(changed(sites, "Barn", slice("2020-11", None), 0.85), title="Another title")
    assert again == 0 and not table[["revisions", "settings"]].to_numpy().any()
    assert table.new_figures.drop("Total").idxmin() == "Barn"
    book = openpyxl.load_workbook(io.BytesIO((tmp_path / "store/latest/report.xlsx").read_bytes()))
    rows = {row[0]: row[3:] for row in book["What moved the forecast"].values}
    assert rows["Barn"] == pytest.approx(tuple(table.loc["Barn"]))


def test_a_revision_and_a_closure_are_each_charged_to_their_own_site_and_cause(bridged, sites):
    closure = {"start": "2021-03", "end": "2021-04", "series": ["Castle"]}
    revised = changed(sites, "Barn", slice("2019-01", None), 1.2)
    table, again = bridged(revised, closures=[closure], groups={"Small": ["Barn", "Castle"]})
    assert again == 2
    assert table.revisions["Barn"] / table.previous["Barn"] == pytest.approx(0.2, abs=0.03)
    assert abs(table.new_figures["Barn"]) < 0.03 * table.previous["Barn"]
    assert table.settings["Castle"] == pytest.approx(-sites.Castle["2020-03":"2020-04"].sum(), rel=0.1)
    # Reconciling lets each site move the others a little.
    shares = table.div(table.previous, axis=0).abs()
    assert max(*shares.settings[["Abbey", "Barn"]], *shares.revisions[["Abbey", "Castle"]]) < 0.02
    assert dict(table.loc["Small"]) == pytest.approx(dict(table.loc[["Barn", "Castle"]].sum()))


def test_a_retired_site_leaves_by_settings_and_a_renamed_one_stays(bridged, sites):
    table, _ = bridged(sites.rename(columns={"Barn": "Byre"}), retire=["Castle"], rename={"Barn": "Byre"})
    assert table.forecast["Castle"] == 0 and table.settings["Castle"] == pytest.approx(
        -table.previous["Castle"], rel=0.05
    )
    assert "Barn" not in table.index and table.forecast["Byre"] == pytest.approx(table.previous["Byre"], rel=0.05)
    assert not table.revisions.any()


def test_what_a_new_release_moves_is_not_charged_to_the_figures(bridged, sites, monkeypatch):
    predict = forecasting.predict

    def higher(*given, **more):
        made = predict(*given, **more)
        return replace(made, distribution=made.distribution.scaled(np.array(1.5)))

    monkeypatch.setattr(forecasting, "predict", higher)
    monkeypatch.setattr("footfall.provenance.fingerprint", lambda: "other weights")
    table, _ = bridged(sites)
    assert list(table.settings) == pytest.approx(list(0.5 * table.previous))
