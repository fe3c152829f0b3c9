"""Sites that open, close or fall silent, and months in which nothing can be foreseen."""

import json
import re
from dataclasses import replace
from importlib.resources import files

import pandas as pd
import pytest

import footfall
from footfall.history import cut
from footfall.intake.verdict import Finding, Verdict
from footfall.report import first_screen, series_view, summary
from footfall.report.audience import narrowed
from footfall.report.views import Views
from footfall.track import track_record

ALL = {"Ours": ["*"]}
FLOOD = [{"name": "The flood", "start": "2020-01"}]
WORKS = [{"start": "2020-07", "end": "2022-12", "series": ["c"]}]


def percent(pattern, text):
    """The signed change in "3% below" or "about level with"."""
    figure, side = re.search(pattern.format(r"(?:(\d+)% (above|below)|about level with)"), text).groups()
    return int(figure or 0) * (-1 if side == "below" else 1)


def totalled(history):
    return pd.concat([history, history.groupby("month", as_index=False).value.sum().assign(series="Total")])


def since(history, name, month):
    return history[(history.series != name) | (history.month >= month)]


def until(history, name, month, value=None):
    """Afterwards the series has that value, or no rows."""
    kept = (history.series != name) | (history.month <= month)
    return history.assign(value=history.value.where(kept, value)).dropna()


@pytest.fixture(scope="module")
def sites(panel):
    """They grow by 2.4% a year, and c is over two fifths of the whole."""
    return panel(["a", "b", "c"])


@pytest.mark.parametrize("stated", [False, True])
def test_a_new_sites_visitors_are_not_passed_off_as_growth(run, read, sites, stated):
    history = since(sites, "c", "2020-07")
    text = read(run(totalled(history)) if stated else run(history, groups=ALL))
    assert percent("in 2020, {} a year before", text) > 30
    years = history[history.series != "c"].resample("YS", on="month").value.sum()
    assert percent("without c, the count is {} a year before", text) == round(100 * years.pct_change().iloc[-1])
    assert percent("without c, the forecast is {} the last 12 months", text) == pytest.approx(2, abs=3)


def test_a_group_that_has_not_changed_needs_no_such_remark(run, read, sites):
    previous = run(cut(sites, "2020-11"), groups=ALL).forecast
    contents = run(sites, {"previous": previous}, groups=ALL)
    assert not re.search("Like for like|has changed", read(contents)) and not first_screen.notices(contents)


def test_joining_a_group_is_no_change_in_the_forecast(run, read, sites):
    previous = run(cut(sites[sites.series != "c"], "2020-11"), groups=ALL).forecast
    text = read(run(since(sites, "c", "2020-12"), {"previous": previous}, groups=ALL))
    assert abs(percent("is now {} the last one", text)) <= 3 and abs(percent("came in {} its forecast", text)) <= 5
    assert "only the members that both forecasts hold" in text


def test_a_new_site_is_marked_and_counts_although_no_group_holds_it(run, read, sites):
    text = read(run(since(sites, "c", "2020-11"), groups={"Ours": ["a", "b"]}))
    assert "Next 12 months: All series" in text and "c (new)" in text


@pytest.mark.parametrize(("value", "said"), [(None, "latest figure is missing"), (0, "no visits for c ")])
def test_a_closure_is_asked_about_until_it_is_declared(run, read, sites, value, said):
    history = until(sites, "c", "2020-06", value)
    (notice,) = first_screen.notices(run(history, groups=ALL, detect=False))
    assert said in notice and "closures" in notice
    declared = run(history, groups=ALL, closures=WORKS)
    assert not first_screen.notices(declared)
    assert percent("without c, the forecast is {} the last 12 months", read(declared)) == pytest.approx(2, abs=3)


def test_a_late_site_is_estimated_in_the_total_and_named(run, read, sites):
    late, whole = (run(history, groups=ALL) for history in (until(sites, "c", "2020-10"), sites))
    assert late.actual("Ours").iloc[-1] == pytest.approx(whole.actual("Ours").iloc[-1], rel=0.03)
    assert first_screen.notices(late) == ["There is no figure for December 2020 from c, so the total uses an estimate."]
    assert first_screen.notices(narrowed(late, "c", ["c"])) == ["The figure has not come in for December 2020."]
    views = Views(late, ["a", "c"])
    series_view.view(views)
    assert ["", "The figure for c has not come in for December 2020."] in json.loads(views.json(""))[0]["texts"]


