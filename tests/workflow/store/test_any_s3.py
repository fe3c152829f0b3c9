"""The ways in which S3 servers differ, each played by a proxy before a real server, or by MinIO itself."""

import json
import logging
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import boto3
import pytest
from typer.testing import CliRunner

from footfall.cli import app
from footfall.errors import SettingsError
from footfall.store import ArchivedError, Store, UnavailableError, connect

ARCHIVED = (403, "InvalidObjectState")


@pytest.fixture
def bucket(bucket_on, proxy, monkeypatch):
    address = bucket_on("moto")
    proxy.insert()
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    return address


@pytest.fixture
def downloads(proxy):
    """The names of the inbox's files as they are downloaded. Paths with a part in `proxy.archived` are archived."""
    names, proxy.archived = [], set()

    def fault(request):
        if request.command == "GET" and "/inbox/" in request.path:
            names.append(request.path.rpartition("/")[2])
        matching = {part for part in proxy.archived if part in request.path.partition("?")[0]}
        if request.command == "PUT":
            proxy.archived -= matching
        return ARCHIVED if matching and request.command == "GET" else None

    proxy.fault = fault
    return names


@pytest.mark.parametrize("answer", [(412, "PreconditionFailed"), (400, "InvalidArgument")])
def test_a_server_that_wants_an_unquoted_tag_takes_later_runs_and_no_stale_commit(bucket, proxy, publish, answer):
    proxy.fault = lambda request: answer if '"' in request.headers.get("If-Match", "") else None
    publish(store := Store(bucket), "one")
    stale = store.backend.get("latest.json")
    assert publish(Store(bucket), "two") == store.ledger().current
    assert not store.backend.swap("latest.json", stale.data, stale.tag)


def test_a_server_on_which_no_tag_ever_matches_is_found_out_before_the_first_run(bucket, proxy):
    proxy.fault = lambda request: (412, "PreconditionFailed") if "If-Match" in request.headers else None
    with pytest.raises(SettingsError, match="single_writer"):
        Store(bucket).prepare()


def test_a_probe_that_loses_to_another_runs_is_tried_again(bucket, proxy):
    lost = [(409, "ConditionalRequestConflict")] * 3
    proxy.fault = lambda request: lost.pop() if lost and "If-Match" in request.headers else None
    Store(bucket).prepare()
    assert not lost


@pytest.mark.parametrize("kind", ["moto", "minio"])
def test_a_bucket_with_object_lock_takes_runs_and_a_rollback(bucket_on, proxy, publish, kind):
    bucket_on(kind)
    client, rule = boto3.Session().client("s3"), {"DefaultRetention": {"Mode": "COMPLIANCE", "Days": 1}}
    client.create_bucket(Bucket="locked", ObjectLockEnabledForBucket=True)
    client.put_object_lock_configuration(
        Bucket="locked", ObjectLockConfiguration={"ObjectLockEnabled": "Enabled", "Rule": rule}
    )
    proxy.insert()
    proxy.fault = lambda request: (
        (400, "InvalidRequest") if request.command == "PUT" and "Content-MD5" not in request.headers else None
    )
    first = publish(store := Store("s3://locked/visitors"), "one")
    publish(store, "two")
    assert store.rollback()[0] == first
    assert store.backend.get("latest/report.html").data == b"one"


def test_each_request_may_time_out_once(bucket, proxy, publish):
    requests = []
    proxy.fault = lambda request: requests.append(request) or ((400, "RequestTimeout") if len(requests) % 2 else None)
    assert publish(store := Store(bucket), "one") == store.ledger().current


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        ((400, "RequestTimeout"), UnavailableError, "did not get through"),
        ((400, "IncompleteBody"), UnavailableError, "did not get through"),
        ((400, "BadDigest"), UnavailableError, "did not get through"),
        ((400, "ExpiredToken"), SettingsError, "have expired"),
        ((403, "InvalidTokenId"), SettingsError, "unset it"),
        ((400, "InvalidRegion"), SettingsError, "AWS_DEFAULT_REGION"),
    ],
)
def test_a_400_is_named_for_its_cause_even_in_the_probe(bucket, proxy, answer, kind, words):
    proxy.fault = lambda request: answer if "If-Match" in request.headers else None
    with pytest.raises(kind, match=words):
        Store(bucket).prepare()


def test_keys_whose_time_is_up_are_named_before_any_request(bucket, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "hunter2")
    monkeypatch.setenv("AWS_CREDENTIAL_EXPIRATION", "2020-01-01T00:00:00Z")
    with pytest.raises(SettingsError, match="have expired"):
        Store(bucket).ledger()


def test_a_token_left_from_other_keys_is_named(bucket_on, monkeypatch):
    address = bucket_on("minio")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "hunter2")
    with pytest.raises(SettingsError, match="refused AWS_SESSION_TOKEN"):
        Store(address).ledger()


