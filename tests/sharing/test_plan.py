"""A plan through a year's runs."""

import io
import json
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import footfall
from footfall.cli import app
from footfall.errors import SettingsError
from footfall.run.inputs import RunInputs
from footfall.run.published import Published

SIZES = {"Castle": 9000, "Mill": 2000, "Secret garden": 700}
SHOW = {"series": ["Mill"], "start": "2020-02", "end": "2020-06", "factor": 1.5, "reason": "=A show <b>"}
OVER = {"series": ["Castle"], "start": "2020-02", "add": 2000, "reason": "A fair"}
PLAN = {
    "model": "seasonal-naive",
    "horizon": 24,
    "groups": {"Total": ["*"]},
    "spend": 10,
    "currency": "GBP",
    "targets": [{"series": "Total", "year": 2020, "value": 145_000}],
    "overrides": [SHOW, OVER],
    "scenarios": [
        {"name": "Half", "changes": [{"series": ["Total"], "start": "2020-06", "end": "2020-09", "factor": 0.5}]},
        {"name": "Secret works", "changes": [{"series": ["Secret garden"], "start": "2020-05", "closed": True}]},
        {"name": "Snow", "changes": [{"start": "2020-02", "factor": 0.7}]},
    ],
}


@pytest.fixture(scope="module")
def grid(figures):
    """The show brought half as many again, and the fair nobody."""
    grid = figures(SIZES, "2020-03")
    grid.loc["2020-02":, "Mill"] *= 1.5
    return grid.round()


@pytest.fixture(scope="module")
def store(tmp_path_factory, publish, grid):
    """January's run, and March's in Chinese, with a second target from a file and a report for the mill."""
    folder = tmp_path_factory.mktemp("plan")
    (folder / "targets.csv").write_text("Site,2020\nSecret garden,8123\n")
    publish(folder / "store", grid[:"2020-01"], **PLAN)
    more = {"language": "zh", "targets_file": str(folder / "targets.csv"), "audiences": {"Millers": ["Mill"]}}
    return publish(folder / "store", grid, **PLAN, **more)


def read(store, name, month=None):
    return store.read(store.ledger().find(month), name)


def table(store, name, month=None):
    return pd.read_csv(io.BytesIO(read(store, f"{name}.csv", month)))


def test_a_run_publishes_what_a_notebook_gives(store, grid):
    seen = footfall.outlook(grid[:"2020-01"].stack().rename("value").reset_index(), **PLAN)
    pd.testing.assert_frame_equal(footfall.load(store.address(), "2020-01"), seen.table(), check_dtype=False)
    for name, own in {
        "targets": seen.targets(),
        "scenarios": seen.scenarios(),
        "revenue": seen.in_money().totals(),
    }.items():
        keys = [key for key in ("scenario", "series", "period") if key in own]
        published, figures = table(store, name, "2020-01").sort_values(keys), list(own.select_dtypes(float))
        assert published[figures].to_numpy() == pytest.approx(
            own.sort_values(keys)[figures].to_numpy(), 1e-3, nan_ok=True
        )


def test_an_override_is_marked_beside_the_models_figure_and_reaches_no_history(store, grid):
    rows = table(store, "forecast", "2020-01").query("month == '2020-02-01'").set_index("series")
    assert rows.forecast["Mill"] == pytest.approx(1.5 * rows.untouched["Mill"], abs=1)
    assert rows.override.fillna("").tolist() == ["A fair", "'=A show <b>", "", "'=A show <b>; A fair"]
    page = read(store, "report.html", "2020-01").decode()
    assert "The forecast includes 2 overrides" in page and "=A show &lt;b&gt;" in page and "show <b>" not in page
    assert footfall.load(store.address(), table="history").value.sum() == grid.sum().sum()


