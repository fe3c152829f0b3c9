"""Every release must open this store. Never make it anew: a new format gets a file of its own.

It was made by footfall 0.1.0 from Q city's figures, with model.safetensors emptied to keep it small:
2016-01 to 2019-10; then November with June revised from 612 to 613; a refused file; a backfill of 2019-09;
and a December that was rolled back.
"""

import tarfile
from pathlib import Path

import pytest

import footfall
from footfall.store import Store


@pytest.fixture
def store(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Store(tmp_path / "store")


def test_it_is_listed_verified_and_loaded(store):
    ledger = store.ledger()
    assert [(run.as_of, run.status) for run in ledger.runs] == [
        ("2019-10", "live"),
        ("2019-11", "live"),
        ("2019-09", "reconstructed"),
        ("2019-11", "live"),
        ("2019-12", "withdrawn"),
    ]
    assert [one.status for one in ledger.deliveries] == ["merged", "merged", "refused", "withdrawn"]
    assert [key for run in ledger.runs for key in store.verify(run)] == []
    assert f"{footfall.load('store', '2019-09').month.min():%Y-%m}" == "2019-10"
    assert footfall.load("store", table="revisions")[["old", "new"]].values.tolist() == [[612, 613]]


def test_it_still_knows_a_stale_export_takes_a_new_month_and_rolls_back(store, office, write):
    assert office.run(write("stale.csv", last="2019-10")).status == "refused"
    assert office.run(write("december.csv", first="2019-12")).as_of == "2019-12"
    assert len(footfall.load("store", table="history")) == 48
    assert store.rollback("2019-10")[0] == store.ledger().runs[0]
