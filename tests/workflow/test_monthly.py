import os
from pathlib import Path

import pandas as pd
import pytest

import footfall
from footfall import forecasting
from footfall.errors import SettingsError
from footfall.store import Store, StoreError, connect

COVID = [{"name": "COVID-19", "start": "2020-01"}]


def value(month, store="store", run=None):
    return footfall.load(store, run, "history").set_index("month").value[month]


def manifest(store="store"):
    return Store(store).manifest(Store(store).ledger().current)


def test_a_run_publishes_what_the_python_api_gives(office, write, address, q_city):
    file = write("q.csv")
    outcome = office.run(file, store=address)
    assert (outcome.status, outcome.as_of) == ("published", "2019-12")
    expected = footfall.forecast(q_city[:48], retrain=False)
    pd.testing.assert_frame_equal(footfall.load(address)[expected.columns], expected, check_dtype=False)
    assert set(manifest(address)["files"]) >= {
        *("history.parquet", "validation.json", "model.safetensors", "forecast.csv", "forecast.parquet"),
        *("impact.csv", "report.html", "report.xlsx"),
    }
    assert connect(address).get(manifest(address)["deliveries"][0]["file"]).data == file.read_bytes()


def test_a_file_in_two_parts_gives_the_forecast_of_the_whole_and_again_is_nothing_new(
    office, write, no_training, tmp_path, snapshot
):
    office.run(write("whole.csv"), store="whole", retrain=True)
    office.run(write("most.csv", last="2019-11"))
    office.run(last := write("last.csv", first="2019-12"), retrain=True)
    pd.testing.assert_frame_equal(footfall.load("store"), footfall.load("whole"), check_exact=True)
    before = snapshot(tmp_path / "store")
    no_training()
    assert office.run(last, retrain=True).status == "nothing new"
    assert snapshot(tmp_path / "store") == before
    assert office.run("whole.csv", retrain=True, lag_days=1, accelerator="cpu").status == "nothing new"


def test_a_corrected_file_under_the_same_name_is_a_new_run_and_a_stale_one_does_not_undo_it(intake, write, q_city):
    true = q_city.set_index("month").value["2019-06-01"]
    first = intake.run(write("q.csv"))
    assert intake.run(write("q.csv", changes={"2019-06": true + 1})).status == "published"
    assert (value("2019-06-01"), value("2019-06-01", run=first.run)) == (true + 1, true)
    assert footfall.load("store", table="revisions")[["old", "new"]].values.tolist() == [[true, true + 1]]
    assert intake.run(write("stale.csv", last="2019-10")).status == "refused"
    assert intake.run("stale.csv", accept="The correction was the mistake").status == "published"
    assert value("2019-06-01") == true


def test_a_changed_event_or_drivers_file_republishes_with_no_new_file(office, write, tmp_path):
    office.run(write("q.csv", last="2020-06"))
    assert office.run(events=COVID).status == "published"
    assert "COVID-19" in (tmp_path / "store/latest/impact.csv").read_text()
    assert "q.csv" in Store("store").read(Store("store").ledger().current, "validation.json").decode()
    flights = pd.DataFrame({"month": pd.period_range("2016-01", "2021-06", freq="M"), "flights": range(66)})
    flights.to_csv(drivers := "flights.csv", index=False)
    assert office.run(drivers=drivers).status == "published"
    assert office.run(drivers=drivers).status == "nothing new"
    flights.replace({"flights": {65: 1}}).to_csv(drivers, index=False)
    assert office.run(drivers=drivers).status == "published"


def test_an_accepted_delivery_keeps_its_reason_in_the_manifest_and_the_report(office, november, write, tmp_path):
    huge = write("dec.csv", first="2019-12", changes={"2019-12": 70_000})
    assert office.run(huge).status == "refused"
    assert office.run(huge, accept="A world fair").status == "published"
    assert manifest()["accepted"] == {"dec.csv": "A world fair"}
    assert "A world fair" in (tmp_path / "store/latest/report.html").read_text()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"groups": {"All": ["Vistors"]}}, "'Vistors', which matches no series"),
        ({"events": [{"name": "Flood", "start": "2019-01", "series": ["Vistors"]}]}, "matches no series"),
        ({"drivers": "absent.csv"}, "absent.csv"),
        ({"store": "s3://absent/x"}, "no bucket 'absent'"),
    ],
)
def test_a_wrong_setting_stops_the_run_before_any_training(office, write, bucket_on, no_training, given, message):
    bucket_on("moto")
    no_training()
    with pytest.raises(SettingsError, match=message):
        office.run(write("q.csv"), **given)


