"""The tidy table, the index of vintages and the links, as runs are published and taken back."""

import io
import re
import shutil
import tarfile
from datetime import date
from pathlib import Path
from urllib.parse import unquote, urljoin

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import footfall
from footfall.cli import app
from footfall.errors import SettingsError
from footfall.history.panel import Panel
from footfall.report import tidy
from footfall.run import latest
from footfall.run.backfill import reconstruct
from footfall.run.pipeline import Pipeline
from footfall.run.steps import Steps
from footfall.settings import Settings
from footfall.settings.forecasting import Span
from footfall.store import Store

GROUPS = {"Old": ["Abbey", "=Barn"], "Small": ["=Barn", "Castle"]}
SETTINGS = {"model": "seasonal-naive", "groups": GROUPS, "detect": False}
RENAMED = {"rename": {"Castle": "Keep"}, "groups": {}}


@pytest.fixture(scope="module")
def sites(figures):
    """With a stated total that also holds a site which is not listed."""
    grid = figures({"Abbey": 9000, "=Barn": 4000, "Castle": 200, "Unlisted": 700}, "2020-12")
    return grid.assign(Total=grid.sum(axis=1)).drop(columns="Unlisted")


@pytest.fixture(scope="module")
def _november(tmp_path_factory, publish, sites):
    folder = tmp_path_factory.mktemp("november")
    for last in ("2020-10", "2020-11"):
        publish(folder, sites[:last], f"<b>{last}.csv", **SETTINGS)
    return folder


@pytest.fixture
def store(_november, tmp_path):
    return Store(shutil.copytree(_november, tmp_path / "store"))


def text(store, key):
    return store.backend.get(key).data.decode()


def table(store):
    return pd.read_parquet(io.BytesIO(store.backend.get("latest/tidy.parquet").data))


def vintages(store):
    """The kind of each as-of month's forecast, having checked that a plain sum is the stated total in every month."""
    rows = table(store)
    history, forecast = (footfall.load(store.address(), table=name) for name in ("history", "forecast"))
    total = pd.concat([history, forecast.rename(columns={"forecast": "value"})]).query("series == 'Total'")
    sums = rows.groupby("month").value.sum(min_count=1).dropna()
    assert dict(sums) == pytest.approx(dict(zip(total.month.dt.date, total.value, strict=True)), abs=0.03)
    assert not rows.duplicated(["series", "month", "as_of"]).any()
    return {f"{row.as_of:%Y-%m}": row.kind for row in rows.dropna(subset="ahead").itertuples()}


def standings(store):
    return re.findall(r'report\.html">([^<]+)</a>\s*<td>([^<]+)', text(store, "latest/index.html"))


def test_the_tidy_table_has_every_vintage_and_counts_nothing_twice(store):
    assert vintages(store) == {"2020-11": "forecast", "2020-10": "earlier forecast"}
    rows = table(store)
    places = rows.drop_duplicates("series").set_index("series")[["parent", "role"]].fillna("")
    assert {name: tuple(place) for name, place in places.iterrows()} == {
        "Total": ("", "total"),
        "Old": ("Total", "total"),
        "Small": ("", "cross total"),
        "Abbey": ("Old", "part"),
        "=Barn": ("Old", "part"),
        "Castle": ("Total", "part"),
        "Total (other)": ("Total", "remainder"),
    }
    children = rows.groupby(["parent", "as_of", "month"]).figure.sum()
    own = rows.set_index(["series", "as_of", "month"]).figure
    assert list(children) == pytest.approx(list(own[children.index]), abs=1e-6)
    october = rows[(rows.as_of == date(2020, 10, 1)) & (rows.series == "Castle")]
    published = footfall.load(store.address(), "2020-10").query("series == 'Castle'")
    assert list(october.ahead) == list(range(1, 13))
    assert october[["figure", "hi95"]].to_numpy() == pytest.approx(
        published[["forecast", "hi95"]].to_numpy(), abs=0.005
    )


