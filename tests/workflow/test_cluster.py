import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import footfall
from footfall import forecasting
from footfall.errors import FootfallError, SettingsError
from footfall.run import backfill
from footfall.settings import Settings
from footfall.store import Store, connect
from footfall.store.folder import Folder
from footfall.store.scratch import Scratch, sweep

LOOPBACK = Path(__file__).parent / "loopback"
QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Two workers that pay once for the slowest libraries. Each still meets Prefect and footfall for the first time.
TWICE = "import os, boto3, distributed, numba, pandas, pytorch_lightning, scipy.sparse.linalg; os.fork()"
COVID = [{"name": "COVID-19", "start": "2020-01"}]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    runpy.run_path(str(LOOPBACK / "sitecustomize.py"))
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(autouse=True)
def nothing_leaves_this_machine(home, monkeypatch):
    monkeypatch.setenv("TEST_LOOPBACK", str(home / "outside"))
    yield
    assert not (home / "outside").exists(), (home / "outside").read_text()


@pytest.fixture(scope="module")
def dask(home, moto):
    """Start a process of the `dask` command, with its own folder and nothing of the run's but the store's keys."""
    variables = {
        **{name: value for name, value in os.environ.items() if name == "OPENBLAS_CORETYPE"},  # a kind of processor
        **{"HOME": home, "TMPDIR": home, "PYTHONPATH": LOOPBACK, "TEST_LOOPBACK": home / "outside"},
        **{"AWS_ENDPOINT_URL": moto, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"},
        **{"AWS_EC2_METADATA_DISABLED": "true"},
    }

    @contextmanager
    def started(*arguments, first=""):
        program = f"{first}\nfrom dask.__main__ import main; main()"
        command = [sys.executable, "-c", program, *map(str, arguments), *QUIET]
        with (
            (home / "log").open("a") as log,
            subprocess.Popen(command, env=variables, cwd=home, stdout=log, stderr=log, process_group=0) as process,
        ):
            try:
                yield process
            finally:
                os.killpg(process.pid, signal.SIGKILL)

    return started


@pytest.fixture(scope="module")
def cluster(dask, free_port, home):
    from distributed import Client

    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEST_LOOPBACK", str(home / "outside"))
        stack.enter_context(dask("scheduler", "--port", port))
        client = stack.enter_context(Client(address, timeout=300, set_as_default=False))
        stack.enter_context(dask("worker", address, "--no-nanny", "--nthreads", 2, first=TWICE))
        client.wait_for_workers(2, timeout=300)
        yield SimpleNamespace(address=address, client=client)


@pytest.fixture
def instead_of(flows, monkeypatch):
    """Send the workers another function in place of one of footfall.run.backfill's."""
    from footfall.tasks.cluster import TASK_NAMES

    def send(name, work):
        monkeypatch.setitem(TASK_NAMES, work, TASK_NAMES[getattr(backfill, name)])
        monkeypatch.setattr(backfill, name, work)

    return send


def results(address):
    """Every run's key and files. Two hold the time of their making, and kept/ only saves time."""
    store = Store(address)
    return [
        (run.as_of, run.status, run.key, name, sha)
        for run in store.ledger().runs
        for name, sha in store.manifest(run)["files"].items()
        if name not in ("report.xlsx", "validation.json") and not name.startswith("kept/")
    ]


def task_runs(api, name):
    return api.post("/task_runs/filter", json={"task_runs": {"name": {"like_": name}}}).json()


@pytest.mark.slow
def test_shards_on_s3_give_the_run_of_one_process(flows, cluster, q_city, bucket_on, prefect_api, until, monkeypatch):
    for size in ("lightning_module.model.NEIGHBOURHOOD", "distribution.sums.BATCH"):
        monkeypatch.setattr(f"footfall.{size}", 2)
    monkeypatch.setattr("footfall.run.cluster.SHARD", 4)
    monkeypatch.setattr("footfall.distribution.sums.SENT", 10)
    noise = np.random.default_rng(0).uniform(9, 11, (11, 60))
    sites = [q_city.assign(series=f"Site {i}", value=q_city.value * row) for i, row in enumerate(noise)]
    pd.concat(sites).round({"value": 0}).to_csv("sites.csv", index=False)
    bucket, groups = bucket_on("moto"), {"All": ["Site *"]}
    flows.run("sites.csv", store="alone", retrain=True, groups=groups, events=COVID)
    flows.run("sites.csv", store=bucket, retrain=True, groups=groups, events=COVID, cluster=cluster.address)
    assert results(bucket) == results("alone")
    assert connect(f"{bucket}/scratch").entries() == []

    def done(name):
        return sum(run["state_name"] == "Completed" for run in task_runs(prefect_api, name))

    # Three shards each: the forecast, the counterfactual and its four variants; and the total's paths.
    until(lambda: done("Forecasting 11 series, shard") >= 18 and done("Drawing paths, shard") >= 3, 60)


@pytest.mark.slow
def test_workers_need_no_prefect_server_where_the_command_has_none(serverless, cli, cluster, write, q_city):
    serverless.run(write("q.csv"))
    arguments = ["--from", "2019-11", "--to", "2019-11", "--store", "store", "--no-retrain", "--set", "detect=false"]
    with unreachable_api(cluster):
        done = cli("backfill", *arguments, "--cluster", cluster.address, env=os.environ | {"PYTHONPATH": str(LOOPBACK)})
    assert (done.returncode, "Workers in the cluster: 2." in done.stderr) == (0, True), done.stderr
    assert not Path(os.environ["PREFECT_HOME"]).exists()
    then = footfall.forecast(q_city[q_city.month <= "2019-11"], retrain=False)
    pd.testing.assert_frame_equal(footfall.load("store", "2019-11")[then.columns], then, check_exact=True)


@pytest.mark.slow
def test_a_time_out_in_a_worker_fails_the_run_and_is_not_waited_for(flows, serverless, cluster, write, instead_of):
    def stall(*_):
        raise TimeoutError("the share is away")

    flows.run(write("q.csv"))
    instead_of("forecast_month", stall)
    for runs in (serverless, flows):
        with pytest.raises(FootfallError, match=r"A worker failed .*the share is away"):
            runs.backfill("2019-11", "2019-11", cluster=cluster.address, timeout_hours=0.1)


@contextmanager
def unreachable_api(cluster):
    """The workers' HTTP requests go to a proxy that is not there."""
    cluster.client.run(lambda: os.environ.update(http_proxy="http://127.0.0.1:1"))
    try:
        yield
    finally:
        cluster.client.run(lambda: os.environ.pop("http_proxy"))


@pytest.mark.slow
def test_a_cluster_that_cannot_do_the_work_is_named_before_any_training(flows, cluster, write, monkeypatch, tmp_path):
    monkeypatch.setattr(forecasting, "retrain", lambda *_: pytest.fail("it trained"))

    def refused(message, **given):
        with pytest.raises(SettingsError, match=message):
            flows.run(write("q.csv"), cluster=cluster.address, **given)
        assert list(tmp_path.glob("store/scratch/*")) == []

    refused("worker tcp://127.0.0.1:.* must see one store", store="/proc/self/cwd/store")  # each process's own folder
    with unreachable_api(cluster):
        refused("cannot reach the Prefect server at http://127.0.0.1")
    with monkeypatch.context() as patch:
        patch.setattr("footfall.provenance.fingerprint", lambda: "retrained")
        refused("and this run .* with weights retraine")
    with monkeypatch.context() as patch:
        (tmp_path / "footfall-99.dist-info").mkdir()
        (tmp_path / "footfall-99.dist-info/METADATA").write_text("Name: footfall\nVersion: 99\n")
        patch.syspath_prepend(tmp_path)
        refused(r"has footfall \d.*, and this run 99\. Install 99")
    monkeypatch.setitem(sys.modules, "prefect_dask.client", None)
    refused("pip install prefect-dask")


@pytest.mark.slow
def test_no_scheduler_or_no_worker_is_an_error_but_nothing_new_needs_neither(
    flows, dask, write, free_port, monkeypatch
):
    from footfall.tasks import cluster as workers

    port, file = free_port(), write("q.csv")
    address = f"tcp://127.0.0.1:{port}"
    with monkeypatch.context() as patch, pytest.raises(FootfallError, match=f"scheduler at {address} did not answer"):
        patch.setattr(workers, "CONNECT_SECONDS", 0.2)
        flows.run(file, cluster=address)
    with pytest.raises(SettingsError, match="TLS settings"):
        flows.run(file, cluster=f"tls://127.0.0.1:{port}")
    monkeypatch.setattr(workers, "WORKER_SECONDS", 0.2)
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 300)
    with dask("scheduler", "--port", port), pytest.raises(FootfallError, match="has had no workers"):
        flows.run(file, cluster=address)
    flows.run(file)
    assert flows.run(file, cluster=address).status == "nothing new"


