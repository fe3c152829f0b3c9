import os
import time
from pathlib import Path

from footfall.errors import DataError
from footfall.intake import inbox
from footfall.settings import Settings
from footfall.store import connect, digest

AT_ONCE = Settings(settle_seconds=0)


def month(label, value=1):
    return f"series,month,value\nA,{label},{value}\n".encode()


def names(found):
    return [file.name for file in found]


def test_new_files_come_in_month_order_whatever_their_names(address):
    folder = connect(address)
    for name, label in {"apr.csv": "2020-04", "feb.csv": "2020-02", "jan.csv": "2020-01", "mar.csv": "2020-03"}.items():
        folder.put(name, month(label))
    found = inbox.read_inbox(address, [(digest(month("2020-01")), "jan.csv")], AT_ONCE)
    assert [names(batch) for batch in inbox.by_month(found)] == [["feb.csv"], ["mar.csv"], ["apr.csv"]]


def test_of_two_files_for_one_month_the_newer_comes_last(tmp_path):
    for name, value, age in [("a-corrected.csv", 2, 10), ("z.csv", 1, 20)]:
        (tmp_path / name).write_bytes(month("2020-01", value))
        os.utime(tmp_path / name, (time.time() - age,) * 2)
    (batch,) = inbox.by_month(inbox.read_inbox(str(tmp_path), (), AT_ONCE))
    assert names(batch) == ["z.csv", "a-corrected.csv"]


def test_a_correction_of_a_published_month_follows_the_export_that_came_before_it(tmp_path):
    files = {"mar.csv": "2020-03", "feb.csv": "2020-02", "fix.csv": "2020-01", "apr.csv": "2020-04"}
    for age, (name, label) in enumerate(files.items()):
        (tmp_path / name).write_bytes(month(label))
        os.utime(tmp_path / name, (age, age))
    found = inbox.read_inbox(str(tmp_path), (), AT_ONCE, as_of="2020-01")
    assert names(found) == ["feb.csv", "mar.csv", "fix.csv", "apr.csv"]


def test_a_text_file_that_stops_within_a_line_is_left_for_an_hour(tmp_path):
    files = {
        "stalled.csv": (month("2020-01", 12345)[:-2], 600),
        "unended.csv": (month("2020-02")[:-1], 3700),
        "whole.txt": (month("2020-03").decode().encode("utf-16"), 600),
    }
    for name, (data, age) in files.items():
        (tmp_path / name).write_bytes(data)
        os.utime(tmp_path / name, (time.time() - age,) * 2)
    assert names(inbox.read_inbox(str(tmp_path), (), Settings())) == ["unended.csv", "whole.txt"]


def test_lock_files_downloads_placeholders_copies_and_the_drivers_are_not_taken(tmp_path):
    passed_over = ["~$new.xlsx", ".~lock.new.csv#", ".new.csv", "new.csv.part", "new.csv.crdownload", "flights.csv"]
    for index, name in enumerate(passed_over):
        (tmp_path / name).write_bytes(month("2020-02", index))
    (tmp_path / "empty.csv").touch()
    (tmp_path / "folder.csv").mkdir()
    for name in ("NEW.CSV", "copy of new.csv"):
        (tmp_path / name).write_bytes(month("2020-01"))
    settings = Settings(settle_seconds=0, drivers=str(tmp_path / "flights.csv"))
    assert names(inbox.read_inbox(str(tmp_path), (), settings)) == ["NEW.CSV"]


def test_a_file_that_grows_while_it_is_watched_is_left_for_the_next_run(tmp_path, monkeypatch):
    (tmp_path / "whole.csv").write_bytes(month("2020-01"))
    (tmp_path / "half.csv").write_bytes(month("2020-02", 12345)[:-3])
    monkeypatch.setattr(inbox.time, "sleep", lambda _: (tmp_path / "half.csv").write_bytes(month("2020-02", 12345)))
    assert names(inbox.read_inbox(str(tmp_path), (), Settings())) == ["whole.csv"]


def test_an_oversized_file_is_refused_unread_and_only_once(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(inbox.MAX_BYTES + 1)
    (found,) = inbox.read_inbox(str(tmp_path), (), AT_ONCE)
    assert isinstance(found.content, DataError)
    assert found.data is None
    assert inbox.read_inbox(str(tmp_path), [(found.sha256, found.name)], AT_ONCE) == []


def test_a_name_with_terminal_codes_or_foreign_bytes_is_made_printable(tmp_path):
    (tmp_path / os.fsdecode(b"\x1b[2J\xb9\xca.csv")).write_bytes(month("2020-01"))
    assert names(inbox.read_inbox(str(tmp_path), (), AT_ONCE)) == ["?[2J??.csv"]


def test_a_file_that_cannot_be_opened_does_not_hold_up_the_others(tmp_path, monkeypatch, caplog):
    (tmp_path / "locked.csv").write_bytes(month("2020-01"))
    (tmp_path / "free.csv").write_bytes(month("2020-02"))
    opened = Path.open

    def locking(path, *arguments):
        if path.name == "locked.csv":
            raise PermissionError(13, "Permission denied")
        return opened(path, *arguments)

    monkeypatch.setattr(Path, "open", locking)
    assert names(inbox.read_inbox(str(tmp_path), [("", "locked.csv")], AT_ONCE)) == ["free.csv"]
    assert "locked.csv: Permission denied" in caplog.text
