import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from footfall.store import Store, connect

DEPLOYMENTS = Path(__file__).parents[2] / "deployments"
QUICK = "retrain = false\ndetect = false\nsettle_seconds = 0\n"


def marked(mark):
    """The processes that inherited a variable."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [int(path.parent.name)] * (mark.encode() in path.read_bytes())
        except OSError:
            continue
    return found


@contextmanager
def serving(tmp_path, *arguments, **variables):
    command = [sys.executable, "-m", "footfall.cli", "serve", *map(str, arguments)]
    variables |= {"TEST_MARK": str(tmp_path), "PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            assert process.stdout.readline().startswith("Serving at"), (tmp_path / "log").read_text()
            yield process
        finally:
            process.terminate()


def flow_runs(api, **filters):
    return api.post("/flow_runs/filter", json={"flow_runs": filters, "sort": "START_TIME_ASC"}).json()


def finished(api, run):
    state = api.get(f"/flow_runs/{run['id']}").json()["state"]
    return state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and state


@pytest.mark.slow
def test_serve_from_schedule_to_browser(tmp_path, bucket_on, write, webhook, browser, free_port, until, api_at):
    bucket, port = bucket_on("moto"), free_port()
    (tmp_path / "footfall.toml").write_text(
        f'store = "{bucket}/store"\ninbox = "{bucket}/inbox"\nschedule = "* * * * * */15"\nport = {port}\n'
        'timezone = "Asia/Shanghai"\nevents = [{ name = "COVID-19", start = "2020-01" }]\n'
    )
    site = f"http://127.0.0.1:{port}"
    with serving(tmp_path, FOOTFALL_WEBHOOK=webhook.url) as process:
        api = api_at(f"{site}/api", (tmp_path / ".footfall/password").read_text())
        connect(f"{bucket}/inbox").put("q.csv", write("q.csv", last="2020-06").read_bytes())
        (run,) = until(lambda: flow_runs(api, state={"name": {"any_": ["Published"]}}), 600)
        assert (run["name"], run["auto_scheduled"]) == ("as of 2020-06", True)
        assert Store(f"{bucket}/store").ledger().as_of == "2020-06"
        assert "Published the forecast as of 2020-06" in webhook.said[0]

        monthly, backfill = (
            api.get(f"/deployments/name/{name}/footfall-{name}").json() for name in ("monthly", "backfill")
        )
        api.delete(f"/deployments/{monthly['id']}/schedules/{monthly['schedules'][0]['id']}").raise_for_status()
        asked = {"parameters": {"from_month": "2019-12", "to_month": "2019-12", "flags": {"retrain": False}}}
        started = api.post(f"/deployments/{backfill['id']}/create_flow_run", json=asked).json()
        assert until(lambda: finished(api, started), 600)["name"] == "Published"
        assert list(Store(f"{bucket}/store").ledger().vintages("reconstructed")) == ["2019-12"]

        page, foreign = browser.new_page(), []
        page.route(
            lambda url: not url.startswith(site), lambda route: (foreign.append(route.request.url), route.abort())
        )
        page.set_default_timeout(120_000)
        page.goto(f"{site}/v2/runs/flow-run/{run['id']}")
        page.get_by_text("as of 2020-06").first.wait_for()
        page.get_by_role("tab", name="Task Runs").click()
        page.get_by_text("Retrain as of 2020-06").first.wait_for()
        page.get_by_role("tab", name="Artifacts").click()
        for key in ("verdict", "forecast", "training-loss", "impact"):
            page.get_by_text(f"footfall-{key}").first.wait_for()
        page.get_by_text("footfall-impact").first.click()
        page.get_by_text("COVID-19").first.wait_for()
        page.goto(f"{site}/v2/deployments/deployment/{backfill['id']}/run")
        page.get_by_text("from_month").first.wait_for()
        page.close()
        assert foreign == []

        # A run that waits on a pipe, so that it is certain to be running when it is killed.
        os.mkfifo(tmp_path / "pipe.csv")
        asked = {"parameters": {"files": [str(tmp_path / "pipe.csv")]}}
        doomed = api.post(f"/deployments/{monthly['id']}/create_flow_run", json=asked).json()
        until(lambda: api.get(f"/flow_runs/{doomed['id']}").json()["state_name"] == "Running")
        (victim,) = [
            pid for pid in marked(f"PREFECT__FLOW_RUN_ID={doomed['id']}") if pid in marked(f"TEST_MARK={tmp_path}")
        ]
        os.kill(victim, signal.SIGKILL)
        assert until(lambda: finished(api, doomed))["name"] == "Crashed"
        until(lambda: any("crashed" in said for said in webhook.said))
    assert process.returncode == 0
    until(lambda: not marked(f"TEST_MARK={tmp_path}"), 30)
    assert "secret-token" not in (tmp_path / "log").read_text()
    assert not (tmp_path / "users-own-prefect").exists()


@pytest.mark.slow
def test_a_password_guards_the_api_and_a_killed_serve_takes_its_server_along(tmp_path, free_port, until, cli):
    port = free_port()
    with serving(tmp_path, "--port", port, "--schedule", "0 0 1 1 *", FOOTFALL_PASSWORD="admin:hunter2") as process:
        count = f"http://127.0.0.1:{port}/api/deployments/count"
        assert httpx.post(count, json={}).status_code == 401
        assert httpx.post(count, json={}, auth=("admin", "hunter2")).json() == 2
        second = cli("serve", "--port", port)
        assert (second.returncode, "Choose another --port" in second.stderr) == (2, True)
        process.kill()
    until(lambda: not marked(f"TEST_MARK={tmp_path}"), 60)


@pytest.mark.slow
def test_serve_joins_the_server_that_is_named(tmp_path, prefect_api):
    with serving(tmp_path, "--set", "name=joined", "--schedule", "0 0 1 1 *") as process:
        deployment = prefect_api.get("/deployments/name/monthly/joined-monthly").json()
    assert deployment["parameters"]["flags"]["store"] == str(tmp_path / "footfall-store")
    assert prefect_api.get(f"/deployments/{deployment['id']}").json()["schedules"][0]["active"]
    assert (process.returncode, (tmp_path / ".footfall").exists()) == (0, False)


@pytest.mark.slow
def test_a_process_worker_runs_the_deployments_of_prefect_yaml(tmp_path, prefect_api, write):
    def prefect(*arguments):
        command = [sys.executable, "-m", "prefect", *map(str, arguments)]
        variables = {"FOOTFALL_CONFIG": str(tmp_path / "footfall.toml")}
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stdout + done.stderr

    (tmp_path / "footfall.toml").write_text(f'{QUICK}inbox = "inbox"')
    write("inbox/q.csv")
    prefect("work-pool", "create", "footfall-cpu", "--type", "process")
    pool = prefect_api.get("/work_pools/footfall-cpu").json()
    same = {key: pool[key] for key in ("type", "base_job_template")}
    prefect_api.post("/work_pools/", json=same | {"name": "footfall-gpu"}).raise_for_status()
    prefect("deploy", "--prefect-file", DEPLOYMENTS / "prefect.yaml", "--all", "--no-prompt")
    assert (
        prefect_api.get("/deployments/name/backfill/footfall-backfill-gpu").json()["work_pool_name"] == "footfall-gpu"
    )
    deployment = prefect_api.get("/deployments/name/monthly/footfall-monthly").json()
    run = prefect_api.post(f"/deployments/{deployment['id']}/create_flow_run", json={}).json()
    prefect("worker", "start", "--pool", "footfall-cpu", "--run-once")
    assert finished(prefect_api, run)["name"] == "Published"
    assert Store(tmp_path / "footfall-store").ledger().as_of == "2019-12"
