"""`footfall serve`, as an operator meets it. The tests share one, in order, and the last of them stops it."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import boto3
import httpx
import pytest

from footfall.store import Store

pytestmark = pytest.mark.slow

DEPLOYMENTS = Path(__file__).parents[2] / "deployments"
QUICK = "retrain = false\ndetect = false\nsettle_seconds = 0\n"
NEVER = "0 0 29 2 *"
FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
# A plug-in of Lightning's, so that a training is certain to be under way when it is interrupted.
DAWDLER = {
    "dawdler-1.dist-info/METADATA": "Name: dawdler\nVersion: 1\n",
    "dawdler-1.dist-info/entry_points.txt": "[pytorch_lightning.callbacks_factory]\ndawdler = dawdler:Dawdler\n",
    "dawdler.py": """
import pathlib, time, pytorch_lightning

class Dawdler(pytorch_lightning.Callback):
    def on_train_batch_start(self, *_):
        pathlib.Path(__file__).with_name("training").touch()
        time.sleep(1)
""",
}


def marked(*marks):
    """The processes that inherited these variables."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if all(mark.encode() in path.read_bytes() for mark in marks):
                found.append(int(path.parent.name))
    return found


@contextmanager
def serving(folder, variables, *arguments):
    """As in a terminal: in a process group of its own, and with Ctrl-C enabled."""
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [sys.executable, "-m", "footfall.cli", "serve", *map(str, arguments)],
            cwd=folder,
            env=variables | {"TEST_MARK": str(folder), "PREFECT_RUNNER_POLL_FREQUENCY": "1"},
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        try:
            assert process.stdout.readline().startswith("Serving at"), (folder / "log").read_text()
            yield process
        finally:
            process.terminate()


def start(api, job="footfall", flow="monthly", **parameters):
    deployment = api.get(f"/deployments/name/{flow}/{job}-{flow}").json()
    return api.post(f"/deployments/{deployment['id']}/create_flow_run", json={"parameters": parameters}).json()


def state(api, run):
    return api.get(f"/flow_runs/{run['id']}").json()["state"]


def finished(api, run):
    return (now := state(api, run))["type"] in FINAL and now


@pytest.fixture(scope="module")
def served(tmp_path_factory, moto, free_port, listening, api_at, until):
    """A job on S3, in a folder with another project's .env. Its schedule has published Q city up to November 2019."""
    folder, port = tmp_path_factory.mktemp("served"), free_port()
    keys = {"aws_access_key_id": "test-key", "aws_secret_access_key": "test-secret"}
    s3 = boto3.Session(**keys, region_name="us-east-1").resource("s3", endpoint_url=moto)
    bucket = s3.create_bucket(Bucket="served")
    history = (files("footfall.demo") / "q_city.csv").read_text().splitlines(keepends=True)[:48]
    bucket.put_object(Key="inbox/history.csv", Body="".join(history))
    written = {f"plugins/{name}": text for name, text in DAWDLER.items()} | {
        ".env": f"PREFECT_SERVER_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{folder}/theirs.db\n",
        "footfall.toml": f'{QUICK}store = "s3://served/store"\ninbox = "s3://served/inbox"\nport = {port}\n'
        'schedule = "* * * * * */15"\ntimezone = "Asia/Shanghai"\nmodel = "seasonal-naive"\nlag_days = 3650\n',
    }
    for name, text in written.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    variables = {name: text for name, text in os.environ.items() if not name.startswith(("FOOTFALL", "PREFECT", "AWS"))}
    variables |= {name.upper(): key for name, key in keys.items()} | {
        "AWS_ENDPOINT_URL": moto,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "PREFECT_HOME": str(folder / "users-own-prefect"),
        "PYTHONPATH": str(folder / "plugins"),
        "no_proxy": "127.0.0.1",
    }
    with (
        listening() as hook,
        serving(folder, variables | {"FOOTFALL_WEBHOOK": f"http://{hook.address}/secret-token"}) as process,
    ):
        site, password = f"http://127.0.0.1:{port}", (folder / ".footfall/password").read_text().strip()
        api, begun = api_at(f"{site}/api", password), {"flow_runs": {"state": {"type": {"not_any_": ["SCHEDULED"]}}}}
        (first,) = until(lambda: api.post("/flow_runs/filter", json=begun).json())
        monthly = api.get(f"/deployments/{first['deployment_id']}").json()
        api.delete(f"/deployments/{monthly['id']}/schedules/{monthly['schedules'][0]['id']}").raise_for_status()
        until(lambda: finished(api, first), 600)
        first = api.get(f"/flow_runs/{first['id']}").json()
        yield SimpleNamespace(
            folder=folder, site=site, password=password, api=api, bucket=bucket, hook=hook, process=process, first=first
        )


@pytest.fixture(scope="module")
def page(served, browser):
    """Signed in on the UI's first page. No page may ask another site for anything."""
    context, asked = browser.new_context(), []
    context.on("request", lambda request: asked.append(request.url))
    context.set_default_timeout(120_000)
    page = context.new_page()
    page.goto(served.site)
    page.locator("input[type=password]").fill(served.password)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Open the report").wait_for()
    yield page
    context.close()
    assert [url for url in asked if not url.startswith((served.site, "data:", "blob:"))] == []


