"""Whole flows under failing writes, SIGKILL and races."""

import itertools
import json
import os
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest

import footfall
from footfall.store import Store, StoreError
from footfall.store.folder import Folder


@pytest.fixture
def forked(prefect_api, forker):
    def run(*jobs):
        here = {"folder": str(Path.cwd()), "variables": dict(os.environ)}
        print(json.dumps([one | here for one in jobs]), file=forker.stdin, flush=True)
        return json.loads(forker.stdout.readline())

    return run


def job(file, store, **kill):
    return {"paths": [str(file)], "flags": {"store": str(store), "retrain": False, "detect": False}, **kill}


def seen(address):
    """The as-of month that a reader finds, having checked that all of that run is there and belongs to it."""
    store = Store(address)
    run = store.ledger().current
    assert store.verify(run) == []
    assert footfall.load(address, table="history").month.max() == pd.Timestamp(run.as_of)
    assert footfall.load(address).month.min() == pd.Timestamp(run.as_of) + pd.DateOffset(months=1)
    copy = store.backend.get("latest/forecast.csv").data
    assert copy in [store.read(listed, "forecast.csv") for listed in store.ledger().runs]
    return run.as_of


def assert_finished(address):
    store = Store(address)
    ledger = store.ledger()
    assert [run.as_of for run in ledger.runs] == ["2019-11", seen(address)] == ["2019-11", "2019-12"]
    assert [one.status for one in ledger.deliveries] == ["merged", "merged"]
    for name in ("forecast.csv", "report.html", "report.xlsx"):
        assert store.backend.get(f"latest/{name}").data == store.read(ledger.current, name)


def copy(source, target):
    for path in source.rglob("*"):
        if path.is_file():
            target.put(path.relative_to(source).as_posix(), path.read_bytes())


def test_a_run_that_fails_at_any_write_is_finished_by_the_next(
    office, november, write, tmp_path, monkeypatch, thorough
):
    new, put, views = write("new.csv", first="2019-12"), Folder.put, []
    for nth in itertools.count(0, 1 if thorough else 6):
        store, writes = str(shutil.copytree(november, tmp_path / f"store-{nth}")), itertools.count()

        def failing(self, key, data, writes=writes, nth=nth):
            if next(writes) == nth:
                raise StoreError("The disk is full.")
            put(self, key, data)

        with monkeypatch.context() as patch:
            patch.setattr(Folder, "put", failing)
            try:
                office.run(new, store=store)
                break
            except StoreError:
                views.append(seen(store))
        office.run(new, store=store)
        assert_finished(store)
    assert views == sorted(views)
    assert set(views) == {"2019-11", "2019-12"}
    print(f"{len(views)} writes failed in turn; readers saw the old run after {views.count('2019-11')} of them")


@pytest.mark.parametrize("kind", ["folder", "minio"])
@pytest.mark.slow
def test_a_run_killed_at_any_point_is_finished_by_the_next(
    flows, november, forked, write, tmp_path, bucket_on, thorough, kind
):
    if kind == "minio" and not thorough:
        pytest.skip("left to benchmarks/faults.py")
    root = bucket_on(kind) if kind == "minio" else tmp_path
    new, chance, names = write("new.csv", first="2019-12"), random.Random(0), itertools.count()

    def fresh():
        copy(november, Store(address := f"{root}/store-{next(names)}").backend)
        return address

    (whole,) = forked(job(new, fresh()))
    assert whole["status"] == "published"
    views, wanted = [], {"folder": 50, "minio": 15}[kind] if thorough else 3
    while len(views) < wanted:
        # The writes take a sliver of the time, so most kills are placed by operation and not by the clock.
        by_clock = {"kill_after": chance.uniform(0, whole["seconds"])}
        point = by_clock if len(views) % 3 == 2 else {"kill_at": chance.randint(1, whole["operations"])}
        if forked(job(new, store := fresh(), **point)) == [{"status": "killed"}]:
            views.append(seen(store))
            assert flows.run(new, store=store).status == {"2019-11": "published", "2019-12": "nothing new"}[views[-1]]
        assert_finished(store)
    print(f"{len(views)} kills on {kind}; readers saw the old run after {views.count('2019-11')} of them")


@pytest.mark.parametrize("kind", ["folder", "minio"])
@pytest.mark.slow
def test_four_racing_deliveries_are_all_kept(flows, forked, write, tmp_path, bucket_on, q_city, kind):
    store = bucket_on(kind) if kind == "minio" else str(tmp_path / "store")
    flows.run(write("old.csv", last="2019-08"), store=store)
    months = ["2019-09", "2019-10", "2019-11", "2019-12"]
    results = forked(*(job(write(f"{month}.csv", month, month), store) for month in months))
    assert [result["status"] for result in results] == ["published"] * 4
    assert footfall.load(store, table="history").value.tolist() == q_city.value[:48].tolist()
    assert [one.status for one in Store(store).ledger().deliveries] == ["merged"] * 5
    assert Store(store).backend.get("latest/forecast.csv").data == Store(store).read(
        Store(store).ledger().current, "forecast.csv"
    )
    assert seen(store) == "2019-12"
