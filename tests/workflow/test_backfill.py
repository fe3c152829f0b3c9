import time
from pathlib import Path

import pandas as pd
import pytest

import footfall
from footfall.errors import SettingsError
from footfall.run import backfill
from footfall.run.backfill import Backfill
from footfall.run.cluster import LocalCluster
from footfall.settings import Settings
from footfall.store import Store, StoreError, UnavailableError


def reconstructed(store="store"):
    return Store(store).ledger().vintages("reconstructed")


@pytest.mark.slow
def test_each_month_gets_the_forecast_of_a_live_run_on_that_months_data(flows, write, prefect_api, monkeypatch):
    monkeypatch.setattr(backfill, "WORTH_WORKERS", 2)
    outcome = flows.backfill("2019-10", "2019-11", file=str(write("all.csv", last="2020-06")), retrain=True)
    (progress,) = prefect_api.post(
        "/artifacts/filter", json={"artifacts": {"type": {"any_": ["progress"]}}, "sort": "CREATED_DESC", "limit": 1}
    ).json()
    assert progress["data"] == 100
    flows.run(write("then.csv", last="2019-11"), store="live", retrain=True)
    pd.testing.assert_frame_equal(footfall.load("store", "2019-11"), footfall.load("live"), check_exact=True)

    store = Store("store")
    first, *_, refreshed = store.ledger().runs
    assert [run.status for run in store.ledger().runs] == ["live", "reconstructed", "reconstructed", "live"]
    assert (outcome.as_of, outcome.run) == ("2020-06", refreshed.path)
    for name in ("history.parquet", "forecast.csv"):
        assert store.read(first, name) == store.read(refreshed, name)
    assert len(store.read(first, "report.html")) < len(store.read(refreshed, "report.html"))


def test_a_month_sees_the_figures_as_then_delivered_and_no_later_driver(intake, write, q_city):
    true = q_city.set_index("month").value["2019-06-01"]
    intake.run(write("then.csv", last="2019-10"))
    intake.run(write("now.csv", changes={"2019-06": true + 1}))
    intake.backfill("2019-10", "2019-11", drivers=str(write("flights.csv", last="2020-12")))
    store = Store("store")
    found = {
        month: (store.table(run, "history").set_index("month").value["2019-06-01"], store.manifest(run)["figures"])
        for month, run in reconstructed().items()
    }
    assert found == {"2019-10": (true, "as then delivered"), "2019-11": (true + 1, "today's, cut at that month")}
    inputs = Backfill.of(store, store.ledger(), Settings(), drivers=q_city).inputs("2019-11")
    assert inputs.history.month.max() == pd.Timestamp("2019-11")
    assert inputs.drivers.value.tolist() == [*q_city.value[:47], *q_city.value[35:47]]


def test_an_interrupted_backfill_resumes_and_a_finished_one_does_nothing(intake, write, monkeypatch):
    intake.run(write("all.csv"))
    publish = Store.publish

    def failing(self, files, facts, **run):
        if run["as_of"] == "2019-10":
            raise StoreError("The disk is full.")
        return publish(self, files, facts, **run)

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(Store, "publish", failing)
        intake.backfill("2019-09", "2019-10")
    done = reconstructed()["2019-09"]
    assert intake.backfill("2019-09", "2019-10").reconstructed == [reconstructed()["2019-10"].path]
    assert reconstructed()["2019-09"] == done
    before = Store("store").ledger()
    assert intake.backfill("2019-09", "2019-10").status == "nothing new"
    assert Store("store").ledger() == before


def test_a_month_before_a_declared_event_or_a_grouped_series_ignores_it(office, q_city):
    late = q_city[46:52].assign(series="Annex")
    pd.concat([q_city[:52], late]).to_csv("two.csv", index=False)
    given = {"events": [{"name": "COVID-19", "start": "2020-01"}], "groups": {"All": ["Visitors", "Annex"]}}
    office.run("two.csv", **given)
    office.backfill("2019-06", "2019-06", **given)
    store = Store("store")
    assert b"COVID-19" not in store.read(reconstructed()["2019-06"], "impact.csv")
    assert b"COVID-19" in store.read(store.ledger().current, "impact.csv")


def test_wrong_months_reconstruct_nothing(intake, write):
    with pytest.raises(SettingsError, match="no run yet"):
        intake.backfill("2019-01")
    intake.run(write("all.csv"))
    for months, message in [
        (("2019-06", "2020-01"), "from 2016-01 to 2019-12"),
        (("2019-06", "2019-01"), "before it starts"),
        (("June", None), "--from: 'June' is not a month"),
    ]:
        with pytest.raises(SettingsError, match=message):
            intake.backfill(*months)
    assert reconstructed() == {}


def test_a_month_whose_live_run_held_a_withdrawn_figure_sees_todays(intake, write):
    intake.run(write("old.csv", last="2019-10"))
    intake.run(write("wrong.csv", "2019-11", "2019-11"))
    intake.run(write("dec.csv", "2019-12"))
    intake.withdraw("wrong.csv")
    past = Backfill.of(store := Store("store"), store.ledger(), Settings())
    assert [past.inputs(month).source[:5] for month in ("2019-10", "2019-11")] == ["as th", "today"]
    assert past.inputs("2019-11").as_of == "2019-10"


@pytest.mark.slow
def test_a_local_worker_tries_again_when_the_store_is_briefly_away(tmp_path):
    def work(scratch, settings, part):
        if not (tried := tmp_path / part).exists():
            tried.touch()
            raise UnavailableError("away")

    with LocalCluster.started(Store("store"), Settings(), 2) as cluster:
        assert list(cluster.map(work, ["May", "June"])) == ["May", "June"]


@pytest.mark.slow
def test_a_month_leaves_the_temporary_folder_once_it_is_taken_from_its_worker(november):
    store = Store("store")
    past = Backfill.of(store, store.ledger(), Settings(retrain=False, detect=False))
    with LocalCluster.started(store, past.settings, 2) as cluster:
        assert [draft.inputs.as_of for draft in past.drafts_on(cluster, ["2019-10"])] == ["2019-10"]
        left = [path.name for path in Path(cluster.scratch.folder).rglob("*2019-10*")]
    assert sorted(left) == ["local.forecast 2019-10.zip", "local.model 2019-10.zip"]


@pytest.mark.slow
def test_local_workers_that_are_stopped_early_leave_no_warning(recwarn):
    with LocalCluster.started(Store("store"), Settings(), 2) as cluster:
        parts = cluster.map(lambda scratch, settings, part: time.sleep(float(part)), ["0", "60", "60"])
        assert next(parts) == "0"
        parts.close()
    assert not [str(one.message) for one in recwarn if one.category is UserWarning]