@pytest.mark.parametrize("month", ["2019-10", "2016-10"])
def test_an_extra_digit_in_a_first_delivery_is_named_on_the_first_screen_and_drives_nothing(run, month):
    city = cut(footfall.read(files("footfall.demo") / "q_city.csv"), "2019-12")
    spoiled, right = run(city.assign(value=city.value.mask(city.month == month, 10 * city.value))), run(city)
    (notice,) = first_screen.notices(spoiled)
    assert f"In doubt: {10 * city.value[city.month == month].item():,.0f} in October {month[:4]}" in notice
    assert spoiled.forecast.forecast.sum() == pytest.approx(right.forecast.forecast.sum(), rel=0.05)
    assert not first_screen.notices(right)


def test_a_total_that_its_parts_do_not_bear_out_is_in_doubt(run, sites):
    history = totalled(sites).reset_index(drop=True)
    history.loc[len(history) - 1, "value"] *= 10
    contents = run(history)
    assert "for Total in December 2020" in first_screen.notices(contents)[0]
    assert contents.forecast.forecast.to_numpy() == pytest.approx(run(totalled(sites)).forecast.forecast.to_numpy())


def test_zeros_for_months_that_are_not_filled_in_are_no_collapse(run, sites):
    contents = run(sites.assign(value=sites.value.mask(sites.month > "2020-10", 0)))
    assert contents.as_of == pd.Timestamp("2020-10") and not contents.impacts
    assert "Every series is zero from November to December 2020" in first_screen.notices(contents)[0]


def test_a_site_that_shuts_every_winter_is_not_asked_about(run, sites):
    history = sites.assign(value=sites.value.mask((sites.series == "c") & (sites.month.dt.month > 8), 0))
    assert not first_screen.notices(run(history, groups=ALL))


def test_figures_that_were_not_used_are_owned_up_to_at_the_top(run, sites):
    history = until(until(sites, "a", "2020-10"), "b", "2020-10")
    assert "too few series have reported after October 2020" in summary(run(history)).split("\n\n")[1]


def test_a_cost_says_what_it_does_not_count_and_whose_history_is_short(run, panel):
    history = since(panel(["a", "b", "c"], shocks=[("2020-01", "2020-12", 0.5)]), "b", "2019-09")
    contents = run(until(history, "a", "2020-10"), groups=ALL, events=FLOOD, closures=WORKS)
    cost, text = first_screen.points(contents)[-1].sentence, summary(contents)
    assert "planned closure are not counted" in cost and "had no figure, and are estimated" in cost
    assert "before the event for b, so that part" in text and "so the estimate is rough" not in text
    assert "only the series and months with a figure in both years" in text


def test_a_forecast_that_has_multiplied_is_not_given_in_per_cent(run, panel):
    contents = run(panel())
    previous = contents.forecast.assign(forecast=contents.forecast.forecast / 68)
    assert first_screen.points(replace(contents, previous=previous))[2].figure == "68 times"


def test_in_a_lockdown_the_range_is_the_headline(run, panel):
    shut = first_screen.points(run(panel(shocks=[("2020-10", "2020-12", 0)]), detect=False))[2]
    assert re.fullmatch(r".+\sto \S+", shut.figure) and "too uncertain for one figure" in shut.sentence


@pytest.mark.parametrize(("misses", "ahead", "notices"), [(2, 1, 0), (3, 1, 1), (3, [1, 1, 2, 3, 4, 5], 0)])
def test_ranges_that_keep_missing_are_owned_up_to(run, panel, misses, ahead, notices):
    history = panel()
    past = history.tail(6).rename(columns={"value": "forecast"})
    rows = past.assign(as_of=past.month.to_numpy("datetime64[M]") - ahead, kind="live", hi95=past.forecast + 2)
    rows["lo95"] = rows.forecast + ([1] * misses + [-1] * (6 - misses))
    found = first_screen.notices(run(history, {"track": track_record(rows, history)}))
    assert ["only 50% of the figures fell inside the 95% range" in notice for notice in found] == [True] * notices


def test_the_terminal_gives_one_warning_of_each_kind(run, panel):
    revised = [Finding("own", "warning", "It was changed.", "", series=name) for name in "ab"]
    verdict = Verdict((*revised, Finding("another", "warning", "It fell.", "Declare it.", month="2020-12")))
    text = summary(replace(run(panel()), verdicts=[("may.xlsx", verdict)]))
    assert text.partition("Findings on may.xlsx")[2].split("\n\n")[1:] == [
        "a: It was changed.",
        "2020-12: It fell. Declare it.",
        "One more like these is not listed.",
    ]
