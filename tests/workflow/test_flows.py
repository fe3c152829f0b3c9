"""What surrounds a run, with Prefect or without: states, retries, the time limit and the webhook."""

import asyncio
import json
import os
import weakref
from datetime import UTC, datetime

import pytest
from starlette.requests import Request
from starlette.responses import Response
from starlette.testclient import TestClient

from footfall import forecasting
from footfall.errors import FootfallError, SettingsError
from footfall.flows.middleware import retrying
from footfall.intake import habits
from footfall.intake.lateness import today
from footfall.settings import Settings
from footfall.store import Store, UnavailableError
from footfall.store.folder import Folder


def latest_flow_run(api):
    return api.post("/flow_runs/filter", json={"sort": "START_TIME_DESC", "limit": 1}).json()[0]


def test_a_refusal_names_the_row_and_changes_nothing_else(
    flows, november, write, tmp_path, no_training, prefect_api, snapshot
):
    before = snapshot(tmp_path / "store")
    no_training()
    outcome = flows.run(write("bad.csv", first="2019-12", changes={"2019-12": -5}), horizon=6)
    assert (outcome.status, outcome.exit_status) == ("refused", 3)
    assert "row 2" in str(outcome).lower()
    changed = {name for name, data in snapshot(tmp_path / "store").items() if before.get(name) != data}
    assert sorted(name.split("/")[0] for name in changed) == ["deliveries", "latest.json", "refused", "refused"]
    assert Store("store").ledger().run == json.loads(before["latest.json"])["run"]
    assert latest_flow_run(prefect_api)["state_name"] == "Refused"


def test_the_inbox_catches_up_tells_each_thing_once_and_respects_a_rollback(
    flows, write, webhook, monkeypatch, prefect_api
):
    monkeypatch.setenv("FOOTFALL_WEBHOOK", webhook.url)
    write("inbox/z.csv", last="2019-09")
    write("inbox/october.csv", "2019-10", "2019-10")
    write("inbox/november.csv", "2019-11", "2019-11", {"2019-11": -1})
    assert flows.run(inbox="inbox").status == "refused"
    assert [run.as_of for run in Store("store").ledger().runs] == ["2019-09", "2019-10"]

    write("inbox/november.csv", "2019-11", "2019-11")
    assert flows.run(inbox="inbox").as_of == "2019-11"
    shown = latest_flow_run(prefect_api)
    assert (shown["name"], shown["state_name"]) == (
        f"late · as of 2019-11, published {datetime.now(UTC):%F}",
        "Published",
    )

    Store("store").rollback()
    for _ in range(2):
        outcome = flows.run(inbox="inbox")
        assert (outcome.status, outcome.as_of, outcome.exit_status) == ("data late", "2019-10", 0)
    assert latest_flow_run(prefect_api)["state_name"] == "Data late"
    assert flows.run("inbox/november.csv").as_of == "2019-11"

    expected = ["as of 2019-09", "as of 2019-10", "november.csv", "as of 2019-11", "2019-11 are late", "as of 2019-11"]
    assert len(webhook.said) == len(expected)
    assert all(part in said for part, said in zip(expected, webhook.said, strict=True))


def test_a_refusal_keeps_each_look_red_until_it_is_accepted_by_its_name(flows, november, write, prefect_api):
    job = {"inbox": "inbox", "url": "https://footfall.example.org"}
    write("inbox/december.csv", "2019-12", changes={"2019-12": 75_000})
    for state in ("Refused", "Still refused"):  # the second is also what Retry does
        flows.run(**job)
        shown = latest_flow_run(prefect_api)
        assert (shown["state_name"], shown["state_type"]) == (state, "FAILED")
        assert shown["name"].startswith("waiting on december.csv · as of 2019-11, published 20")
        assert "accept or dismiss: https://footfall.example.org/footfall/" in shown["state"]["message"]

    outcome = flows.run("december.csv", accept="A festival", **job)
    shown = latest_flow_run(prefect_api)
    assert (shown["state_name"], shown["state_type"]) == ("Published", "COMPLETED")
    assert shown["state"]["message"].endswith(f"https://footfall.example.org/store/{outcome.run}/report.html")


