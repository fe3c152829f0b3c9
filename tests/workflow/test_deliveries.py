"""Deliveries as offices send them, and taking back the wrong ones. No forecast is made here."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import footfall
from footfall.errors import SettingsError
from footfall.intake.inbox import read_files
from footfall.intake.sites import site_name
from footfall.settings import Settings
from footfall.store import OvertakenError, Store

MONTHS = pd.period_range("2017-01", "2019-12", freq="M", name="Month")
_random = np.random.default_rng(0)
_season = 1 + 0.3 * np.sin(MONTHS.month.to_numpy()[:, None] * np.pi / 6 + [0, 0.4, 0.8, 1.2])
_noise = _random.lognormal(0, 0.04, _season.shape)
VISITS = pd.DataFrame(_season * _noise * [9000, 8000, 2000, 500], MONTHS, ["Castle", "Abbey", "Mill", "Zoo"]).round()
THREE = VISITS.iloc[:, :3]


def send(name, table):
    (path := Path(name)).parent.mkdir(exist_ok=True)
    table.to_csv(path)
    return name


def one_site(site, months, style, suffix, folder="."):
    """A site's own file, which names it in a heading, in a column, or only in the file's name."""
    table = VISITS.loc[months, [site]]
    if style != "heading":
        table = table.set_axis(["Visitors"], axis=1)
    return send(f"{folder}/{site}_{suffix}.csv", table.assign(Site=site) if style == "column" else table)


def stored():
    history = footfall.load("store", table="history")
    return history.assign(month=history.month.dt.to_period("M")).pivot(index="month", columns="series", values="value")


def assert_stored(table):
    pd.testing.assert_frame_equal(stored(), table, check_like=True, check_names=False, check_freq=False)


@pytest.mark.parametrize("style", ["heading", "column", "file name"])
def test_each_site_sends_its_own_history_and_then_its_own_months(intake, style):
    for site in THREE:
        assert intake.run(one_site(site, np.s_[:"2019-05"], style, "2017-2019")).status == "published"
    for site in THREE:
        one_site(site, ["2019-06"], style, "June", "inbox")
    together = intake.run(inbox="inbox")
    assert (len(together.published), together.as_of, "absent" in together.summary) == (1, "2019-06", False)
    for site in THREE:
        one_site(site, ["2019-07"], style, "2019-07", "inbox")
        assert intake.run(inbox="inbox").status == "published"
    assert_stored(THREE[:"2019-07"])


@pytest.mark.parametrize("style", ["heading", "file name"])
@pytest.mark.parametrize("begun", [False, True])
def test_sites_june_files_need_no_history_of_their_own(intake, style, begun):
    if begun:
        intake.run(send("all.csv", THREE[:"2019-05"]))
    for site in THREE:
        assert intake.run(one_site(site, ["2019-06"], style, "June")).status == "published"
    assert_stored(THREE[:"2019-06"] if begun else THREE["2019-06":"2019-06"])


def test_two_shut_sites_files_are_both_taken_though_equal_to_the_byte(intake):
    intake.run(send("all.csv", THREE[:"2019-05"]))
    for site in ("Castle", "Mill"):
        send(f"inbox/{site}.csv", pd.DataFrame({"Visitors": [0]}, MONTHS[29:30]))
        assert intake.run(inbox="inbox").published
    assert not intake.run(inbox="inbox").published
    intake.withdraw("Mill.csv")
    assert stored().loc["2019-06"].dropna().to_dict() == {"Castle": 0}


def test_sites_with_the_same_columns_are_told_apart_by_the_site_that_their_files_state(intake):
    def file(site, columns, months):
        table = VISITS.loc[months, columns].set_axis(["Adults", "Children"], axis=1)
        rows = table.reset_index().melt("Month", var_name="Type", value_name="Visits").assign(Site=site)
        return send("export.csv", rows.set_index("Site"))

    for months in np.s_[:"2019-05"], ["2019-06"]:
        for site, columns in {"North": ["Castle", "Mill"], "South": ["Abbey", "Zoo"]}.items():
            assert intake.run(file(site, columns, months)).status == "published"
    names = ["North / Adults", "South / Adults", "North / Children", "South / Children"]
    assert_stored(VISITS[:"2019-06"].set_axis(names, axis=1))


def test_two_offices_each_send_several_sites_but_half_a_file_is_refused(intake):
    eight = pd.concat(
        [VISITS, (1.7 * VISITS[::-1]).round().set_axis(MONTHS).set_axis(["Barn", "Dock", "Fort", "Hall"], axis=1)],
        axis=1,
    )
    for months in np.s_[:"2019-05"], ["2019-06"]:
        for half in eight.iloc[:, :4], eight.iloc[:, 4:]:
            assert not intake.run(send("office.csv", half.loc[months])).refused
    assert intake.run(send("office.csv", eight.loc[["2019-07"]].iloc[:, :2])).status == "refused"


@pytest.mark.parametrize(("name", "factor"), [("Harbour.csv", 1000), ("Harbour.csv", 1.3), ("revised.csv", None)])
def test_one_sites_wrong_file_is_not_taken_for_a_second_site(intake, name, factor):
    intake.run(one_site("Castle", np.s_[:], "file name", "history"))
    wrong = factor * VISITS[["Castle"]] if factor else VISITS[["Mill"]]
    assert intake.run(send(name, wrong.set_axis(["Visitors"], axis=1))).status == "refused"


@pytest.mark.parametrize(
    ("text", "site"),
    [
        ("tate_modern_visitors_2024-06", "tate modern"),
        ("Terminal 5 - June 2024 (1)", "Terminal 5"),
        ("故宫2024年6月游客人数", "故宫"),
        ("Copy of monthly figures v2 FINAL", ""),
        ("06-2024", ""),
    ],
)
def test_a_files_name_gives_its_site_without_the_period_or_the_measure(text, site):
    assert site_name(text) == site


@pytest.mark.parametrize("order", [1, -1])
def test_a_second_sites_first_month_does_not_overwrite_the_first_sites(intake, order):
    intake.run(one_site("Castle", np.s_[:"2019-05"], "file name", "history"))
    files = [one_site(site, ["2019-06"], "file name", "2019-06") for site in ("Castle", "Abbey")]
    assert not intake.run(*files[::order]).refused
    assert stored().loc["2019-06"].to_dict() == VISITS.loc["2019-06", ["Castle", "Abbey"]].to_dict()


def test_other_words_in_a_files_name_make_no_new_site(intake):
    def file(name, site, months, factor=1):
        return send(name, (VISITS.loc[months, [site]].T * factor).T.round().set_axis(["Visitors"], axis=1))

    intake.run(file("Castle from Jane.csv", "Castle", np.s_[:"2019-05"]))
    audit = file("Castle audited.csv", "Castle", np.s_[:"2019-05"], np.linspace(1.03, 1.2, 29))
    assert intake.run(audit).status == "refused"
    intake.run(file("Abbey ticketing.csv", "Abbey", np.s_[:"2019-05"]))
    assert not intake.run(*(file(f"{site} June.csv", site, ["2019-06"]) for site in ("Castle", "Abbey"))).refused
    for name in ("Book1.csv", "Abby July.csv"):
        assert intake.run(file(name, "Abbey", ["2019-07"])).status == "refused"
    assert list(stored().count()) == [30, 30]


def test_a_withdrawn_month_takes_its_correction_with_the_figures_that_were_right(intake):
    intake.run(send("all.csv", THREE[:"2019-05"]))
    intake.run(send("june.csv", THREE.loc[["2019-06"]].add([0, 0, 500])))
    intake.withdraw(month="2019-06")
    assert not intake.run(send("june again.csv", THREE.loc[["2019-06"]])).refused
    assert_stored(THREE[:"2019-06"])


def test_a_withdrawal_says_which_figures_later_files_keep(intake, caplog):
    for name, last in {"all": "2019-05", "june": "2019-06", "july": "2019-07"}.items():
        intake.run(send(f"{name}.csv", THREE[:last]))
    intake.withdraw("june.csv")
    assert "3 of its figures stay" in caplog.text


def test_a_renamed_series_takes_an_ordinary_revision(intake):
    rename = {"Mill": "Mill Museum"}
    intake.run(send("all.csv", THREE[:"2019-05"]))
    revised = THREE["2019-05":"2019-06"].add([0, 0, 20]).rename(columns=rename)
    assert not intake.run(send("june.csv", revised), rename=rename).refused


def test_one_series_past_cannot_become_anothers_among_many():
    many = pd.concat([VISITS.add_suffix(str(copy)) * (1 + copy / 7) for copy in range(8)], axis=1).round()
    history, sent = (
        table.to_timestamp().rename_axis("month").melt(var_name="series", ignore_index=False).reset_index()
        for table in (many[:-1], many.assign(Castle0=(1.6 * many.Castle0).round()))
    )
    assert [finding.rule for finding in footfall.check(sent, history=history).errors] == ["wiped"]


def test_a_rename_that_would_lose_figures_is_refused_and_a_removed_one_restores_them(intake):
    apart = THREE.copy()
    apart.loc["2019":, "Mill"], apart.loc[:"2018", "Abbey"] = np.nan, np.nan
    intake.run(send("all.csv", apart))
    with pytest.raises(SettingsError, match="different figures for 12 of the same months"):
        intake.run(rename={"Abbey": "Castle"})
    intake.run(rename={"Mill": "Abbey"})
    assert stored().count().to_dict() == {"Abbey": 36, "Castle": 36}
    intake.run()
    assert_stored(apart)


def test_a_mistyped_month_is_withdrawn_as_the_report_offers_and_does_not_come_back(intake):
    intake.run(send("all.csv", THREE[:"2019-08"]))
    typo = send("september.csv", THREE.loc[["2019-09"]].set_axis(MONTHS[-1:]))
    intake.run(typo)
    outcome = intake.run(send("all.csv", THREE[:"2019-09"]))
    assert outcome.as_of == "2019-12" and 'footfall withdraw --month 2019-12 --series "Mill"' in outcome.summary
    intake.withdraw(month="2019-12", series=["Mill"])
    assert stored().loc["2019-12"].count() == 2
    assert intake.withdraw(month="2019-12").as_of == "2019-09"
    assert_stored(THREE[:"2019-09"])
    assert "was withdrawn" in str(intake.run(typo))


def test_one_wrong_delivery_is_withdrawn_and_the_later_ones_stay(intake):
    wrong = THREE["2019-05":"2019-06"].add([0, 70, 0])
    files = {"all": THREE[:"2019-05"], "june": wrong, "july": THREE.loc[["2019-07"]], "mill": VISITS[["Mill"]][:-5]}
    for name, table in files.items():
        send(f"inbox/{name}.csv", table)
        assert not intake.run(inbox="inbox").refused
    before = stored()
    assert intake.withdraw("inbox/june.csv").as_of == "2019-07"
    expected = THREE[:"2019-07"].copy()
    expected.loc["2019-06", ["Castle", "Abbey"]] = np.nan  # the Mill's June also came in a good file
    assert_stored(expected)
    assert [one.status for one in Store("store").ledger().deliveries] == ["merged", "withdrawn", "merged", "merged"]
    assert intake.run(inbox="inbox").published == []

    Store("store").rollback()
    assert_stored(before)
    assert len(Store("store").ledger().merged) == 4


@pytest.mark.parametrize("seed", [0])
def test_any_withdrawals_leave_what_the_other_deliveries_would_have_made(intake, seed):
    random, sent = np.random.default_rng(seed), {}
    intake.run(send("all.csv", THREE[:"2019-06"]))
    for number in range(4):
        first = random.integers(28, 32)
        sent[f"{number}.csv"] = THREE[first : first + 3] + random.integers(0, 2, (3, 3)) * (number + 1)
        intake.run(send(f"{number}.csv", sent[f"{number}.csv"]), accept="A test")
    for name in random.permutation(list(sent))[:3]:
        intake.withdraw(name)
        del sent[name]
        expected = THREE[:"2019-06"]
        for table in sent.values():
            expected = table.combine_first(expected)
        assert_stored(expected)


def test_a_later_file_is_merged_again_as_it_was_read_and_withdrawn_figures_stay_out(intake):
    intake.run(send("all.csv", THREE[:"2019-05"]))
    intake.run(send("june.csv", THREE.loc[["2019-06"]]))
    intake.run(send("july.csv", VISITS.loc[["2019-07"]]), columns=list(THREE))
    intake.withdraw(month="2019-07", series=["Mill"])
    intake.withdraw("june.csv")
    assert stored().count().to_dict() == {"Abbey": 30, "Castle": 30, "Mill": 29}


def test_a_withdrawal_that_names_nothing_or_leaves_nothing_is_an_error(intake):
    intake.run(send("all.csv", THREE[:"2019-05"]))
    for arguments, message in [
        ({"delivery": "al.csv"}, "no delivery 'al.csv'"),
        ({"delivery": "all.csv"}, "leave no figures"),
        ({"month": "2019-06"}, "no such figure in 2019-06"),
        ({"month": "2019-05", "series": ["Mil"]}, "'Mil', which matches no series"),
    ]:
        with pytest.raises(SettingsError, match=message):
            intake.withdraw(**arguments)
    intake.run(send("all.csv", THREE[:"2019-06"]))
    second = Store("store").ledger().deliveries[1].sha256[:8]
    with pytest.raises(SettingsError, match=f"Several deliveries.*{second}"):
        intake.withdraw("all.csv")
    assert intake.withdraw(second).as_of == "2019-05"


def test_a_delivery_of_release_0_1_can_be_withdrawn(intake):
    with tarfile.open(Path(__file__).parent / "store" / "format-1.tar.xz") as archive:
        archive.extractall(filter="data")
    assert intake.withdraw(Store("store").ledger().merged[1].name).as_of == "2019-10"
    assert stored().loc["2019-06"].item() == 612


def test_an_accepted_figure_stays_confirmed_until_it_is_revised(intake):
    def confirmed():
        store = Store("store")
        return store.manifest(store.ledger().current)["settings"]["confirmed"]

    intake.run(send("all.csv", THREE[:"2019-05"]))
    assert intake.run(send("june.csv", THREE.loc[["2019-06"]] * [1, 1, 10])).status == "refused"
    assert "in doubt" not in intake.run("june.csv", accept="A festival").summary
    intake.run(send("july.csv", THREE.loc[["2019-07"]]), rename={"Mill": "Windmill"})
    assert confirmed() == [{"start": "2019-06", "end": None, "series": ["Windmill"]}]
    intake.run(send("june.csv", THREE.loc[["2019-06"]]))
    assert confirmed() == []


def test_the_loser_of_a_race_merges_onto_the_winners_history(intake):
    intake.run(send("all.csv", THREE[:"2019-05"]))
    slow = intake.pipeline()
    (batch,) = slow.receive([send("july.csv", THREE.loc[["2019-07"]])])
    state = slow.admit(batch)
    intake.run(send("june.csv", THREE.loc[["2019-06"]]))
    slow.publish(state)
    assert_stored(THREE[:"2019-07"])
    checked = json.loads(Store("store").read(Store("store").ledger().current, "validation.json"))["deliveries"]
    assert [(one["name"], one["verdict"]["findings"]) for one in checked] == [("july.csv", [])]

    state = slow.steps.withdraw("july.csv")
    intake.run(send("august.csv", THREE.loc[["2019-08"]]))
    with pytest.raises(OvertakenError, match="withdraw again"):
        slow.publish(state)


@pytest.mark.parametrize("first", ["visitors.csv", "q.csv"])
def test_a_second_site_is_asked_about_though_the_first_file_named_none(intake, first):
    intake.run(send(first, VISITS.loc[:"2019-05", "Castle"].rename("Visitors")))
    june = send("mill.csv", VISITS.loc[["2019-06"], "Mill"].rename("Visitors"))
    assert '--site "mill"' in intake.run(june).refused[0].reasons
    intake.run(june, site="Mill")
    assert stored().loc["2019-06"].dropna().to_dict() == {"Mill": VISITS.Mill["2019-06"]}


@pytest.mark.parametrize("name", ["2019-06.csv", "Juni.csv", "lockdown.csv"])
def test_a_fall_passes_under_a_name_that_names_no_site(intake, name):
    intake.run(send("visitors.csv", VISITS.loc[:"2019-05", "Castle"].rename("Visitors")))
    assert intake.run(send(name, VISITS.loc[["2019-06"], "Mill"].rename("Visitors"))).status == "published"


def test_the_latest_delivery_is_not_read_again_unless_something_differs(intake):
    def read(*names, **settings):
        return [file.name for file in read_files(names, Settings(**settings), Store("store").ledger())]

    earlier, latest = send("2018.csv", THREE[:24]), send("2019.csv", THREE[24:])
    for name in (earlier, latest):
        intake.run(name)
    assert read(latest) == []
    assert read(latest, file_unit=1000) == read(latest, afresh=True) == [latest]
    assert read(earlier) == [earlier] and read(earlier, latest) == [earlier, latest]
    assert read(send(latest, THREE[24:] + 1)) == [latest]
