import os
import subprocess
import sys

import pandas as pd
import pytest

from footfall.settings import Settings
from footfall.settings.sources import gather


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


@pytest.fixture
def flows(prefect_api):
    """Run a real flow in this process, on the shipped weights. Keywords that are settings are given as flags."""
    from footfall.flows.backfill import backfill
    from footfall.flows.lifecycle import carry_out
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