def test_it_is_private_with_no_setting(served, cli):
    home = served.folder / ".footfall"
    assert served.process.stdout.readline().strip().endswith(str(home / "password"))
    assert [(home / name).stat().st_mode & 0o777 for name in ("", "password", "prefect.db")] == [0o700, 0o600, 0o600]
    assert httpx.post(f"{served.site}/api/deployments/count", json={}).status_code == 401
    assert httpx.get(f"{served.site}/store/latest/report.html").status_code == 401
    assert not any((served.folder / name).exists() for name in ("theirs.db", "users-own-prefect"))
    second = cli("serve", "--port", served.site.rpartition(":")[2])
    assert (second.returncode, "Choose another --port" in second.stderr) == (2, True)


def test_the_first_page_tells_the_health_and_leads_to_the_report(served, page):
    assert (served.first["state_name"], served.first["auto_scheduled"]) == ("Published", True)
    assert served.first["name"].startswith("healthy · as of 2019-11, published")
    assert "Published the forecast as of 2019-11" in served.hook.heard[0][1]
    page.get_by_text("Healthy. The last forecast, as of 2019-11").wait_for()
    page.get_by_text("Logout").click(trial=True, timeout=20_000)  # the bar does not cover it
    complaints = []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda said: said.type == "error" and "/store/" in page.url and complaints.append(said.text))
    page.get_by_role("link", name="Open the report").click()
    page.get_by_text("Figures to November 2019").first.wait_for()
    page.wait_for_load_state()
    assert complaints == []


def test_a_stored_page_runs_its_scripts_and_links_but_cannot_reach_the_api(served, page):
    served.bucket.put_object(
        Key="store/runs/page.html",
        Body=f"""<a href="../latest/forecast.csv">Data</a> <a href="../latest/report.html">Earlier</a> <script>
        const tried = [() => localStorage.length, () => document.cookie, () => fetch("{served.site}/api/health")];
        Promise.allSettled(tried.map(async (one) => one())).then((all) => document.title = all.map((x) => x.status));
        </script>""",
    )
    page.goto(f"{served.site}/store/runs/page.html")
    page.wait_for_function("document.title")
    assert page.title() == "rejected,rejected,rejected"
    with page.expect_download() as download:
        page.get_by_text("Data").click()
    assert Path(download.value.path()).read_text(encoding="utf-8-sig").startswith("series,")
    page.get_by_text("Earlier").click()
    page.get_by_text("Figures to November 2019").first.wait_for()


def test_a_refused_file_is_accepted_in_the_browser(served, page, until):
    served.bucket.put_object(Key="inbox/december.csv", Body="Month,Visitors\n2019-12,75000\n")
    page.goto(f"{served.site}/footfall/")
    page.get_by_role("button", name="Run now").click()
    page.wait_for_url("**/flow-run/*")
    refused = {"id": page.url.rpartition("/")[2]}
    assert until(lambda: finished(served.api, refused))["name"] == "Refused"
    page.goto(served.site)
    page.get_by_text("Waiting on december.csv (refused on").wait_for()
    page.get_by_role("link", name="See why, or accept").click()
    page.frame_locator("iframe").get_by_text("december.csv was refused").first.wait_for()
    page.get_by_label("If the figures are true").fill("The lantern festival")
    page.get_by_role("button", name="Accept and publish").click()

    page.get_by_role("link", name="This run's report").wait_for(timeout=300_000)
    page.get_by_text("Healthy. The last forecast, as of 2019-12").first.wait_for()
    page.get_by_role("tab", name="Task Runs").click()
    page.get_by_text("Retrain as of 2019-12").first.wait_for()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("footfall-forecast").last.wait_for()
    page.get_by_role("link", name="This run's report").click()
    page.get_by_text("The lantern festival").first.wait_for()
    assert "/store/runs/2019-12/" in page.url


def test_the_run_forms_have_plain_fields(served):
    for flow in ("monthly", "backfill"):
        schema = served.api.get(f"/deployments/name/{flow}/footfall-{flow}").json()["parameter_openapi_schema"]
        assert {field.get("type") for field in schema["properties"].values()} <= {"string", "array", "object"}


def test_a_request_that_is_broken_off_is_not_logged(served):
    def half():
        yield b"{"
        served.api.get("/health")  # by when the server is waiting for the rest
        raise LookupError

    with pytest.raises(LookupError):
        served.api.post("/flow_runs/filter", content=half(), headers={"Content-Type": "application/json"})
    served.api.post("/flow_runs/filter", json={})
    assert "ClientDisconnect" not in (served.folder / "log").read_text()


def test_runs_start_while_others_are_queued(served):
    address = f"/deployments/{served.first['deployment_id']}/create_flow_run"
    later = {"state": {"type": "SCHEDULED", "state_details": {"scheduled_time": "2999-01-01T00:00:00Z"}}}
    with ThreadPoolExecutor(25) as pool:
        assert set(pool.map(lambda _: served.api.post(address, json=later).status_code, range(25))) == {201}


