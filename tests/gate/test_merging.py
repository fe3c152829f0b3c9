import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall import SettingsError, check
from footfall.expectations import judge
from footfall.intake.merging import merge
from footfall.settings.gate import Gate

pytestmark = pytest.mark.usefixtures("plain_suites")


def table(*rows):
    return pd.DataFrame(
        [(name, f"2020-{month:02}", value) for name, month, value in rows], columns=["series", "month", "value"]
    )


def cells(history):
    return {(name, month.month): value for name, month, value in history.itertuples(index=False)}


figures = st.dictionaries(
    st.tuples(st.sampled_from(["A", "NA", "001"]), st.integers(1, 4)), st.none() | st.integers(0, 3), min_size=1
)


@settings(max_examples=10)
@given(st.lists(figures, max_size=3))
def test_the_history_is_each_figures_latest_value_that_was_not_blank(deliveries):
    merged, latest = merge(None, table(("A", 1, 1)), Gate()), {("A", 1): 1}
    for delivery in deliveries:
        given_now = {key: value for key, value in delivery.items() if value is not None}
        revised = {(*key, latest[key], value) for key, value in given_now.items() if latest.get(key, value) != value}
        merged = merge(
            merged.history, table(*((*key, value) for key, value in delivery.items())), Gate(), merged.archive
        )
        latest |= given_now
        assert list(cells(merged.history).items()) == sorted(latest.items())
        assert {(name, month.month, old, new) for name, month, old, new in merged.revisions.to_numpy()} == revised


def test_a_month_alone_and_the_whole_history_give_the_same_table(panel, past, april):
    whole = merge(None, panel, Gate()).history
    for delivery in april, panel:
        pd.testing.assert_frame_equal(merge(past, delivery, Gate()).history, whole)


def test_a_spreadsheets_fifteen_digits_are_no_revision():
    merged = merge(table(("A", 1, 0.1 + 0.2)), table(("A", 1, 0.3)), Gate())
    assert merged.revisions.empty and cells(merged.history) == {("A", 1): 0.1 + 0.2}


def test_letter_case_and_spacing_do_not_make_a_new_series():
    merged = merge(table(("Young V&A", 1, 5)), table(("young  v&a ", 2, 6)), Gate())
    assert cells(merged.history) == {("Young V&A", 1): 5, ("Young V&A", 2): 6}


def test_a_rename_moves_the_history_and_later_deliveries_through_every_step():
    steps = Gate(rename={"A": "B", "B": "C"})
    merged = merge(table(("A", 1, 5), ("B", 2, 6)), None, steps)
    assert cells(merge(merged.history, table(("A", 3, 7)), steps).history) == {("C", 1): 5, ("C", 2): 6, ("C", 3): 7}


def test_a_rename_onto_other_figures_for_the_same_month_is_refused():
    with pytest.raises(SettingsError, match=r"'B' and 'Z'.* different figures for 1 .* 2020-01"):
        merge(table(("B", 1, 6), ("Z", 1, 5)), None, Gate(rename={"Z": "B"}))
    assert cells(merge(table(("B", 1, 6), ("Z", 1, 6)), None, Gate(rename={"Z": "B"})).history) == {("B", 1): 6}


@pytest.mark.parametrize("rename", [{"Z": "B"}, {"B": "Z"}])
def test_a_delivery_that_a_rename_would_lay_over_another_site_is_refused(rename):
    (finding,) = judge(table(("Z", 1, 510)), table(("B", 1, 500)), Gate(rename=rename)).errors
    assert finding.rule == "collision"


@settings(max_examples=8)
@given(st.lists(figures, min_size=1, max_size=3), st.sampled_from([{"A": "NA"}, {"NA": "A"}, {"A": "X", "001": "X"}]))
def test_removing_a_rename_gives_the_history_that_never_had_it(deliveries, rename):
    merged, latest = merge(None, table(("A", 9, 1)), Gate()), {("A", 9): 1}
    for delivery in deliveries:
        for name in ("A", "NA", "001"):  # a file each, as one that gives a month twice is refused
            rows = {key: value for key, value in delivery.items() if key[0] == name and value is not None}
            if rows:
                file = table(*((*key, value) for key, value in rows.items()))
                merged, latest = merge(merged.history, file, Gate(rename=rename), merged.archive), latest | rows
    assert cells(merge(merged.history, None, Gate(), merged.archive).history) == latest


def test_a_retired_series_is_kept_aside_and_can_return(tmp_path):
    retire = Gate(retire=["Old *"])
    merged = merge(table(("A", 1, 5), ("Old Hall", 1, 6)), None, retire)
    merged = merge(merged.history, table(("A", 2, 7), ("Old Hall", 2, 8)), retire, merged.archive)
    assert cells(merged.history) == {("A", 1): 5, ("A", 2): 7}
    merged.archive.to_parquet(tmp_path / "archive.parquet")
    back = merge(merged.history, None, Gate(), pd.read_parquet(tmp_path / "archive.parquet"))
    assert cells(back.history) == {("A", 1): 5, ("A", 2): 7, ("Old Hall", 1): 6, ("Old Hall", 2): 8}
    assert back.archive.empty


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"rename": {"Q": "R"}}, "rename names 'Q'"),
        ({"rename": {"A": "B", "B": "A"}}, "circle"),
        ({"retire": ["Q"]}, "retire names 'Q'"),
        ({"retire": ["*"]}, "every series"),
    ],
)
def test_a_rename_or_retirement_that_makes_no_sense_is_an_error(chosen, message):
    with pytest.raises(SettingsError, match=message):
        check(table(("A", 1, 5)), **chosen)


@pytest.fixture
def corrected(panel, past, scaled):
    """March's export, and then April's, which corrects Site 00's March."""
    return merge(past, scaled(panel, 1.02, panel.index == 50), Gate())


def test_an_older_export_cannot_undo_a_correction(corrected, past):
    march = past[past.month == "2020-03"]
    for export, archive in (past, None), (march, corrected.archive):
        (finding,) = judge(export, corrected.history, Gate(), archive).errors
        assert (finding.rule, finding.series, finding.month) == ("stale", "Site 00", "2020-03")


def test_an_older_export_that_changes_nothing_passes(panel, past):
    assert judge(past, panel, Gate()).findings == ()


def test_a_value_revised_back_passes_but_not_silently(corrected, panel, rules):
    for delivery in panel, panel[50:51]:
        verdict = judge(delivery, corrected.history, Gate(), corrected.archive)
        assert verdict.passed and "reverted" in rules(verdict.warnings)


def test_a_past_years_final_figures_are_no_stale_export(panel, scaled):
    year = panel[panel.month.dt.year == 2019]
    assert judge(scaled(year, 1.02, year.series == "Site 01"), panel, Gate()).passed