@pytest.mark.slow
def test_a_backfill_that_loses_a_worker_equals_that_of_one_process_and_passes_no_secret(
    flows, cluster, write, home, webhook, monkeypatch, instead_of, prefect_api
):
    monkeypatch.setenv("FOOTFALL_WEBHOOK", webhook.url)
    given = {"retrain": True, "events": COVID, "drivers": "flights.csv", "levels": [50]}
    Path(given["drivers"]).write_text(
        "month,flights\n"
        + "".join(f"{month},{9 + month.year % 7}\n" for month in pd.period_range("2016-01", "2021-12", freq="M"))
    )
    flows.run(write("then.csv", last="2019-11"))
    flows.run(write("now.csv", last="2020-01"), **given)
    shutil.copytree("store", "alone")
    flows.backfill("2019-12", "2020-01", store="alone", **given)

    parcels, delete = {}, Folder.delete

    def looked_at(folder, key):
        if key.endswith(".zip"):
            with ZipFile(folder.root / key) as parcel:
                parcels.update({name: parcel.read(name) for name in parcel.namelist()})
        delete(folder, key)

    def fatal_the_first_time(*arguments):
        from footfall.run.backfill import report_month

        with suppress(FileExistsError):
            (home / "died").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        report_month(*arguments)

    monkeypatch.setattr(Folder, "delete", looked_at)
    instead_of("report_month", fatal_the_first_time)
    flows.backfill("2019-12", "2020-01", cluster=cluster.address, **given)
    assert len(cluster.client.nthreads()) == 1
    assert results("store") == results("alone")
    assert list(Path("store/scratch").iterdir()) == []

    assert json.loads(parcels["settings"])["levels"] == [50]
    shown = [json.dumps(task_runs(prefect_api, "as of")).encode(), (home / "log").read_bytes()]
    assert not any(b"secret-token" in data for data in [*parcels.values(), *shown])
    assert not any(data.startswith((b"\x80\x04\x95", b"\x80\x05\x95")) for data in parcels.values())  # no pickle


def test_a_killed_runs_scratch_is_swept_once_its_time_is_up_and_nothing_else_is(address):
    store = Store(address)
    killed, living = (Scratch(store, f"{time.time() + seconds:.0f}-{'0' * 16}") for seconds in (-5, 500))
    for scratch in (killed, living):
        scratch.put_arrays("series 1 of 2", {"values": np.array([1.5, np.nan])})
    store.backend.put("scratch/my notes.zip", b"")
    sweep(store)
    left = {entry.name for entry in connect(store.address("scratch")).entries()}
    assert left == {"my notes.zip", f"{living.id}.series 1 of 2.zip"}
    np.testing.assert_array_equal(living.arrays("series 1 of 2")["values"], [1.5, np.nan])


@pytest.mark.parametrize("address", ["head", "http://head:8787", "tcp://me:hunter2@head:8786", "head:99999"])
def test_a_wrong_address_is_a_wrong_setting_and_is_not_repeated(address):
    with pytest.raises(SettingsError, match=r"^setting 'cluster': write the scheduler's address as [^@]*$"):
        Settings.of(cluster=address)