def test_a_later_run_says_how_the_chance_moved_and_which_overrides_helped_or_lapsed(store):
    before, now = table(store, "targets", "2020-01").iloc[0], table(store, "targets")
    assert now.series.tolist() == ["Total", "Secret garden"]
    assert now.previous_chance[0] == before.chance and pd.isna(now.previous_chance[1])
    assert table(store, "chances").query("series == 'Total'").chance.tolist() == [before.chance, now.chance[0]]
    assert table(store, "overrides").override.tolist() == ["'=A show <b>"]
    assert table(store, "scenarios").scenario.unique().tolist() == ["baseline", "Half", "Secret works"]
    book = openpyxl.load_workbook(io.BytesIO(read(store, "report.xlsx")))
    assert {row[0]: row[-1] for row in list(book["人工调整的效果"].values)[1:]} == {
        "=A show <b>": "更准",
        "A fair": "未见更准",
    }
    page = read(store, "report.html").decode()
    assert "人工调整“A fair”已失效" in page and "情景“Snow”涉及的月份均已过去" in page and "达成概率" in page


def test_an_audience_sees_the_plan_of_its_own_series_alone(store):
    files = [name for name in store.manifest(store.ledger().current)["files"] if name.startswith("audiences/")]
    text = "".join(read(store, name).decode() for name in files if name.endswith((".csv", ".html")))
    assert "Half" in text and "A show" in text
    assert not re.search("Secret|Castle|A fair|Total", text)


def test_a_reconstructed_month_knows_nothing_of_todays_overrides(store):
    inputs = Published.of(store).inputs
    then = RunInputs.of(inputs.state, inputs.settings, source="as then delivered").settings
    assert (then.overrides, then.scenarios, then.targets) == ((), (), inputs.settings.targets)


def test_a_new_scenario_in_the_past_stops_a_run_before_training(store, publish, monkeypatch):
    monkeypatch.delattr("footfall.forecasting.retrain")
    typo = {"name": "Typo", "changes": [{"start": "2019-06", "factor": 2}]}
    with pytest.raises(SettingsError, match="'Typo' has no month"):
        publish(store.address(), **PLAN | {"scenarios": [*PLAN["scenarios"], typo]})


def test_the_command_tries_a_scenario_on_the_published_run_and_writes_nothing(store, alone, monkeypatch):
    def scenario(*words):
        return CliRunner().invoke(app, ["scenario", "--store", store.address(), *words], catch_exceptions=False).stdout

    def stamps():
        return {path: path.stat().st_mtime_ns for path in Path(store.address()).rglob("*")}

    monkeypatch.delattr("footfall.forecasting.retrain")
    before, flags = stamps(), ["--series", "Total", "--start", "2020-06", "--end", "2020-09", "--factor", "0.5"]
    tried = pd.DataFrame(json.loads(scenario("Half", *flags, "--json", "--out", "half.csv"))["scenarios"])
    published = table(store, "scenarios").query("scenario != 'Secret works'")
    assert tried.hi95.tolist() == pytest.approx(published.hi95.tolist(), 1e-4)
    assert len(pd.read_csv("half.csv")) == 2 * 4 * 24
    Path("footfall.toml").write_text('[[scenarios]]\nname = "Shut"\nchanges = [{ start = "2020-07", closed = true }]')
    assert "Shut: everything closed in July 2020." in scenario("--language", "en")
    for words, message in {("Open",): "Choose from 'Shut'", ("--start", "2020-03", "--add", "1"): "no month"}.items():
        with pytest.raises(SettingsError, match=message):
            scenario(*words)
    Path("footfall.toml").write_text('horizon = 30\nevents = [{ name = "Storm", start = "2019-02", end = "2019-03" }]')
    assert "in August 2022" in scenario(
        "--language", "en", "--start", "2022-08", "--end", "2022-08", "--replay", "Storm"
    )
    assert stamps() == before


def test_the_change_since_the_last_forecast_keeps_to_the_next_twelve_months(store):
    assert table(store, "bridge")[["first", "last"]].iloc[0].tolist() == ["2020-04-01", "2021-03-01"]
