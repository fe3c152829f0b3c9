"""Each write of a publication fails in turn, in each way. test_survival.py does the same to whole flows."""

import errno
import itertools
import os
import resource

import pytest

from footfall.store import Store, StoreError, bucket


def whole(store):
    """What a reader sees, having checked that all of it belongs together."""
    run = store.ledger().current
    assert store.verify(run) == []
    (text,) = {store.read(run, name) for name in ("history.parquet", "forecast.csv", "report.html")}
    return text.decode()


def sweep(store, publish, arm):
    """Fail the first write, then the second, until a publication has no more. Returns what readers saw."""
    publish(store, "start")
    seen = []
    for nth in itertools.count():
        old, new = whole(store), f"run {nth}"
        writes = itertools.count()
        arm(lambda nth=nth, writes=writes: next(writes) >= nth)
        try:
            publish(store, new)
            break
        except StoreError:
            arm(lambda: False)
        seen.append({old: "old", new: "new"}[whole(store)])
        if seen[-1] == "old":
            publish(store, new)
        store.mirror()
        assert whole(store) == store.backend.get("latest/report.html").data.decode() == new
        assert [run.key for run in store.ledger().runs].count(new) == 1
    return seen


def test_a_disk_that_fills_at_any_write_leaves_a_whole_run(tmp_path, publish, monkeypatch):
    def arm(fails):
        def sync(_):
            if fails():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(os, "fsync", sync)

    seen = sweep(Store(tmp_path), publish, arm)
    assert seen == sorted(seen, reverse=True)
    assert seen.count("old") > 5 < seen.count("new")
    assert list(tmp_path.rglob("*.part")) == []


def test_a_write_that_the_system_cuts_short_leaves_the_old_run(tmp_path, publish):
    store = Store(tmp_path)
    publish(store, "old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000_000, before[1]))
    try:
        with pytest.raises(StoreError, match="free space"):
            publish(store, "x" * 50_000_001)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert whole(store) == "old"


@pytest.mark.parametrize("kind", ["moto", "minio"])
@pytest.mark.parametrize("fault", [500, 507, "time-out", "lost reply"])
@pytest.mark.slow
def test_s3_failing_at_any_write_leaves_a_whole_run(bucket_on, proxy, publish, monkeypatch, thorough, kind, fault):
    if not thorough and (kind, fault) not in [("moto", 500), ("moto", "lost reply"), ("minio", "lost reply")]:
        pytest.skip("left to benchmarks/faults.py")
    address = bucket_on(kind)
    proxy.insert()
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    if fault == "time-out":
        monkeypatch.setattr(bucket, "READ_SECONDS", 2)

    def arm(fails):
        proxy.fault = lambda request: fault if request.command == "PUT" and fails() else None

    # A delivery, four files of the run and the commit; then two copies, the spare ledger and the manifest.
    before_commit = 5 if fault == "lost reply" else 6
    assert sweep(Store(address), publish, arm) == ["old"] * before_commit + ["new"] * (10 - before_commit)


@pytest.mark.parametrize("kind", ["moto", "minio"])
@pytest.mark.parametrize("overtaken", [False, True])
def test_a_commit_whose_reply_is_lost_counts_once(bucket_on, proxy, publish, kind, overtaken):
    address = bucket_on(kind)
    rival = Store(address)
    proxy.insert()
    store = Store(address)
    publish(store, "old")
    faults = [lambda: publish(rival, "rival")] if overtaken else ["lost reply"]
    proxy.fault = lambda request: (
        faults.pop() if faults and request.command == "PUT" and request.path.endswith("/latest.json") else None
    )
    publish(store, "new")
    assert not faults
    assert [run.key for run in store.ledger().runs] == ["old", "new", "rival"][: 2 + overtaken]
