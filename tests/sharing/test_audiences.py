"""An audience's sites count their visitors in hundreds and every other site in tens of millions, so any leak shows."""

import base64
import gzip
import io
import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import footfall
from footfall import forecasting
from footfall.cli import app
from footfall.errors import SettingsError
from footfall.history.panel import Panel
from footfall.history.selection import Selection
from footfall.intake.verdict import Finding, Verdict
from footfall.settings import Settings

OWN = {"Abbey": 600, "Barn": 200}
OTHERS = {"Secret Castle": 70_000_000, "Secret Dock": 30_000_000, "Secret Unlisted": 9_000_000}
LARGEST = 300_000  # above any sum of the audience's own, and any month written as a number
FOLDER = "latest/audiences/north-east"
TARGET = {"series": "Shared", "year": 2020, "value": 6500}
SETTINGS = {
    "retrain": True,
    "model": "seasonal-naive",
    "audiences": {"North/East": ["Abbey", "B*"]},
    "events": [
        {"name": "Flood", "start": "2020-03", "end": "2020-06", "controls": ["Secret Dock"]},
        {"name": "Secret strike", "start": "2020-08", "end": "2020-09", "series": ["Secret Castle"]},
    ],
    "targets": [TARGET, {"series": "Abbey", "year": 2020, "value": 6000}, {"year": 2020, "value": 1.2e9}],
    "overrides": [
        {"series": ["Total"], "start": "2021-03", "total": 123_456_789, "reason": "Secret board wants 123 million"},
        {"series": ["Abbey"], "start": "2021-05", "factor": 1.1, "reason": "New cafe"},
    ],
    "scenarios": [
        {"name": "A record summer", "changes": [{"start": "2021-07", "end": "2021-08", "total": 250_000_000}]},
        {"name": "Secret fire", "changes": [{"series": ["Secret Dock"], "start": "2021-01", "factor": 0}]},
    ],
    "closures": [{"start": "2021-02", "series": ["Barn", "Secret Dock"]}],
    "spend": {"Secret Castle": 987654, "*": 2},
    "capacity": {"Abbey": 700, "Secret Castle": 75_000_000, "Total": 110_000_000},
}


@pytest.fixture(scope="module")
def store(tmp_path_factory, publish, figures):
    """Two months' runs. A group had another site in the first, and every site's May is revised in the second."""
    folder, grid = tmp_path_factory.mktemp("audiences"), figures(OWN | OTHERS, "2020-11")
    grid.loc["2020-03":"2020-06", ["Abbey", "Barn", "Secret Castle"]] //= 2

    def delivered(grid):
        return grid.assign(Total=grid.sum(axis=1)).drop(columns="Secret Unlisted")

    quiet = {"model": "seasonal-naive", "groups": {"Shared": ["Abbey", "Secret Dock"]}, "targets": [TARGET]}
    past = {"series": ["Total"], "start": "2020-11", "factor": 1.01, "reason": "Secret Dock expects 30 million"}
    publish(folder, delivered(grid[:-1]), overrides=[past], **quiet)
    grid.loc["2019-05"] += grid.loc["2019-05"] // 50
    finding = Finding("custom", "error", "Abbey has 12345678 of Secret Dock's.", "Ask.", "Abbey", "2020-11")
    verdict = Verdict((finding,), accepted="Secret Castle really had 81234567")
    publish(folder, delivered(grid), "Secret.csv", verdict, groups={"Shared": ["Abbey"]}, **SETTINGS)
    return folder


def readable(path):
    """All the text of a file, with what is packed inside it, but for a page's own code and styles."""
    if path.suffix == ".parquet":
        return pd.read_parquet(path).to_csv()
    if path.suffix == ".xlsx":
        parts = zipfile.ZipFile(path)
        texts = [parts.read(name).decode() for name in parts.namelist() if "theme" not in name]
        return re.sub("<[^>]*>", " ", " ".join(texts))
    text = path.read_text(encoding="utf-8-sig")
    packed = re.findall(r'<script type="application/gzip"[^>]*>([^<]*)</script>', text)
    text = re.sub(r"(?s)<style>.*?</style>|<script[^>]*>.*?</script>|<meta[^>]*>", "", text)
    return " ".join([text, *(gzip.decompress(base64.b64decode(data)).decode() for data in packed)])


def leaks(path):
    text = readable(path)
    numbers = re.findall(r"(?<![\w.#])\d+(?:\.\d+)?(?:e\+\d+)?(?!\w)", text)
    grouped = [number.replace(",", "") for number in re.findall(r"(?<![\w.,])\d{1,3}(?:,\d{3})+(?![\d,])", text)]
    found = [number for number in (*numbers, *(grouped if path.suffix == ".html" else ())) if float(number) > LARGEST]
    return found + re.findall(r"Secret|[mb]illion", text + path.read_bytes().decode("latin-1").replace("illion", ""))


def test_an_audiences_files_hold_nothing_of_the_others(store):
    own = sorted((store / FOLDER).iterdir())
    assert {"report.html", "report.xlsx", "forecast.csv", "impact.csv", "bridge.csv"} <= {path.name for path in own}
    assert {"targets.csv", "scenarios.csv", "overrides.csv", "revenue.csv"} <= {path.name for path in own}
    assert {path.name: leaks(path) for path in own} == {path.name: [] for path in own}
    for path in own:  # the search does find them where they are
        assert any(leak[0].isdigit() for leak in leaks(store / "latest" / path.name)), path.name
    for path in (store / FOLDER).glob("*.csv"):
        assert set(pd.read_csv(path).series) <= {"Abbey", "Barn", "Shared", "North/East"}
    links = re.findall(r'<a [^>]*href="([^"#][^"]*)"', (store / FOLDER / "report.html").read_text(encoding="utf-8"))
    assert set(links) <= {path.name for path in own}


