import re
import tomllib

import pytest

from footfall.errors import SettingsError
from footfall.settings import Settings
from footfall.settings.sources import gather, warn_if_exposed
from footfall.settings.writing import remember, template


def test_flags_overrule_variables_which_overrule_the_file(tmp_path, monkeypatch):
    (tmp_path / "footfall.toml").write_text("horizon = 3\nseed = 3\nlag_days = 3")
    monkeypatch.setenv("FOOTFALL_HORIZON", "4")
    monkeypatch.setenv("FOOTFALL_SEED", "4")
    settings = gather(flags={"horizon": "5"})
    assert (settings.horizon, settings.seed, settings.lag_days) == (5, 4, 3)


def test_a_table_in_a_variable_replaces_the_files_and_an_empty_variable_is_unset(tmp_path, monkeypatch):
    (tmp_path / "footfall.toml").write_text('horizon = 3\nrename = { Old = "New" }')
    monkeypatch.setenv("FOOTFALL_RENAME", '{"Mill": "Old Mill"}')
    monkeypatch.setenv("FOOTFALL_HORIZON", "")
    assert (gather().rename, gather().horizon, Settings().rename) == ({"Mill": "Old Mill"}, 3, {})


def test_variables_hold_lists_and_tables_as_json_and_text_as_it_is(monkeypatch):
    monkeypatch.setenv("FOOTFALL_LEVELS", "[50, 90]")
    monkeypatch.setenv("FOOTFALL_RETIRE", "Old, closed")
    monkeypatch.setenv("FOOTFALL_EVENTS", '[{"name": "Flood", "start": "2021-07"}]')
    monkeypatch.setenv("FOOTFALL_TITLE", "[2020]")
    monkeypatch.setenv("FOOTFALL_SPEND", "12.5")
    settings = gather()
    assert (settings.levels, settings.retire, settings.title, settings.spend) == (
        (50, 90),
        ("Old, closed",),
        "[2020]",
        12.5,
    )
    assert settings.events[0].start == "2021-07"


def test_paths_start_from_the_file_or_the_working_folder_as_they_were_given(tmp_path):
    (tmp_path / "office").mkdir()
    (tmp_path / "office/footfall.toml").write_text('inbox = "in"', encoding="utf-8-sig")
    settings = gather("office/footfall.toml", {"drivers": "flights.csv"})
    assert settings.inbox == str(tmp_path / "office/in")
    assert settings.store == str(tmp_path / "office/footfall-store")
    assert settings.drivers == str(tmp_path / "flights.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("horizen = 6", "did you mean 'horizon'"),
        ("horizon = 0", "setting 'horizon'"),
        ("horizon = ", "not valid TOML.*line 1|end of document"),
        ("store = 5", "setting 'store'"),
        ('timezone = "Mars/Olympus"', "not a time zone"),
        ('webhook = "hunter2"', "starts with https"),
        ('notify = ["json://a/hunter2, json://b"]', "several addresses as a list"),
        ('password = "admin:hunter2\\u5bc6"', "only ASCII"),
        ("horizon = 6\nunit_size = 10,000", "line that sets `unit_size`.*no separators"),
        ('[[events]]\nname = "Fire"\nstart = "2020-03"\ntitle = "Visits"', "'title' is no key.*move its line above"),
        ('retire = "Pier"', "'retire' is a list: write it in square brackets"),
        ('accept = "always"', "no setting 'accept'"),
    ],
)
def test_a_wrong_setting_gets_one_line(tmp_path, text, message):
    (tmp_path / "footfall.toml").write_text(text)
    with pytest.raises(SettingsError, match=message) as caught:
        gather()
    assert "\n" not in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_list_that_is_not_json_is_not_quoted(monkeypatch):
    monkeypatch.setenv("FOOTFALL_NOTIFY", "[mailtos://user:hunter2@smtp.example.org]")
    with pytest.raises(SettingsError, match="not JSON") as caught:
        gather()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "mode", "warned"),
    [('password = "a:hunter2"', 0o644, True), ('password = "a:hunter2"', 0o640, False), ("horizon = 6", 0o644, False)],
)
def test_a_secret_in_a_file_that_all_can_read_gets_a_warning(tmp_path, caplog, text, mode, warned):
    (path := tmp_path / "footfall.toml").write_text(text)
    path.chmod(mode)
    warn_if_exposed()
    assert ("can read the password" in caplog.text, "hunter2" in caplog.text) == (warned, False)


def test_a_misspelt_variable_or_a_missing_file_is_an_error(monkeypatch):
    with pytest.raises(SettingsError, match="no settings file"):
        gather("absent.toml")
    monkeypatch.setenv("FOOTFALL_STOR", "x")
    with pytest.raises(SettingsError, match=r"FOOTFALL_STOR: .*did you mean 'store'"):
        gather()


def test_the_template_sets_nothing_and_every_line_of_it_can_be_uncommented():
    text = template()
    assert tomllib.loads(text) == {}
    everything = tomllib.loads(re.sub(r"^# (\w+ = )", r"\1", text, flags=re.MULTILINE))
    assert everything.keys() == Settings.model_fields.keys()
    Settings.of(**everything)


def test_remembering_keeps_the_users_comments_and_tables(tmp_path):
    path = tmp_path / "footfall.toml"
    path.write_text('# ours\ndecimal = "."\n\n[[events]]\nname = "Flood"\nstart = "2021-07"\n')
    remember(path, {"decimal": ",", "sheet": ['表 "1"']})
    settings = gather()
    assert (settings.decimal, settings.sheet, settings.events[0].name) == (",", ('表 "1"',), "Flood")
    assert path.read_text().startswith("# ours")


def test_one_name_stands_for_a_list_of_one_series():
    (event,) = Settings.of(events=[{"name": "Fire", "start": "2020-03", "series": "Pier", "controls": "Zoo"}]).events
    assert (event.series, event.controls) == (("Pier",), ("Zoo",))


def test_a_new_unit_size_is_warned_of(intake, write, caplog):
    intake.run(write("q.csv"))
    assert "unit_size" not in caplog.text
    intake.run(unit_size=10_000)
    assert "now stands for 10,000, and in the last report for 1." in caplog.text


def test_every_setting_that_names_a_series_follows_its_rename():
    def naming(name):
        span = {"start": "2020-01", "series": [name]}
        return {
            "closures": [span],
            "events": [span | {"name": "Turkey", "controls": [name]}],
            "overrides": [span | {"factor": 2, "reason": "Turkey"}],
            "scenarios": [{"name": "Turkey", "changes": [span | {"add": 1}]}],
            "targets": [{"series": name, "year": 2025, "value": 9}],
            "expectations": [{"type": "any", "series": [name], "column": "Turkey"}],
            "groups": {"Europe": [name, "Italy"]},
            "totals": {name: ["Ankara"]},
            "audiences": {"Turkey": [name]},
            "spend": {name: 5},
            "title": "Turkey",
        }

    assert Settings.of(**naming("Turkey"), rename={"Turkey": "Türkiye"}) == Settings(
        **naming("Türkiye"), rename={"Turkey": "Türkiye"}
    )
    assert Settings.of(spend={"New": 2, "Old": 1}, rename={"Old": "New"}).spend == {"New": 2}


def test_a_file_of_targets_follows_a_rename(office, tmp_path):
    (tmp_path / "targets.csv").write_text("series,year,target\nTurkey,2025,900\n")
    settings = office.pipeline(targets_file="targets.csv", rename={"Turkey": "Türkiye"}).settings
    assert [target.series for target in settings.targets] == ["Türkiye"]