def test_only_the_current_forecast_is_the_newest_artifact(flows, write, prefect_api, tmp_path):
    job = {"name": "artifacts", "model": "seasonal-naive"}

    def newest():
        return prefect_api.get("/artifacts/artifacts-forecast/latest").json()["description"]

    november = flows.run(write("q.csv", last="2019-11"), **job).run
    flows.run(write("dec.csv", "2019-12"), dry_run=str(tmp_path / "dry"), **job)
    assert november in newest()
    assert flows.run("dec.csv", **job).run in newest()

    from footfall.tasks.monitoring import retract_withdrawn

    Store("store").rollback()
    retract_withdrawn(Store("store").ledger(), Settings(**job))
    assert november in newest()


def test_a_job_is_failing_until_a_look_finishes(flows, november, tmp_path, prefect_api, call):
    for _ in range(2):
        with pytest.raises(FootfallError):
            flows.run(inbox="inbox")
    assert latest_flow_run(prefect_api)["name"].startswith("failing · as of 2019-11")
    status, output, _ = call("status", "--store", "store")
    assert (status, "Failing since" in output, "inbox" in output) == (1, True, True)

    (tmp_path / "inbox").mkdir()
    with pytest.raises(SettingsError):
        flows.run("mistyped.csv", inbox="inbox")
    assert "mistyped" not in Store("store").ledger().failure.message
    flows.run(inbox="inbox", model="seasonal-naive")
    assert Store("store").ledger().failure is None


def test_with_no_inbox_a_wrong_setting_fails_a_job_that_has_published_until_a_run_finishes(flows, november, call):
    for store in ("store", "new"):
        with pytest.raises(SettingsError):
            flows.run(store=store, drivers="absent.csv")
    status, output, _ = call("status", "--store", "store")
    assert (status, "absent.csv" in output, Store("new").ledger().failure) == (1, True, None)
    flows.run(detect=False)
    assert Store("store").ledger().failure is None


def test_a_broken_webhook_stops_nothing_and_no_secret_is_written(
    flows, write, webhook, monkeypatch, tmp_path, caplog, prefect_api, snapshot
):
    monkeypatch.setenv("FOOTFALL_WEBHOOK", webhook.url)
    monkeypatch.setenv("FOOTFALL_PASSWORD", "admin:secret-token")
    webhook.status = 500
    assert flows.run(write("q.csv")).status == "published"
    assert "The webhook did not take the message (500)" in caplog.text
    shown = [
        prefect_api.post(f"/{kind}/filter", json={}).text for kind in ("flow_runs", "block_documents", "automations")
    ]
    assert "secret-token" not in "".join([caplog.text, *shown])
    assert not any(b"secret-token" in data for data in snapshot(tmp_path / "store").values())


def test_a_store_that_is_briefly_away_is_tried_again(either, write, monkeypatch):
    swap, outages = Folder.swap, [UnavailableError("away")]

    def unanswered(*arguments):
        done = swap(*arguments)
        if outages:
            raise outages.pop()
        return done

    monkeypatch.setattr(Folder, "swap", unanswered)
    assert either.run(write("q.csv")).status == "published"
    assert (len(Store("store").ledger().runs), outages) == (1, [])


def test_a_hung_run_fails_at_its_time_out_and_the_next_one_works(flows, write, prefect_api):
    os.mkfifo("pipe.csv")
    with pytest.raises(FootfallError, match=r"ended after 0\.0003 hours.*`timeout_hours`"):
        flows.run("pipe.csv", timeout_hours=0.0003)
    assert latest_flow_run(prefect_api)["state_name"] == "Failed"
    assert flows.run(write("q.csv", changes={"2019-12": -1})).status == "refused"


def test_with_no_server_a_hung_run_ends_too_and_the_job_and_the_webhook_show_it(serverless, webhook, monkeypatch):
    monkeypatch.setenv("FOOTFALL_WEBHOOK", webhook.url)
    os.mkfifo("pipe.csv")
    with pytest.raises(FootfallError, match=r"ended after 0\.0003 hours"):
        serverless.run("pipe.csv", timeout_hours=0.0003)
    assert "ended after" in Store("store").ledger().failure.message
    assert ["The run failed. The run was ended" in said for said in webhook.said] == [True]