def test_a_killed_look_leaves_the_job_failing(served, until):
    os.mkfifo(pipe := served.folder / "pipe.csv")  # it waits there, so it is certain to be running
    doomed = start(served.api, flags={"drivers": str(pipe)})
    until(lambda: state(served.api, doomed)["name"] == "Running")
    (victim,) = marked(f"PREFECT__FLOW_RUN_ID={doomed['id']}", f"TEST_MARK={served.folder}")
    served.hook.status = 404  # the next test sees that the log does not quote the address
    os.kill(victim, signal.SIGKILL)
    assert until(lambda: finished(served.api, doomed))["name"] == "Crashed"
    until(lambda: any("crashed" in said for _, said in served.hook.heard))
    until(lambda: "The webhook did not take the message (404)" in (served.folder / "log").read_text())
    until(lambda: served.api.get(f"/flow_runs/{doomed['id']}").json()["name"].startswith("failing"))
    assert "killed" in served.api.get(f"{served.site}/footfall/health").json()["message"]


def test_ctrl_c_while_a_run_trains_ends_it_and_all_else(served, until):
    def query(sql):
        with closing(sqlite3.connect(served.folder / ".footfall/prefect.db")) as database:
            return {value for (value,) in database.execute(sql)}

    ledger = served.bucket.Object("store/latest.json")
    before = ledger.get()["Body"].read()
    run = start(served.api, flags={"model": "default", "retrain": True})
    until((served.folder / "plugins/training").exists, 600)
    os.killpg(served.process.pid, signal.SIGINT)
    assert served.process.wait(300) == 0
    until(lambda: not marked(f"TEST_MARK={served.folder}"), 60)
    assert query(f"select state_type from flow_run where id = '{run['id']}'") == {"CANCELLED"}
    assert "CRASHED" not in query(f"select type from flow_run_state where flow_run_id = '{run['id']}'")
    assert query("select state_type from task_run") <= set(FINAL)
    assert ledger.get()["Body"].read() == before
    log = (served.folder / "log").read_text()
    assert [word for word in ("secret-token", served.password, "Traceback") if word in log] == []


def test_ctrl_c_while_a_run_is_submitted_ends_it_on_the_server_that_is_named(tmp_path, prefect_api, until):
    (tmp_path / "runner_storage").touch()  # as unusable as another user's folder
    with serving(
        tmp_path, os.environ | {"TMPDIR": str(tmp_path)}, "--set", "name=joined", "--schedule", NEVER
    ) as process:
        run = start(prefect_api, "joined")
        until(lambda: state(prefect_api, run)["type"] != "SCHEDULED")
        assert state(prefect_api, run)["type"] == "PENDING"
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(300) == 0
    assert state(prefect_api, run)["type"] == "CANCELLED"
    until(lambda: not marked(f"TEST_MARK={tmp_path}"), 60)
    deployment = prefect_api.get("/deployments/name/monthly/joined-monthly").json()
    assert deployment["parameters"]["flags"]["store"] == str(tmp_path / "footfall-store")
    assert deployment["schedules"][0]["active"]
    assert not (tmp_path / ".footfall").exists()
    assert not re.search("Traceback|Task run", (tmp_path / "log").read_text())


def test_ones_own_password_is_used_and_a_killed_serve_takes_its_server_along(tmp_path, free_port, until):
    port, variables = free_port(), os.environ | {"FOOTFALL_PASSWORD": "admin:hunter2"}
    with serving(tmp_path, variables, "--port", port, "--schedule", NEVER) as process:
        count = f"http://127.0.0.1:{port}/api/deployments/count"
        assert httpx.post(count, json={}, auth=("admin", "hunter2")).json() == 2
        process.kill()
    until(lambda: not marked(f"TEST_MARK={tmp_path}"), 60)
    assert not (tmp_path / ".footfall/password").exists()


def test_a_served_look_has_its_time_limit_and_one_killed_with_serve_leaves_the_job_failing(
    tmp_path, free_port, api_at, until, call
):
    port, variables = free_port(), os.environ | {"FOOTFALL_PASSWORD": "admin:hunter2"}
    api, arguments = api_at(f"http://127.0.0.1:{port}/api", "admin:hunter2"), ("--port", port, "--schedule", NEVER)
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    with serving(tmp_path, variables, *arguments):
        hung = start(api, flags={"drivers": str(pipe), "timeout_hours": 0.001})
        assert "was ended after" in until(lambda: finished(api, hung))["message"]
        doomed = start(api, flags={"drivers": str(pipe)})
        until(lambda: state(api, doomed)["name"] == "Running")
        for process in marked(f"TEST_MARK={tmp_path}"):
            os.kill(process, signal.SIGKILL)
    with serving(tmp_path, variables, *arguments):
        assert state(api, doomed)["name"] == "Crashed"
    status, output, _ = call("status")
    assert (status, "killed together with" in output) == (1, True)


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
