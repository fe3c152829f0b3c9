import json
import os
import socket
import subprocess
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import boto3
import httpx
import pandas as pd
import pytest

from footfall import server
from footfall.settings import Settings
from footfall.settings.sources import gather

KEY, SECRET = "footfall-test-key", "footfall-test-secret"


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


@pytest.fixture(scope="session")
def thorough():
    """benchmarks/faults.py runs the fault tests at full length."""
    return bool(os.environ.get("TEST_THOROUGH"))


@pytest.fixture(autouse=True)
def alone(tmp_path, monkeypatch):
    """An empty working folder, and none of the user's settings, keys or servers."""
    for name in [name for name in os.environ if name.startswith(("FOOTFALL_", "AWS_", "PREFECT_"))]:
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

    def make(kind):
        monkeypatch.setenv("AWS_ENDPOINT_URL", request.getfixturevalue(kind))
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        name = f"test-{uuid.uuid4().hex}"
        boto3.Session().client("s3").create_bucket(Bucket=name)
        return f"s3://{name}/visitors"

    return make


@pytest.fixture(params=["folder", "moto", "minio"])
def address(request, tmp_path, bucket_on):
    return str(tmp_path / "store") if request.param == "folder" else bucket_on(request.param)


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
    with server.lasting(Settings(port=_free_port(), prefect_home=str(tmp_path_factory.mktemp("prefect")))):
        from footfall.flows.conduct import reach

        reach()
        variables = {name: value for name, value in os.environ.items() if name.startswith("PREFECT_")}
        os.environ.clear()
        os.environ.update(before)
        yield variables


class Patient(httpx.HTTPTransport):
    """Prefect answers 503 while SQLite is busy, and expects its clients to try again."""

    def handle_request(self, request):
        while (response := super().handle_request(request)).status_code == 503:
            response.close()
        return response


@pytest.fixture(scope="session")
def api_at():
    return lambda url: httpx.Client(base_url=url, timeout=120, transport=Patient())


@pytest.fixture
def prefect_api(alone, shared_server, api_at, monkeypatch):
    for name, value in shared_server.items():
        monkeypatch.setenv(name, value)
    with api_at(shared_server["PREFECT_API_URL"]) as client:
        yield client


@pytest.fixture
def flows(prefect_api):
    """Run a real flow in this process, on the shipped weights. Keywords that are settings are given as flags."""
    from footfall.flows.backfill import backfill
    from footfall.flows.conduct import carry_out
    from footfall.flows.monthly import monthly

    def call(flow, **given):
        flags = {name: given.pop(name) for name in list(given) if name in Settings.model_fields}
        flags = {"retrain": False, "detect": False, "settle_seconds": 0, "store": "store"} | flags
        return carry_out(flow, given | {"flags": flags}, gather(None, flags))

    class Flows:
        def run(self, *files, **given):
            return call(monthly, files=list(map(str, files)), **given)

        def backfill(self, first, last=None, **given):
            return call(backfill, from_month=first, to_month=last, **given)

    return Flows()


@pytest.fixture
def write(tmp_path, q_city):
    """Write some months of Q city as a CSV file, with any values replaced."""

    def csv(name, first="2016-01", last="2019-12", changes=None):
        table = q_city[q_city.month.between(first, last)].copy()
        for month, value in (changes or {}).items():
            table.loc[table.month == pd.Timestamp(month), "value"] = value
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        table.to_csv(path, index=False, date_format="%Y-%m")
        return path

    return csv


@pytest.fixture
def cli():
    """The installed command, in a process of its own."""

    def call(*arguments, **options):
        command = [sys.executable, "-m", "footfall.cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)

    return call