def test_drivers_that_end_too_soon_are_a_wrong_setting_and_the_delivery_waits(office, write, monkeypatch):
    write("inbox/q.csv")
    with monkeypatch.context() as patch, pytest.raises(SettingsError, match=r"flights\.csv.*no value for 2020-12"):
        patch.setattr(forecasting, "retrain", lambda *_: pytest.fail("it trained"))
        office.run(inbox="inbox", drivers=str(write("flights.csv", last="2020-11")))
    assert office.run(inbox="inbox", drivers=str(write("flights.csv", last="2020-12"))).status == "published"


def test_settings_may_name_series_that_a_later_file_in_the_queue_brings(intake, write, q_city):
    write("inbox/november.csv", last="2019-11")
    last = q_city[47:48]
    others = [last.assign(series=name, value=value) for name, value in {"Annex": 5, "Shop": 7, "All": 9000}.items()]
    pd.concat([last, *others]).to_csv("inbox/december.csv", index=False)
    given = {
        "inbox": "inbox",
        "rename": {"Annex": "Wing"},
        "totals": {"All": ["Visitors", "Wing"]},
        "groups": {"Both": ["Visitors", "Wing"]},
        "expectations": [{"type": "expect_column_values_to_not_be_null", "column": "value", "series": ["Wing"]}],
    }
    with pytest.raises(SettingsError, match="'Shpo', which matches no series"):
        intake.run(retire=["Shpo"], **given)
    assert len(intake.run(retire=["Shop"], **given).published) == 2
    assert set(footfall.load("store", table="history").series) == {"All", "Visitors", "Wing"}


def test_a_correction_is_not_undone_by_an_older_export_that_waited_with_it(intake, write, q_city):
    true = q_city.set_index("month").value["2019-06-01"]
    intake.run(write("q.csv", last="2019-11"))
    os.utime(write("inbox/export.csv"), (0, 0))
    write("inbox/correction.csv", "2019-06", "2019-06", {"2019-06": true + 1})
    assert (intake.run(inbox="inbox").as_of, value("2019-06-01")) == ("2019-12", true + 1)


def test_a_dry_run_writes_the_report_and_leaves_the_store(office, november, write, tmp_path, snapshot):
    before = snapshot(tmp_path / "store")
    outcome = office.run(write("dec.csv", first="2019-12"), write("bad.csv", changes={"2016-01": -1}), dry_run="trial")
    assert (outcome.status, outcome.report) == ("refused", str(tmp_path / "trial/report.html"))
    assert pd.read_parquet("trial/forecast.parquet").month.min() == pd.Timestamp("2020-01")
    assert snapshot(tmp_path / "store") == before


def test_a_run_whose_forecasts_did_worse_than_the_seasonal_naive_says_so(office, q_city, tmp_path):
    # Three like years, except for a slump in the last months seen; the year after is as the year before.
    year = q_city.value[36:48].tolist()
    table = pd.DataFrame({"month": pd.period_range("2016-01", periods=54, freq="M"), "value": (year * 5)[:54]})
    table.loc[42:47, "value"] *= 0.5
    table["value"] += table.index / 100
    table[:48].to_csv("slump.csv", index=False)
    table[48:].to_csv("after.csv", index=False)
    assert not office.run("slump.csv", accept="true").worse_than_seasonal_naive
    outcome = office.run("after.csv", accept="true")
    assert outcome.worse_than_seasonal_naive
    assert "worse than the seasonal naive" in outcome.headline


def test_a_store_that_vanishes_is_not_taken_for_a_new_one(office, write, tmp_path, monkeypatch, snapshot):
    write("inbox/november.csv", last="2019-11")
    office.run(inbox="inbox")
    write("inbox/december.csv", first="2019-12")
    retrain = forecasting.retrain

    def unmounting(*arguments):
        (tmp_path / "store").rename("share")
        (tmp_path / "store").mkdir()
        return retrain(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(forecasting, "retrain", unmounting)
        for _ in ("in mid-run", "before the run"):
            with pytest.raises(StoreError, match="held runs, and is now empty or gone") as caught:
                office.run(inbox="inbox")
    assert snapshot(tmp_path / "store") == {}
    Path(str(caught.value).partition("delete ")[2].removesuffix(".")).unlink()
    assert len(office.run(inbox="inbox").published) == 2


def test_figures_within_the_lag_are_waited_for(intake, tmp_path, q_city):
    (tmp_path / "inbox").mkdir()
    assert intake.run(inbox="inbox").status == "nothing new"
    months = pd.period_range(end=pd.Timestamp.now().to_period("M") - 1, periods=36)
    q_city[:36].assign(month=months).to_csv("inbox/recent.csv", index=False)
    assert [intake.run(inbox="inbox").status for _ in range(2)] == ["published", "nothing new"]