def test_the_csv_file_is_the_same_table_with_the_figures_of_forecast_csv(store):
    rows, forecast = (pd.read_csv(store.address(f"latest/{name}.csv")) for name in ("tidy", "forecast"))
    assert list(rows) == list(table(store)) and rows.figure.tolist() == table(store).figure.tolist()
    both = forecast.merge(rows[rows.kind == "forecast"], on=["series", "month"])
    assert len(both) == len(forecast) and both.forecast.equals(both.figure)
    assert "'=Barn" in set(rows.series) and "=Barn" not in set(rows.series)
    assert pd.read_csv(store.address("latest/members.csv")).query("total == 'Small'").series.tolist() == [
        "'=Barn",
        "Castle",
    ]


@pytest.mark.parametrize("on", ["folder", "moto"])
def test_every_link_leads_to_a_file_and_the_previous_report_is_octobers(store, bucket_on, on):
    if on != "folder":
        root, store = Path(store.address()), Store(f"{bucket_on(on)}/prefix")
        for path in filter(Path.is_file, root.rglob("*")):
            if "latest" not in path.parts:
                store.backend.put(path.relative_to(root).as_posix(), path.read_bytes())
        latest.refresh(store)

    def followed(key):
        links = re.findall(r'<a [^>]*href="([^"#][^"]*)"', text(store, key))
        return [unquote(urljoin(f"/{key}", link))[1:] for link in links]

    october, november = (run.path for run in store.ledger().runs)
    seen, pending = set(), ["latest/report.html"]
    while pending:
        seen.add(key := pending.pop())
        assert store.backend.get(key), key
        pending += set(followed(key)) - seen if key.endswith(".html") else []
    assert {"latest/forecast.csv", "latest/tidy.parquet", f"{october}/report.xlsx", f"{october}/index.html"} <= seen
    assert followed("latest/previous.html") == followed(f"{november}/previous.html") == [f"{october}/report.html"]
    assert f"{october}/previous.html" not in seen
    assert "<b>2020" not in text(store, "latest/index.html")


def test_a_rollback_takes_its_month_out_of_both(store):
    assert CliRunner().invoke(app, ["rollback", "--store", store.address()]).exit_code == 0
    assert vintages(store) == {"2020-10": "forecast"}
    assert standings(store) == [("October 2020", "Current"), ("November 2020", "Withdrawn")]
    assert 'href="index.html"' in text(store, "latest/previous.html")
    assert not store.backend.get("latest/bridge.csv")


def test_a_key_that_may_not_delete_empties_a_copy_that_is_out_of_date(store, monkeypatch):
    def refuse(key):
        raise SettingsError("The server refused the key.")

    monkeypatch.setattr(store.backend, "delete", refuse)
    assert text(store, "latest/bridge.csv")
    store.rollback()
    assert text(store, "latest/bridge.csv") == ""


@pytest.mark.usefixtures("no_pages")
def test_a_withdrawn_month_stays_out_when_later_ones_come(store, publish, sites):
    pipeline = Pipeline(steps := Steps(Settings.of(**SETTINGS), store))
    pipeline.publish(steps.withdraw(Span(start="2020-11")))
    pipeline.finish()
    assert vintages(store) == {"2020-10": "forecast"}
    publish(store.address(), sites.rename(columns={"Castle": "Keep"}), **SETTINGS | RENAMED)
    assert vintages(store) == {"2020-12": "forecast", "2020-10": "earlier forecast"}
    assert store.ledger().runs[2].path in text(store, "latest/previous.html")  # October's, and not November's
    assert table(store).query("series == 'Keep'").ahead.count() == 24 and "Castle" not in set(table(store).series)
    assert [standing for _, standing in standings(store)] == ["Current", "As published then", "Withdrawn", "Replaced"]


