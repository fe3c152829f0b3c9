import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.errors import SettingsError
from footfall.store import DamagedError, OvertakenError, Receipt, Run, Store, StoreError, new_id
from footfall.store.ledger import EMPTY


def raw(store, key):
    return store.backend.get(key).data


def test_a_published_run_can_be_followed_from_latest_json_with_no_footfall(address, publish):
    store = Store(address)
    publish(store, "one", "2020-12")
    latest = json.loads(raw(store, "latest.json"))
    assert (latest["format"], latest["as_of"]) == (1, "2020-12")
    assert latest["run"].startswith("runs/2020-12/")
    manifest = json.loads(raw(store, f"{latest['run']}/manifest.json"))
    assert manifest["files"]["forecast.csv"] == hashlib.sha256(b"one").hexdigest()
    assert raw(store, "latest/forecast.csv") == raw(store, latest["deliveries"][0]["file"]) == b"one"


def test_reading_an_absent_store_creates_nothing(tmp_path):
    assert Store(tmp_path / "absent").ledger().runs == ()
    assert list(tmp_path.iterdir()) == []


def test_an_earlier_vintage_is_found_by_month_or_id(address, publish):
    store = Store(address)
    first, corrected, _ = publish(store, "a", "2020-01"), publish(store, "b", "2020-01"), publish(store, "c", "2020-02")
    publish(store, "d", "2020-01", "reconstructed")
    ledger = store.ledger()
    assert (ledger.find("2020-01"), ledger.find(first.id)) == (corrected, first)
    assert store.read(ledger.find(), "forecast.csv") == b"c"
    with pytest.raises(SettingsError, match="no run '2019-01'"):
        ledger.find("2019-01")


def test_a_run_made_from_an_overtaken_history_is_not_listed(address, publish):
    store = Store(address)
    base, winner = publish(store, "one"), publish(store, "two")
    with pytest.raises(OvertakenError):
        store.publish({}, {}, id=new_id(), as_of="2020-02", kind="live", key="", base=base.path)
    assert store.ledger().runs == (base, winner)


def test_publishing_again_under_one_id_changes_nothing(address):
    store = Store(address)
    first, again = (
        store.publish({"a": b"1"}, {}, id="x", as_of="2020-01", kind="live", key="", base=None) for _ in "12"
    )
    assert store.ledger().runs == (first,) == (again,)
    assert store.verify(first) == []


def test_a_refusal_is_listed_once_and_leaves_the_current_run(address, publish):
    store = Store(address)
    run = publish(store, "one")
    for _ in range(2):
        page = store.refuse(Receipt(sha256="ab", name="bad.csv", status="refused"), b"<p>why", {"error": "why"})
    assert store.ledger().current == run
    assert [one.status for one in store.ledger().deliveries] == ["merged", "refused"]
    assert raw(store, page.removeprefix(store.address()).lstrip("/")) == b"<p>why"


def test_a_senders_file_name_cannot_choose_where_its_copy_goes(tmp_path):
    key = Store(tmp_path / "store").keep("../../x/../evil.CSV", b"1")
    assert key == f"deliveries/{hashlib.sha256(b'1').hexdigest()}.csv"


def test_rollback_withdraws_later_runs_with_their_deliveries_and_backfills(address, publish):
    store = Store(address)
    good, wrong = publish(store, "good", "2020-01"), publish(store, "wrong", "2020-02")
    backfilled = publish(store, "past", "2019-01", "reconstructed")
    target, withdrawn = store.rollback()
    ledger = store.ledger()
    assert (target, ledger.current, ledger.as_of) == (good, good, "2020-01")
    assert [run.path for run in withdrawn] == [wrong.path, backfilled.path]
    assert [one.status for one in ledger.deliveries] == ["merged", "withdrawn"]
    assert raw(store, "latest/report.html") == b"good"
    assert store.read(ledger.find(wrong.id), "forecast.csv") == b"wrong"


def test_rollback_goes_only_to_an_earlier_whole_live_run(tmp_path, publish):
    store = Store(tmp_path)
    first = publish(store, "one")
    with pytest.raises(SettingsError, match="None is earlier"):
        store.rollback()
    publish(store, "past", "2019-01", "reconstructed")
    second = publish(store, "two")
    with pytest.raises(SettingsError, match="is reconstructed"):
        store.rollback("2019-01")
    (tmp_path / first.path / "history.parquet").write_bytes(b"rot")
    with pytest.raises(DamagedError, match=r"history\.parquet"):
        store.rollback()
    assert store.ledger().current == second


def test_a_backfill_of_figures_that_were_rolled_back_meanwhile_is_not_listed(tmp_path, publish):
    store = Store(tmp_path)
    _, wrong = publish(store, "good"), publish(store, "wrong")
    store.rollback()
    with pytest.raises(OvertakenError):
        store.publish({}, {}, id="x", as_of="2019-01", kind="reconstructed", key="", base=wrong.path)


def test_an_altered_file_is_reported_and_never_read(address, publish):
    store = Store(address)
    run = publish(store, "one")
    delivery = store.ledger().deliveries[0].file
    for key in (f"{run.path}/forecast.csv", delivery):
        store.backend.put(key, b"0ne")
    assert store.verify(run) == [f"{run.path}/forecast.csv", delivery]
    with pytest.raises(DamagedError):
        store.read(run, "forecast.csv")


def test_latest_is_repaired(address, publish):
    store = Store(address)
    publish(store, "one")
    store.backend.put("latest/report.html", b"edited")
    store.mirror()
    assert raw(store, "latest/report.html") == b"one"


@pytest.mark.parametrize("content", [None, b"", b"[]", b'{"format": 1}', b"\xff{"])
def test_a_lost_ledger_stops_everything_until_its_spare_is_put_back(tmp_path, publish, content):
    store = Store(tmp_path)
    run = publish(store, "one")
    (tmp_path / "latest.json").unlink()
    if content is not None:
        (tmp_path / "latest.json").write_bytes(content)
    with pytest.raises(DamagedError, match=r"copy latest/ledger\.json"):
        publish(store, "two")
    (tmp_path / "latest.json").write_bytes((tmp_path / "latest/ledger.json").read_bytes())
    assert store.ledger().current == run


def test_a_later_format_is_refused_and_later_fields_are_kept(tmp_path, publish):
    store, path = Store(tmp_path), tmp_path / "latest.json"
    publish(store, "one")
    content = json.loads(path.read_text())
    content["novel"] = content["runs"][0]["novel"] = 7
    path.write_text(json.dumps(content))
    publish(store, "two")
    content = json.loads(path.read_text())
    assert content["novel"] == content["runs"][0]["novel"] == 7
    path.write_text('{"format": 2}')
    with pytest.raises(StoreError, match="Upgrade footfall"):
        store.ledger()


@given(st.lists(st.sampled_from(["live", "reconstructed", "rollback"]), max_size=30))
def test_the_current_run_is_the_top_of_a_stack_of_live_runs(steps):
    ledger, stack = EMPTY, []
    for index, step in enumerate(steps):
        if step != "rollback":
            run = Run(path=f"runs/2020-01/{index}", as_of="2020-01", status=step, published="", key="", manifest="")
            ledger = ledger.with_run(run, ledger.run, [Receipt(sha256=str(index), name="", status="merged")])
            stack += [run.path] * (step == "live")
        elif len(stack) > 1:
            ledger = ledger.rolled_back(ledger.rollback_target(None))
            stack.pop()
        assert ledger.run == (stack[-1] if stack else None)
        assert [one.run for one in ledger.deliveries if one.status == "merged"] == stack