def test_its_figures_are_those_of_the_whole_report_and_it_has_their_sum(store):
    own, whole = (pd.read_parquet(store / folder / "forecast.parquet") for folder in (FOLDER, "latest"))
    whole = whole[whole.series.isin(own.series)].reset_index(drop=True)
    pd.testing.assert_frame_equal(own.drop(columns="override"), whole.drop(columns="override"))
    assert set(own.override.dropna()) == {"New cafe", "Reason given in the full report"}
    own, whole = (
        pd.read_csv(store / folder / "scenarios.csv").query("series == 'Barn'") for folder in (FOLDER, "latest")
    )
    assert own.forecast.tolist() == whole.query("scenario != 'Secret fire'").forecast.tolist()
    own, whole = (
        pd.read_csv(store / folder / "impact.csv", index_col=["event", "series"]) for folder in (FOLDER, "latest")
    )
    assert own.index.tolist() == [("Flood", "Abbey"), ("Flood", "Barn"), ("Flood", "Shared")]
    pd.testing.assert_frame_equal(own, whole.loc[own.index], check_dtype=False)
    book = openpyxl.load_workbook(io.BytesIO((store / FOLDER / "report.xlsx").read_bytes()))
    assert book["Summary"]["A1"].value.endswith(": North/East")
    effects = {
        row[1]: dict(zip(next(book["Impact"].values), row, strict=True))["Effect"] for row in book["Impact"].values
    }
    assert effects["North/East"] == pytest.approx(own.effect.iloc[:2].sum(), abs=0.02)
    assert 'href="audiences/north-east/report.html">North/East<' in (store / "latest/index.html").read_text()


def report(store, *words):
    return CliRunner().invoke(app, ["report", "--store", str(store), *words])


def test_the_command_makes_the_same_files_with_no_training_and_no_write(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("footfall.methods.method.Method.fit_batch", None)
    before = {path: path.stat().st_mtime_ns for path in store.rglob("*")}
    page = Path(json.loads(report(store, "--series", "North/East", "--json").stdout)["report"])
    assert page == tmp_path / "footfall-report-north-east/report.html"
    assert {path.name: path.read_bytes() for path in page.parent.iterdir()} == {
        path.name: path.read_bytes() for path in (store / FOLDER).iterdir()
    }
    assert before == {path: path.stat().st_mtime_ns for path in store.rglob("*")}


def test_it_takes_one_series_an_earlier_run_and_another_language(store, tmp_path):
    words = "--series", "Barn", "--run", "2020-10", "--language", "zh", "--out", str(tmp_path)
    assert report(store, *words).exit_code == 0
    published = footfall.load(store, "2020-10").query("series == 'Barn'")
    assert pd.read_parquet(tmp_path / "forecast.parquet").hi95.tolist() == pytest.approx(published.hi95.tolist())
    assert "：Barn" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not any(leaks(path) or "Abbey" in readable(path) for path in tmp_path.iterdir())
    (tmp_path / "targets.csv").touch()
    assert "another report's targets.csv" in str(report(store, *words).exception)


def test_it_refuses_a_wrong_name_a_setting_and_a_forecast_that_it_cannot_repeat(store, monkeypatch):
    assert "--series names 'Abey', which matches no series" in str(report(store, "--series", "Abey").exception)
    assert "keeps its own horizon" in str(report(store, "--set", "horizon=3").exception)
    predict = forecasting.predict
    change = [{"start": "2021-01", "factor": 1.01}]
    monkeypatch.setattr(forecasting, "predict", lambda *given, **more: predict(*given, **more).under(change))
    assert "another forecast" in str(report(store).exception)


@pytest.mark.parametrize(
    ("patterns", "unlisted", "names"),
    [
        (["Abbey", "Barn"], 0, ["Abbey", "Barn", "Total"]),
        (["Abbey", "Barn"], 5000, ["Abbey", "Barn", "Sum"]),
        (["Abbey", "Barn"], 3, ["Abbey", "Barn", "Sum"]),  # too little for a remainder
        (["Total"], 5000, ["Abbey", "Barn", "Total (other)", "Total"]),
        (["Barn"], 0, ["Barn"]),
    ],
)
def test_a_total_that_holds_an_unlisted_site_is_shown_only_if_it_is_named(figures, patterns, unlisted, names):
    grid = figures({"Abbey": 60000, "Barn": 20000}, "2020-11")
    history = grid.assign(Total=grid.sum(axis=1) + unlisted).stack().rename("value").reset_index()
    assert Selection(Panel.of(history, Settings()), patterns, "Sum").hierarchy.names == names


@pytest.mark.usefixtures("no_pages")
def test_a_wrong_audience_stops_a_run_and_a_former_ones_files_go(tmp_path, publish, figures):
    for audiences, cause in {
        (("A b", ("x",)), ("a/B", ("y",))): "would share the folder a-b",
        (("..", ("x",)),): "cannot name a folder",
        (("North", ()),): "has no series",
        (("North", ("Abey",)),): "The audience 'North' names 'Abey'",
    }.items():
        with pytest.raises(SettingsError, match=cause):
            publish(tmp_path, figures(OWN, "2020-11"), audiences=dict(audiences))
    grid = figures(OWN | {"Gone": 50}, "2020-11")
    grid.loc["2018-01":, "Gone"] = None
    publish(tmp_path, grid, model="seasonal-naive", audiences={"North": ["Barn"], "Past": ["Gone"]})
    assert {path.parent.name for path in tmp_path.glob("latest/audiences/*/*")} == {"north"}
    publish(tmp_path, model="seasonal-naive")
    assert not list(tmp_path.glob("latest/audiences/*/*"))