@pytest.mark.usefixtures("no_pages")
def test_a_backfill_adds_only_the_months_that_had_no_forecast(store):
    pipeline = Pipeline(Steps(Settings.of(**SETTINGS), store))
    list(reconstruct(pipeline, Span(start="2020-09", end="2020-10")))
    pipeline.finish()
    assert vintages(store) == {
        "2020-11": "forecast",
        "2020-10": "earlier forecast",
        "2020-09": "reconstructed forecast",
    }


def test_a_store_of_release_0_1_gets_both_with_no_new_run(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "workflow/store/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    latest.refresh(store := Store(tmp_path / "store"))
    rows = table(store)
    assert rows.groupby("kind").as_of.agg(lambda months: f"{months.max():%Y-%m} {len(months)}").to_dict() == {
        "actual": "2019-11 47",
        "forecast": "2019-11 12",
        "earlier forecast": "2019-10 12",
        "reconstructed forecast": "2019-09 12",
    }
    assert rows.value[:47].sum() == footfall.load(store.address(), table="history").value.sum()
    assert len(standings(store)) == 5


def test_they_are_made_again_only_if_altered(store, monkeypatch):
    before = text(store, "latest/tidy.csv")
    store.backend.put("latest/tidy.csv", b"saved from Excel")
    latest.refresh(store)
    assert text(store, "latest/tidy.csv") == before
    monkeypatch.delattr("footfall.run.derived.tidy_files")
    latest.refresh(store)


def test_past_the_limit_whole_years_and_vintages_are_left_out_unread(sites, monkeypatch):
    monkeypatch.setattr(tidy, "MAX_ROWS", {"tidy.parquet": 130, "tidy.csv": 10})
    panel = Panel.of(sites.stack().rename("value").reset_index(), Settings.of(year_starts=4))
    months = pd.date_range("2021-01", periods=12, freq="MS")
    forecast = pd.DataFrame(
        [(name, month, 1.0) for name in sites for month in months], None, ["series", "month", "forecast"]
    )
    offered = iter([tidy.Vintage(panel.months[-1], "forecast", forecast)] * 10)
    made = tidy.tidy_files(panel, offered)
    rows, few = pd.read_parquet(io.BytesIO(made.files["tidy.parquet"])), pd.read_csv(io.BytesIO(made.files["tidy.csv"]))
    assert made.cut == ["tidy.csv", "tidy.parquet"] and len(list(offered)) == 7
    assert (rows.month.min(), rows.ahead.count()) == (date(2019, 4, 1), 120)
    assert (few.month.min(), few.ahead.count()) == ("2020-04-01", 60)


def test_parts_sum_to_a_stated_total_that_is_a_little_off_them(sites):
    grid = sites.assign(Total=sites.drop(columns="Total").sum(axis=1))
    grid.loc["2020-11":, "Total"] += [-1, 300]
    panel = Panel.of(grid.stack().rename("value").reset_index(), Settings())
    rows = pd.read_parquet(io.BytesIO(tidy.tidy_files(panel, []).files["tidy.parquet"]))
    assert rows.groupby("month").value.sum().tolist() == grid.Total.tolist()
    assert rows.query("series == 'Total (other)'").value.tolist() == [-1, 300]


def test_a_figure_that_is_still_awaited_is_marked_as_an_estimate_with_its_sum(sites):
    grid = sites.drop(columns="Total")
    grid.loc["2020-12", "Castle"] = np.nan
    panel = Panel.of(grid.stack().rename("value").reset_index(), Settings())
    rows = pd.read_parquet(io.BytesIO(tidy.tidy_files(panel, []).files["tidy.parquet"]))
    estimates = rows[rows.kind == "estimate"].set_index("series").figure
    assert estimates["Castle"] == pytest.approx(sites.Castle.iloc[-1], rel=0.1) and len(estimates) == 2
    assert estimates["All series"] == pytest.approx(rows.value[rows.month == date(2020, 12, 1)].sum())
