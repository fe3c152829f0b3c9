"""A job is healthy, waiting on a refusal, late or failing, and stays so until that is resolved."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from footfall.run.health import Health, record_failure
from footfall.settings.sources import gather
from footfall.store import Store

IN_TIME, TOO_LATE = datetime(2020, 2, 29, tzinfo=UTC), datetime(2020, 3, 1, tzinfo=UTC)
WRONG = {"2019-12": 75_000}


def job():
    return gather(flags={"store": "store", "inbox": "inbox"})


def health(now=IN_TIME):
    return Health.of(Store("store").ledger(), job(), now)


@pytest.fixture
def look(intake, write):
    """A look in the inbox of a job that has published November 2019."""
    write("inbox/history.csv", last="2019-11")
    intake.run(inbox="inbox")
    return lambda: intake.run(inbox="inbox")


@pytest.fixture
def waiting(look, write):
    write("inbox/december.csv", "2019-12", changes=WRONG)
    assert look().status == "refused"


def test_figures_are_late_on_the_day_after_the_lag(look):
    assert (health().state, health().due) == ("healthy", "2020-02-29")
    assert health(TOO_LATE).state == "late"
    assert f"2019-12 are late: they were due in {job().inbox} by 2020-02-29" in health(TOO_LATE).message


def test_each_look_says_what_waits_and_does_not_blame_the_sender(look, waiting):
    for _ in range(2):
        outcome = look()
        assert (outcome.status, outcome.exit_status) == ("still refused", 0)
        assert "Waiting on december.csv" in str(outcome)
        assert "The last forecast, as of 2019-11, was published on" in str(outcome)
    assert health(TOO_LATE).state == "waiting"
    assert "They arrived in december.csv, which was refused." in health(TOO_LATE).message


@pytest.mark.parametrize("name", ["december.csv", "december, second try.csv"])
def test_a_correction_ends_the_wait_under_any_name(look, waiting, write, name):
    write(f"inbox/{name}", "2019-12")
    assert (look().status, health().state) == ("published", "healthy")


def test_a_file_for_another_month_does_not_end_it(look, waiting, write):
    write("inbox/october.csv", "2019-10", "2019-10", {"2019-10": 1170})
    assert (look().status, health().state) == ("published", "waiting")


def test_another_site_does_not_end_it(intake, q_city):
    def deliver(site, table, factor=1):
        Path("inbox").mkdir(exist_ok=True)
        table.assign(series=site, value=table.value * factor).to_csv(f"inbox/{site}-{len(table)}.csv", index=False)

    deliver("Castle", q_city[:47])
    deliver("Mill", q_city[:47], 2)
    intake.run(inbox="inbox")
    deliver("Castle", q_city[47:48], -1)
    deliver("Mill", q_city[47:48], 2)
    intake.run(inbox="inbox")
    assert pd.Timestamp("2019-12") in set(Store("store").table(Store("store").ledger().current, "history").month)
    assert [one.name for one in health().waiting] == ["Castle-1.csv"]


@pytest.mark.parametrize("wrong", ["month,value\n2019-12,-75\n", "See attached.\n"])
def test_a_wrong_file_and_its_correction_in_one_look_are_a_publication(look, write, wrong):
    Path("inbox/december.csv").write_text(wrong)
    write("inbox/december-2.csv", "2019-12")
    outcome = look()
    assert (outcome.status, health().state) == ("published", "healthy")
    assert outcome.headline.startswith("Refused december.csv, which another file corrects. Published")


def test_a_refusal_waits_only_while_its_file_is_in_the_inbox(look, waiting):
    moved = Path("inbox/december.csv").rename("december.csv")
    look()
    assert health().state == "healthy"
    moved.rename("inbox/december.csv")
    look()
    assert health().state == "waiting"


def test_a_store_that_can_be_read_but_not_written_is_failing_until_a_look_finishes(look):
    (probe := Path("store/.probe")).unlink()
    probe.mkdir()  # not even root can write a file where a folder lies
    record_failure(job(), "The share is read-only.")
    assert (health().state, "The share is read-only." in health().message) == ("failing", True)
    probe.rmdir()
    look()
    assert health().state == "healthy"


def test_a_new_file_that_cannot_be_opened_waits_until_it_can(look, write, monkeypatch):
    def denied(path, *arguments, opened=Path.open, **keywords):
        if path.name == "december.csv":
            raise PermissionError(13, "Permission denied")
        return opened(path, *arguments, **keywords)

    write("inbox/december.csv", "2019-12")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", denied)
        assert "could not be opened" in str(look())
        assert (look().status, health().state) == ("still refused", "waiting")
    assert (look().status, health().state) == ("published", "healthy")


def test_status_says_how_to_accept_and_the_copy_serves_when_the_file_has_gone(intake, waiting, call):
    status, output, _ = call("status", "--store", "store")
    (command,) = [line.split() for line in output.splitlines() if "--accept" in line]
    assert (status, output.splitlines()[0]) == (3, "Waiting on a refusal")
    Path("inbox/december.csv").unlink()
    assert intake.run(command[2], accept="A festival", inbox="inbox").as_of == "2019-12"
    assert health().state == "healthy"


def test_a_dismissed_file_stays_dismissed(look, waiting, call):
    assert call("dismiss", "absent.csv", "--store", "store")[0] == 2
    assert call("dismiss", "december.csv", "--store", "store")[0] == 0
    assert (look().refused, health().state) == ([], "healthy")


def test_status_gives_monitors_json_and_an_exit_status(look, call, monkeypatch):
    def status(*arguments):
        code, output, _ = call("status", "--json", *arguments)
        return code, json.loads(output)["state"], json.loads(output)["as_of"]

    assert status("--store", "store") == (4, "late", "2019-11")
    assert status("--store", "mistyped") == (4, "late", None)
    assert not Path("mistyped").exists()
    monkeypatch.setattr("footfall.intake.lateness.today", lambda *_: IN_TIME.date())
    assert status("--store", "store") == (0, "healthy", "2019-11")
    Path("store/latest.json").write_text("{")
    assert status("--store", "store") == (1, "failing", None)


def test_a_refusal_of_release_0_1_waits_until_any_later_delivery(look, waiting, write):
    ledger = json.loads(Path("store/latest.json").read_text())
    for one in ledger["deliveries"]:
        for field in ("awaits", "resolves", "acceptable", "in_inbox", "dismissed"):
            del one[field]
    Path("store/latest.json").write_text(json.dumps(ledger))
    assert health().state == "waiting"
    write("inbox/corrected.csv", "2019-12")
    look()
    assert health().state == "healthy"
