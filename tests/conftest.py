import gc
import json
import math
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path
from threading import Thread

import boto3
import httpx
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from footfall.flows import launch
from footfall.settings import Settings

KEY, SECRET = "footfall-test-key", "footfall-test-secret"
OUTSIDE = ("FOOTFALL_", "AWS_", "PREFECT_")

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

gc.set_threshold(100_000)  # as the command line does: the libraries hold millions of objects, and none is garbage


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left with one when the other has finished."""
    slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: (-slow[item.path], "workflow" not in item.path.parts))


@pytest.fixture
def q_city():
    table = pd.read_csv(files("footfall") / "demo" / "q_city.csv", parse_dates=["Month"])
    return pd.DataFrame({"series": "Visitors", "month": table.Month, "value": table.Visitors.astype(float)})


@pytest.fixture
def hourly():
    """Three weeks of visits, with a daily cycle."""
    times = pd.date_range("2024-01-08", periods=21 * 24, freq="h")
    visits = np.random.default_rng(0).poisson(1200 + 900 * np.sin(times.hour / 4))
    return pd.Series(visits, times, float, "Visits")


@pytest.fixture
def daily():
    """Two sites of very different size."""
    times = pd.date_range("2023-01-01", periods=300)
    draw = np.random.default_rng(1).poisson
    return pd.DataFrame({"Castle": draw(900 + 200 * times.day_of_week), "Mill": draw(20, 300)}, times, dtype=float)


@pytest.fixture
def plain_suites(monkeypatch):
    """Hold the gate's measures to their limits in pandas, as Great Expectations takes most of a check's time.

    tests/gate/test_rules.py shows that the verdicts are the same.
    """
    from footfall.expectations.suite import LISTED, ExpectationResult

    def result(table, kind, column=None, min_value=-math.inf, max_value=math.inf, **_):
        if "row_count" in kind or "column_max" in kind:
            met = min_value <= (table[column].max() if column and len(table) else len(table)) <= max_value
            return ExpectationResult(met, [], 0, None, None)
        values = table[column]
        rows = table.index[values.isna() if "null" in kind else (values < min_value) | (values > max_value)].tolist()
        return ExpectationResult(not rows, rows[:LISTED], len(rows), None, None)

    def validate(name, table, expectations):
        return [result(table, kind, **arguments) for kind, arguments in expectations], {}

    for module in ("shape", "plausibility"):
        monkeypatch.setattr(f"footfall.expectations.{module}.expect", lambda kind, **arguments: (kind, arguments))
        monkeypatch.setattr(f"footfall.expectations.{module}.validate", validate)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _until(condition, seconds=300):
    """The limit only ends a hang: nothing is judged by how long it took."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return result


def _answers(url):
    try:
        return httpx.get(url, trust_env=False, timeout=120).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="session")
def free_port():
    return _free_port


@pytest.fixture(scope="session")
def until():
    return _until


@pytest.fixture
def alone(tmp_path, monkeypatch):
    """An empty working folder, and none of the user's settings, keys or servers."""
    for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{_free_port()}")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "users-own-prefect"))
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def moto():
    from moto.server import ThreadedMotoServer

    started = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    started.start()
    yield f"http://127.0.0.1:{started.get_host_and_port()[1]}"
    started.stop()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    if not (binary := os.environ.get("TEST_MINIO")):
        pytest.skip("TEST_MINIO does not name a MinIO binary")
    folder, address = tmp_path_factory.mktemp("minio"), f"127.0.0.1:{_free_port()}"
    variables = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = [binary, "server", "--quiet", "--address", address, folder / "data"]
    with subprocess.Popen(command, env=variables | {"HOME": str(folder)}, stdout=subprocess.DEVNULL) as process:
        try:
            _until(lambda: _answers(f"http://{address}/minio/health/cluster"))
            yield f"http://{address}"
        finally:
            process.kill()


@pytest.fixture
def bucket_on(request, monkeypatch):
    """Make a bucket on "moto" or "minio", point boto3 at it, and return an address in it."""

    def make(kind, name=None):
        monkeypatch.setenv("AWS_ENDPOINT_URL", request.getfixturevalue(kind))
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        name = name or f"test-{uuid.uuid4().hex}"
        boto3.Session().client("s3").create_bucket(Bucket=name)
        return f"s3://{name}/visitors"

    return make


@pytest.fixture
def webhook():
    """A real listener. Its `said` holds the text of each message."""

    class Listener(BaseHTTPRequestHandler):
        def do_POST(self):
            hook.said.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(hook.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as hook:
        hook.said, hook.status, hook.url = [], 200, f"http://127.0.0.1:{hook.server_port}/hooks/secret-token"
        Thread(target=hook.serve_forever, args=[0.01], daemon=True).start()
        yield hook
        hook.shutdown()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """One Prefect server for all tests of flows. Prefect reads its variables on import, so none imports it sooner."""
    before = dict(os.environ)
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    with launch.persistent_server(Settings(port=_free_port(), prefect_home=str(tmp_path_factory.mktemp("prefect")))):
        from footfall.flows.engine import await_server

        await_server()
        variables = {name: value for name, value in os.environ.items() if name.startswith("PREFECT_")}
        os.environ.clear()
        os.environ.update(before)
        yield variables


@pytest.fixture(scope="session")
def api_at():
    return lambda url, password: httpx.Client(base_url=url, timeout=120, auth=tuple(password.strip().split(":", 1)))


@pytest.fixture
def prefect_api(alone, shared_server, api_at, monkeypatch):
    for name, value in shared_server.items():
        monkeypatch.setenv(name, value)
    with api_at(shared_server["PREFECT_API_URL"], shared_server["PREFECT_API_AUTH_STRING"]) as client:
        yield client


@pytest.fixture(scope="session")
def forker(shared_server, tmp_path_factory):
    """forker.py, waiting for jobs, and bound to the shared server."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(OUTSIDE)} | shared_server
    variables["no_proxy"] = "127.0.0.1,localhost"
    command, pipe = [sys.executable, "-P", Path(__file__).with_name("forker.py")], subprocess.PIPE
    folder = tmp_path_factory.mktemp("forker")
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=variables, cwd=folder) as process:
        yield process
