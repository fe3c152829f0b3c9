import logging
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module
from importlib.resources import files
from threading import Thread

import pandas as pd
import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from footfall import cli as command_line
from footfall.flows import runs
from footfall.flows.lifecycle import Engine
from footfall.run.backfill import backfill_span, reconstruct
from footfall.run.draft import Draft
from footfall.run.pipeline import Pipeline
from footfall.run.steps import Steps
from footfall.settings import Settings
from footfall.settings.forecasting import Span
from footfall.settings.sources import gather
from footfall.store import Store


@pytest.fixture(autouse=True)
def always_alone(alone):
    pass


@pytest.fixture(scope="session")
def thorough():
    """benchmarks/faults.py runs the fault tests at full length."""
    return bool(os.environ.get("TEST_THOROUGH"))


@pytest.fixture(params=["folder", "moto", "minio"])
def address(request, tmp_path, bucket_on):
    return str(tmp_path / "store") if request.param == "folder" else bucket_on(request.param)


def split(given):
    """Keywords that are settings become flags, on top of those that make a run quick."""
    flags = {name: given.pop(name) for name in list(given) if name in Settings.model_fields}
    return {"retrain": False, "detect": False, "settle_seconds": 0, "store": "store"} | flags


class Runs:
    """Whole runs in this process, on the shipped weights. `start` takes a run's name, its parameters and its flags."""

    def __init__(self, start):
        self.start = start

    def run(self, *paths, **given):
        flags = split(given)
        return self.start("monthly", given | {"files": list(map(str, paths))}, flags)

    def backfill(self, first, last=None, **given):
        flags = split(given)
        return self.start("backfill", given | {"from_month": first, "to_month": last}, flags)


@pytest.fixture
def flows(prefect_api):
    """As real flow runs."""
    from footfall.flows.engine import run_flow

    def start(name, parameters, flags):
        flow = getattr(import_module(f"footfall.flows.{name}"), name)
        return run_flow(flow, parameters | {"flags": flags}, gather(None, flags))

    return Runs(start)


@pytest.fixture
def serverless():
    """As a command makes them where no server is named."""
    return Runs(lambda name, parameters, flags: getattr(runs, name)(Engine(None, flags), **parameters).outcome)


@pytest.fixture(params=["flows", "serverless"])
def either(request):
    return request.getfixturevalue(request.param)


class Office:
    """The same runs without Prefect."""

    def __init__(self, steps):
        self.steps = steps

    def pipeline(self, accept=None, dry_run=None, **given):
        settings = gather(None, split(given))
        return Pipeline(self.steps(settings, Store(settings.store), dry_run), accept, routine=not accept)

    def run(self, *paths, **given):
        pipeline = self.pipeline(**given)
        for batch in pipeline.receive(list(map(str, paths))):
            pipeline.publish(pipeline.admit(batch))
        return pipeline.finish()

    def backfill(self, first, last=None, **given):
        pipeline = self.pipeline(**given)
        list(reconstruct(pipeline, backfill_span(first, last)))
        return pipeline.finish()

    def withdraw(self, delivery=None, *, month=None, series=(), **given):
        pipeline = self.pipeline(**given)
        wrong = delivery or Span(start=month, series=series)
        pipeline.publish(pipeline.steps.withdraw(wrong), even_if_unchanged=True)
        return pipeline.finish()


class HistoryOnly(Steps):
    """Publishes the history and the verdicts, with no forecast and no report."""

    def retrain(self, *_):
        return None

    def mirror(self):
        self.store.mirror()

    def produce(self, inputs, *_, **__):
        findings = "\n".join(str(verdict) for _, verdict in inputs.state.verdicts)
        facts = {"settings": inputs.settings.model_dump(mode="json"), "figures": inputs.source}
        return Draft(inputs, inputs.files | {"summary.txt": findings.encode()}, facts, {}, worse=False)


@pytest.fixture
def office(plain_suites):
    return Office(Steps)


@pytest.fixture
def intake(plain_suites):
    """For the rules of admission, which need no forecast."""
    return Office(HistoryOnly)


@pytest.fixture(scope="session")
def _november(tmp_path_factory):
    folder = tmp_path_factory.mktemp("november")
    pd.read_csv(files("footfall.demo") / "q_city.csv")[:47].to_csv(folder / "q.csv", index=False)
    settings = Settings(retrain=False, detect=False)
    pipeline = Pipeline(Steps(settings, Store(folder / "store")))
    for batch in pipeline.receive([str(folder / "q.csv")]):
        pipeline.publish(pipeline.admit(batch))
    pipeline.finish()
    return folder / "store"


@pytest.fixture
def november(_november, tmp_path):
    """The folder "store", with Q city published as of November 2019. The run is made once, and copied."""
    return shutil.copytree(_november, tmp_path / "store")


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
def call(monkeypatch, capsys):
    """The command in this process, where the libraries are already loaded: (status, output, errors)."""

    def main(*arguments):
        monkeypatch.setattr(sys, "argv", ["footfall", *map(str, arguments)])
        logger = logging.getLogger("footfall")
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stopped:
            patch.setattr(logger, "handlers", list(logger.handlers))
            patch.setattr(logger, "propagate", True)
            command_line.main()
        return stopped.value.code, *capsys.readouterr()

    return main


@contextmanager
def _listening(**options):
    """An HTTP server. Its `heard` holds the path and the body of each request."""

    @Request.application
    def note(request):
        server.heard.append((request.path, request.get_data(as_text=True)))
        return Response("ok", server.status)

    server = make_server("127.0.0.1", 0, note, **options)
    server.heard, server.status, server.address = [], 200, f"127.0.0.1:{server.port}"
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="session")
def listening():
    return _listening


@pytest.fixture
def cli():
    """The installed command, in a process of its own."""

    def call(*arguments, **options):
        command = [sys.executable, "-m", "footfall.cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)

    return call


@pytest.fixture(scope="session")
def snapshot():
    """All the files under a folder."""
    return lambda top: {
        path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*") if path.is_file()
    }


@pytest.fixture
def no_training(monkeypatch):
    return lambda: monkeypatch.setattr("footfall.forecasting.retrain", lambda *_: pytest.fail("it trained"))
