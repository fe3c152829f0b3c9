"""What a job carries from one file to the next: its unit, how it was read, and whose it was."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import footfall
from footfall.store import Store

MONTHS = pd.period_range("2017-01", "2019-12", freq="M", name="Month")
_season = 1 + 0.3 * np.sin(MONTHS.month.to_numpy()[:, None] * np.pi / 6)
_noise = np.random.default_rng(1).lognormal(0, 0.03, (len(MONTHS), 2))
VISITS = pd.DataFrame(_season * _noise * [90_000, 8_000], MONTHS, ["Castle", "Abbey"]).round()
PAST, JUNE, JULY = VISITS[:"2019-05"], VISITS["2019-06":"2019-06"], VISITS["2019-07":"2019-07"]


def send(name, table, title="", **options):
    Path(name).write_text(f"{title}\n" * bool(title) + table.to_csv(**options), encoding="utf-8")
    return name


def long(table, heading="Visitors"):
    return table.melt(var_name="Site", value_name=heading, ignore_index=False)


def alone(table, site):
    return table[[site]].set_axis(["Visitors"], axis=1)


def assert_stored(expected, unit_size=1):
    history = footfall.load("store", table="history")
    found = history.assign(month=history.month.dt.to_period("M")).pivot(index="month", columns="series", values="value")
    pd.testing.assert_frame_equal(found, expected.sort_index(axis=1), check_names=False)
    store = Store("store")
    assert store.manifest(store.ledger().current)["settings"]["unit_size"] == unit_size


def refusal(outcome):
    (refused,) = outcome.refused
    return str(refused)


def test_the_history_keeps_its_first_unit_and_later_files_are_converted(intake):
    intake.run(send("all.csv", PAST / 1000, "Visitors (thousands)"))
    intake.run(send("june.csv", JUNE / 1000))
    assert "converted" in intake.run(send("july.csv", JULY / 1e4, "单位：万人次")).summary
    assert_stored(VISITS[:"2019-07"] / 1000, 1000)
    intake.withdraw("june.csv")
    assert_stored(pd.concat([PAST, JULY]) / 1000, 1000)


def test_a_file_that_drops_its_unit_and_grows_a_thousandfold_is_asked_about_once(intake):
    intake.run(send("all.csv", PAST / 1000, "Visitors (thousands)"))
    assert "--file-unit 1 " in refusal(intake.run(send("june.csv", JUNE)))
    intake.run("june.csv", file_unit=1)
    intake.run(send("july.csv", JULY))
    intake.run(send("august.csv", VISITS["2019-08":"2019-08"] / 1000, "Visitors (thousands)"))
    assert_stored(VISITS[:"2019-08"] / 1000, 1000)


@pytest.mark.parametrize("given", [{}, {"unit_size": 1000}])
def test_a_history_that_was_stored_as_written_takes_the_unit_without_a_jump(intake, given):
    intake.run(send("all.csv", PAST / 1000, "Visitors (thousands)"), **given)
    unknown = {"habit": None, "unit_size": None, "reading": None}  # as release 0.1 listed it
    Store("store").amend(lambda ledger: ledger.replace(deliveries=(ledger.merged[0].replace(**unknown),)))
    outcome = intake.run(send("june.csv", VISITS[:"2019-06"] / 1000, "Visitors (thousands)"), **given)
    assert ("stands for 1000" in outcome.summary) == (not given)
    assert_stored(VISITS[:"2019-06"] / 1000, 1000)


def test_a_new_unit_is_not_guessed_from_figures_that_a_lockdown_could_explain(intake):
    intake.run(send("all.csv", PAST))
    assert "--file-unit 1000" in refusal(intake.run(send("june.csv", JUNE / 1000, "In thousands")))
    intake.run("june.csv", file_unit=1000)
    intake.run(send("july.csv", JULY / 1000, "In thousands"))
    assert_stored(VISITS[:"2019-07"])


def test_a_title_that_is_wrong_about_the_unit_can_be_overruled(intake):
    assert "unit_size is 10000" in refusal(intake.run(send("all.csv", PAST, "In thousands"), unit_size=10000))
    intake.run("all.csv")
    intake.run("all.csv", file_unit=1)
    intake.run(send("june.csv", JUNE, "In thousands"))
    assert_stored(VISITS[:"2019-06"])


@pytest.mark.parametrize("together", [False, True])
def test_a_short_file_has_the_decimal_mark_and_the_date_order_that_a_long_one_showed(intake, together):
    def file(name, table):
        written = (table * [10, 1]).map(lambda value: f"{value % 1e6 if len(table) == 1 else value:,.0f}")
        dated = written.replace(",", ".", regex=True).set_axis(table.index.strftime("01/%m/%Y").rename("Datum"))
        return send(name, dated, sep=";")

    files = file("all.csv", PAST), file("june.csv", JUNE)
    with pytest.raises(footfall.DataError, match=r"--date-order|--decimal"):
        footfall.read("june.csv")
    for batch in [files] if together else zip(files):
        assert not intake.run(*batch).refused
    assert_stored(VISITS[:"2019-06"] * [10, 1])
    Path("july.csv").write_text("Datum;Castle;Abbey\n07/01/2019;770.000;6.800\n")
    assert "--date-order" in refusal(intake.run("july.csv"))


def test_flags_are_remembered_until_a_file_is_read_afresh(intake):
    intake.run(send("all.csv", PAST), columns=["Castle"])
    assert "'mill' was not read" in intake.run(send("june.csv", JUNE.assign(Mill=50))).summary
    assert_stored(VISITS.loc[:"2019-06", ["Castle"]])
    intake.run(send("all.csv", VISITS[:"2019-06"]), afresh=True)
    intake.run(send("july.csv", JULY))
    assert_stored(VISITS[:"2019-07"])


def test_a_running_total_stays_out_of_a_file_that_is_too_short_to_show_it(intake):
    whole = long(VISITS).assign(Bisher=lambda rows: rows.groupby(["Site", rows.index.year]).Visitors.cumsum().array)
    for name, months in {"all.csv": PAST.index, "june.csv": JUNE.index, "july.csv": JULY.index}.items():
        assert not intake.run(send(name, whole[whole.index.isin(months)])).refused
    intake.withdraw("june.csv")
    assert_stored(pd.concat([PAST, JULY]))


def test_series_keep_their_names_in_a_file_that_needs_fewer_columns_to_tell_them_apart(intake):
    rows = pd.concat([long(VISITS).assign(Ticket="Adult"), long(VISITS // 3).assign(Ticket="Child")])
    rows = rows[["Site", "Ticket", "Visitors"]]
    intake.run(send("all.csv", rows[rows.index <= "2019-05"]))
    intake.run(send("june.csv", rows[(rows.index == "2019-06") & (rows.Ticket == "Adult")]), accept="No children yet")
    history = footfall.load("store", table="history")
    assert history[history.month == "2019-06"].series.tolist() == ["Abbey / Adult", "Castle / Adult"]


def test_figures_under_another_heading_are_refused_until_a_person_says_that_they_count_the_same(intake):
    intake.run(send("all.csv", long(PAST)))
    assert not intake.run(send("june.csv", long(JUNE, "Number of visits"))).refused
    assert "may count something else" in refusal(intake.run(send("july.csv", long(JULY, "Nights"))))
    intake.run("july.csv", accept="The office renamed the column")
    assert not intake.run(send("august.csv", long(VISITS["2019-08":"2019-08"], "Nights"))).refused


def test_a_title_may_change_but_not_to_another_measure(intake):
    intake.run(send("all.csv", PAST.T, "Visitor arrivals to May 2019, provisional"))
    assert not intake.run(send("june.csv", JUNE.T, "Visitors, June 2019")).refused
    assert "may count something else" in refusal(intake.run(send("july.csv", JULY.T, "Visitor departures")))


def test_a_series_goes_on_though_the_unit_in_its_name_changes(intake):
    intake.run(send("all.csv", PAST.add_suffix(" (000s)") / 1000))
    intake.run(send("june.csv", JUNE), file_unit=1)
    assert_stored(VISITS[:"2019-06"].add_suffix(" (000s)") / 1000, 1000)


def test_a_second_site_with_the_same_two_headings_does_not_revise_the_first(intake):
    tickets = ["Adults", "Children"]
    intake.run(send("Castle.csv", PAST.set_axis(tickets, axis=1)))
    assert "--site" in refusal(intake.run(send("Abbey.csv", (PAST[-1:] // 1.6).set_axis(tickets, axis=1))))


def test_a_table_that_outgrows_its_range_is_not_cut_short(intake):
    intake.run(send("all.csv", PAST), cells="A1:B30")
    assert "--cells" in refusal(intake.run(send("all.csv", VISITS[:"2019-06"])))
    intake.run("all.csv", cells="A1:B")
    intake.run(send("all.csv", VISITS[:"2019-07"]))
    assert_stored(VISITS.loc[:"2019-07", ["Castle"]])


@pytest.mark.parametrize("months", [np.s_["2019-05":"2019-05"], np.s_["2019-04":"2019-06"], np.s_["2019-06":"2019-06"]])
def test_a_second_sites_first_file_is_asked_about_and_the_answer_is_remembered(intake, months):
    intake.run(send("Castle.csv", alone(PAST, "Castle")))
    assert '--site "AB"' in refusal(intake.run(send("AB.csv", alone(VISITS[months], "Abbey"))))
    assert not intake.run("AB.csv", site="Abbey").refused
    for name, site in {"AB 2019-07.csv": "Abbey", "Castle 2019-07.csv": "Castle"}.items():
        assert not intake.run(send(name, alone(VISITS["2019-06":"2019-07"], site))).refused
    assert_stored(VISITS[:"2019-07"].assign(Abbey=VISITS.Abbey[months.start :]))


def test_a_second_site_of_the_same_size_does_not_overwrite_the_first(intake):
    intake.run(send("Castle.csv", alone(PAST, "Castle")))
    assert "--site" in refusal(intake.run(send("Abbey.csv", (alone(PAST[-1:], "Castle") * 1.1).round())))


def test_a_second_site_of_the_same_size_does_not_continue_the_first(intake):
    intake.run(send("Castle.csv", alone(PAST, "Castle")))
    assert '--site "Abbey"' in refusal(intake.run(send("Abbey.csv", alone(JUNE, "Castle"))))
    for name, month in {"Juni 2019 final.csv": JUNE, "CastleJul_v2.csv": JULY}.items():
        assert not intake.run(send(name, alone(month, "Castle"))).refused
    assert_stored(alone(VISITS[:"2019-07"], "Castle"))


def test_a_second_site_can_be_named_though_the_first_has_no_name(intake):
    intake.run(send("visitors.csv", alone(PAST, "Castle")))
    assert "--site" in refusal(intake.run(send("Abbey.csv", alone(PAST, "Abbey"))))
    intake.run("Abbey.csv", site="Abbey")
    for name, site in {"Abbey.csv": "Abbey", "visitors.csv": "Castle"}.items():
        assert not intake.run(send(name, alone(JUNE, site))).refused
    assert_stored(VISITS[:"2019-06"].rename(columns={"Castle": "Visitors"}))


def test_one_sites_correction_under_another_name_is_no_second_site(intake):
    slip = alone(VISITS[:"2019-06"], "Castle").copy()
    slip.iloc[-1] *= 2
    intake.run(send("Castle.csv", slip))
    assert not intake.run(send("from Anna.csv", alone(JUNE, "Castle"))).refused
    assert_stored(alone(VISITS[:"2019-06"], "Castle"))