def test_a_long_step_says_that_it_goes_on_in_the_log_and_the_ui(flows, write, monkeypatch, caplog, prefect_api, until):
    said, retrain = "Retrain as of 2019-12: still at work after", forecasting.retrain
    monkeypatch.setattr("footfall.tasks.steps.NOTICE_SECONDS", 0.2)
    monkeypatch.setattr(forecasting, "retrain", lambda *given: until(lambda: said in caplog.text) and retrain(*given))
    flows.run(write("q.csv"))
    of_run = {"logs": {"flow_run_id": {"any_": [latest_flow_run(prefect_api)["id"]]}}}
    assert until(lambda: said in prefect_api.post("/logs/filter", json=of_run).text)


def test_the_parsed_file_is_let_go_before_training(either, write, monkeypatch):
    parsed, parse, retrain = [], habits.parse, forecasting.retrain

    def parsing(*arguments, **options):
        parsed.append(weakref.ref(delivery := parse(*arguments, **options)))
        return delivery

    def training(*arguments):
        assert [delivery() for delivery in parsed] == [None]
        return retrain(*arguments)

    monkeypatch.setattr(habits, "parse", parsing)
    monkeypatch.setattr(forecasting, "retrain", training)
    assert either.run(write("q.csv")).status == "published"


def test_a_look_that_finds_nothing_is_green_and_accepts_nothing(flows, tmp_path, prefect_api):
    (tmp_path / "inbox").mkdir()
    assert flows.run(inbox="inbox").status == "nothing new"
    assert latest_flow_run(prefect_api)["state_name"] == "Nothing new"
    with pytest.raises(SettingsError, match="name of the file"):
        flows.run(inbox="inbox", accept="Everything")


def test_a_backfill_takes_its_file_first_and_reconstructs_nothing_if_that_is_refused(flows, november, write):
    assert flows.backfill("2019-11", file=str(write("bad.csv", changes={"2019-12": -1}))).status == "refused"
    outcome = flows.backfill("2019-11", "2019-11", file=str(write("dec.csv", "2019-12")))
    assert (outcome.as_of, len(outcome.reconstructed)) == ("2019-12", 1)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://localhost:4200", "Host": "localhost:4200"}, 200),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:4201", "Host": "localhost:4200"}, 403),
    ],
)
def test_the_server_answers_no_foreign_page(prefect_api, headers, status):
    assert prefect_api.post("/flows/count", json={}, headers=headers).status_code == status


def test_a_request_that_meets_a_busy_database_is_repeated_whole():
    bodies = []

    async def busy_twice(scope, receive, send):
        bodies.append(await Request(scope, receive).body())
        await Response(status_code=503 if len(bodies) < 3 else 201)(scope, receive, send)

    assert TestClient(retrying(busy_twice)).post("/", content=b"run").status_code == 201
    assert bodies == [b"run"] * 3


@pytest.mark.parametrize(
    ("zone", "cron", "start", "days"),
    [
        ("Asia/Shanghai", "30 0 1 * *", "2021-01-15", ["2021-02-01", "2021-03-01", "2021-04-01"]),
        ("Europe/London", "30 1 * * *", "2021-03-26T12:00", ["2021-03-27", "2021-03-28", "2021-03-29"]),  # no 01:30
        ("Europe/London", "30 1 * * *", "2021-10-29T12:00", ["2021-10-30", "2021-10-31", "2021-11-01"]),  # two of them
    ],
)
def test_the_schedule_fires_once_on_each_of_its_local_days(shared_server, zone, cron, start, days):
    from prefect.server.schemas.schedules import CronSchedule

    from footfall.flows.schedule import cron_schedule

    settings = Settings(schedule=cron, timezone=zone)
    on_server = CronSchedule(**cron_schedule(settings).model_dump())
    ticks = asyncio.run(on_server.get_dates(n=3, start=datetime.fromisoformat(start).replace(tzinfo=UTC)))
    assert [str(today(tick, settings)) for tick in ticks] == days


def test_a_schedule_that_is_no_cron_line_is_a_wrong_setting(shared_server):
    from footfall.flows.schedule import cron_schedule

    with pytest.raises(SettingsError, match="not a cron line"):
        cron_schedule(Settings(schedule="monthly please"))