@pytest.mark.parametrize(("minutes", "words"), [(40, "40 minutes behind"), (-480, "480 minutes ahead of")])
def test_a_wrong_clock_is_named_with_how_wrong_it_is(bucket, proxy, minutes, words):
    def fault(request):
        request.date_time_string = lambda: format_datetime(datetime.now(UTC) + timedelta(minutes=minutes), usegmt=True)
        return 403, "RequestTimeTooSkewed"

    proxy.fault = fault
    with pytest.raises(SettingsError, match=f"clock is {words} the server's"):
        Store(bucket).ledger()


def test_https_to_a_plain_server_is_named(bucket, proxy, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"https://127.0.0.1:{proxy.server_port}")
    with pytest.raises(UnavailableError, match="speaks https"):
        Store(bucket).ledger()


def test_a_look_downloads_only_what_is_new(bucket, downloads, intake, write):
    inbox, look = connect(f"{bucket}/inbox"), {"inbox": f"{bucket}/inbox", "store": f"{bucket}/store"}
    intake.run(old := write("old.csv", last="2019-11"), **look)
    inbox.put("old.csv", old.read_bytes())
    inbox.put("wrong.csv", b"no figures")
    inbox.put("new.csv", write("new.csv", first="2019-12").read_bytes())
    assert intake.run(**look).as_of == "2019-12"
    assert not intake.run(**look).published
    assert sorted(downloads) == ["new.csv", "old.csv", "wrong.csv"]

    size = len(inbox.get("new.csv").data)
    inbox.put("new.csv", corrected := inbox.get("new.csv").data.replace(b".0\n", b".5\n"))
    downloads.clear()
    assert len(corrected) == size
    assert intake.run(**look).published
    assert downloads == ["new.csv"]


@pytest.mark.parametrize("kind", ["moto", "minio"])
def test_copies_in_latest_are_checked_without_a_download_and_mended_if_overwritten(bucket_on, proxy, publish, kind):
    bucket, whole = bucket_on(kind), []
    proxy.insert()
    publish(store := Store(bucket), "one")
    proxy.fault = lambda request: whole.append(request.path) if "Range" not in request.headers else None
    store.mirror()
    assert whole
    assert not any("/latest/" in path for path in whole)
    for name, data in {"report.html": b"edited", "forecast.csv": b""}.items():
        store.backend.client.put_object(Bucket=store.backend.name, Key=f"visitors/latest/{name}", Body=data)
        store.mirror()
        assert store.backend.get(f"latest/{name}").data == b"one"


def test_a_file_that_was_downloaded_but_never_listed_is_taken_by_the_next_look(bucket, downloads, intake, write):
    connect(inbox := f"{bucket}/inbox").put("new.csv", write("new.csv").read_bytes())
    next(intake.pipeline(inbox=inbox).receive([]))  # and then the run is killed
    assert intake.run(inbox=inbox).published


def test_the_cache_of_hashes_is_not_written_by_a_dry_run_and_may_be_damaged(bucket, intake, write, tmp_path):
    connect(inbox := f"{bucket}/inbox").put("new.csv", write("new.csv").read_bytes())
    next(intake.pipeline(inbox=inbox, dry_run="out").receive([]))
    assert not (tmp_path / "store").exists()
    connect("store").put("inbox.json", b"[1")
    assert intake.run(inbox=inbox).published


def test_an_archived_file_in_the_inbox_holds_up_nothing_and_is_named_if_unseen(
    bucket, proxy, downloads, intake, write, caplog
):
    inbox = connect(address := f"{bucket}/inbox")
    inbox.put("seen.csv", write("old.csv", last="2019-11").read_bytes())
    intake.run(inbox=address)
    inbox.put("unseen.csv", b"1")
    inbox.put("new.csv", write("new.csv", first="2019-12").read_bytes())
    proxy.archived = {"/seen.csv", "/unseen.csv"}
    assert intake.run(inbox=address).as_of == "2019-12"
    (warning,) = [record.message for record in caplog.records if record.levelno == logging.WARNING]
    assert "unseen.csv: it is archived. Restore it" in warning


def test_archived_runs_are_left_out_of_the_track_record_and_named(bucket, proxy, downloads, office, write, caplog):
    quick = {"store": bucket, "model": "seasonal-naive"}
    (oldest,) = office.run(write("a.csv", last="2019-10"), **quick).published
    office.run(write("b.csv", "2019-11", "2019-11"), **quick)
    proxy.archived = {oldest, "/latest/report.html"}
    assert office.run(write("c.csv", first="2019-12"), **quick).as_of == "2019-12"
    assert f"Left out of the track record: Could not read {bucket}/{oldest}/manifest.json: it is arch" in caplog.text

    listed = json.loads(CliRunner().invoke(app, ["runs", "--verify", "--json", "--store", bucket]).stdout)
    assert (listed["archived"], listed["damaged"]) == ([oldest], [])
    with pytest.raises(ArchivedError, match="Restore it"):
        Store(bucket).rollback("2019-10")


def test_a_delivery_whose_copy_is_archived_is_copied_again(bucket, proxy, downloads):
    proxy.archived = {key := Store(bucket).keep("in.csv", b"figures")}
    assert Store(bucket).backend.get(Store(bucket).keep("in.csv", b"figures")).data == b"figures"
    assert key not in proxy.archived
