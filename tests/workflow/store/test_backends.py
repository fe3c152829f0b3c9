import os
from pathlib import Path

import pytest

import footfall
from footfall.errors import DataError, SettingsError
from footfall.settings.sources import gather
from footfall.store import Store, StoreError, UnavailableError, connect, fetch
from footfall.store.addresses import BACKENDS
from footfall.store.folder import Folder


def test_what_is_put_comes_back_byte_for_byte(address):
    place = connect(address)
    assert place.get("a/故宫.bin") is None
    place.put("a/故宫.bin", bytes(range(256)))
    assert place.get("a/故宫.bin").data == bytes(range(256))


def test_a_swap_writes_only_over_the_version_that_was_read(address):
    place = connect(address)
    assert place.swap("key", b"first", None)
    assert not place.swap("key", b"also first", None)
    read = place.get("key")
    assert place.swap("key", b"second", read.tag)
    assert not place.swap("key", b"stale", read.tag)
    assert place.get("key").data == b"second"


def test_a_key_can_be_deleted_twice_and_its_neighbour_stays(address):
    place = connect(address)
    place.put("a", b"1")
    place.put("ab", b"2")
    place.delete("a")
    place.delete("a")
    assert [entry.name for entry in place.entries()] == ["ab"]


def test_only_the_top_level_is_listed(address):
    place = connect(address)
    place.put("a.csv", b"123")
    place.put("old/b.csv", b"1")
    assert [(entry.name, entry.size) for entry in place.entries()] == [("a.csv", 3)]


def test_a_listing_goes_past_the_first_page(bucket_on):
    place = connect(bucket_on("moto"))
    place.client.meta.events.register(
        "provide-client-params.s3.ListObjectsV2", lambda params, **_: params.update(MaxKeys=2)
    )
    for index in range(5):
        place.put(f"{index}.csv", b"1")
    assert len(place.entries()) == 5


def test_fetch_takes_a_file_within_the_limit_and_refuses_the_rest(address):
    connect(address).put("in.csv", b"12345")
    assert fetch(f"{address}/in.csv", 5) == b"12345"
    with pytest.raises(DataError, match="larger than the limit"):
        fetch(f"{address}/in.csv", 4)
    with pytest.raises(SettingsError, match="There is no file"):
        fetch(f"{address}/out.csv", 5)


@pytest.mark.parametrize("wrong", ["gs://bucket/x", "s3://", "s3://key:hunter2@bucket/x", "https://u:hunter2@host/x"])
@pytest.mark.parametrize("use", [Store, footfall.read])
def test_a_malformed_address_is_refused_and_not_repeated(wrong, use):
    with pytest.raises(SettingsError, match="s3://bucket/prefix") as caught:
        use(wrong)
    assert "hunter2" not in str(caught.value)


def test_one_line_in_the_table_makes_a_back_end_serve_stores_and_files(monkeypatch, publish):
    class Share(Folder):
        def __init__(self, address, single_writer):
            super().__init__(address.removeprefix("share://"))
            self.address = lambda key="": f"{address}/{key}"

    monkeypatch.setattr("footfall.store.folder.Share", Share, raising=False)
    monkeypatch.setitem(BACKENDS, "share", "footfall.store.folder:Share")
    store = Store(gather(flags={"store": "share://office/visitors"}).store)
    publish(store, "month,visitors\n2020-01,5\n2020-02,7\n")
    assert Path("office/visitors/latest.json").exists()
    assert footfall.read(store.address("latest/forecast.csv")).value.tolist() == [5, 7]


@pytest.mark.parametrize("kind", ["moto", "minio"])
def test_a_wrong_bucket_is_named(bucket_on, kind):
    bucket_on(kind)
    with pytest.raises(SettingsError, match="there is no bucket 'absent'"):
        Store("s3://absent/x").ledger()


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
def test_a_wrong_key_gets_one_line_without_the_key(bucket_on, monkeypatch, variable):
    address = bucket_on("minio")
    monkeypatch.setenv(variable, "hunter2hunter2")
    with pytest.raises(SettingsError, match="refused the key") as caught:
        Store(address).ledger()
    assert "hunter2" not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_without_keys_no_metadata_service_is_asked(bucket_on, proxy, monkeypatch):
    address, asked = bucket_on("moto"), []
    proxy.fault = lambda request: asked.append(request.path) or 404
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", f"http://127.0.0.1:{proxy.server_port}")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"):
        monkeypatch.delenv(name)
    with pytest.raises(SettingsError, match="no keys were found"):
        Store(address).ledger()
    assert asked == []


def test_a_server_that_hangs_up_may_be_tried_again(bucket_on, proxy, monkeypatch):
    address = bucket_on("moto")
    proxy.insert()
    proxy.fault = lambda request: "lost reply"
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with pytest.raises(UnavailableError, match="did not answer"):
        Store(address).ledger()


@pytest.mark.parametrize("manner", ["ignores", "rejects"])
def test_a_server_without_conditional_writes_needs_the_single_writer_promise(bucket_on, proxy, publish, manner):
    def fault(request):
        conditional = "If-Match" in request.headers or "If-None-Match" in request.headers
        del request.headers["If-Match"], request.headers["If-None-Match"]
        return 501 if conditional and manner == "rejects" else None

    address = bucket_on("moto")
    proxy.insert()
    proxy.fault = fault
    with pytest.raises(SettingsError, match="single_writer"):
        publish(Store(address), "one")
    store = Store(address, single_writer=True)
    publish(store, "one")
    assert publish(store, "two") == store.ledger().current


def test_a_store_where_a_file_lies_is_an_error_in_plain_words(tmp_path):
    (tmp_path / "file").write_text("x")
    with pytest.raises(StoreError, match="Not a directory"):
        Store(tmp_path / "file").ledger()


def test_files_follow_the_umask_so_that_colleagues_can_read_them(tmp_path):
    before = os.umask(0o027)
    try:
        connect(str(tmp_path)).put("report.html", b"")
    finally:
        os.umask(before)
    assert (tmp_path / "report.html").stat().st_mode & 0o777 == 0o640
