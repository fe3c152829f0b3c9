import io
import json
import re
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from footfall.events import Assessment, measure
from footfall.history import cut
from footfall.intake.verdict import Finding, Verdict
from footfall.report import Contents, files, markdown, summary
from footfall.report.event_story import stories
from footfall.report.page import report
from footfall.settings import Settings
from footfall.track import track_record

MEASURES = ["Nights", "Shop revenue", "Visitors"]
HALVED = [("2020-01", "2020-12", 0.5)]
FLOOD = [{"name": "The flood", "start": "2020-01"}]


def figures(pattern, text):
    return [float(figure.replace(",", "").replace("−", "-")) for figure in re.search(pattern, text).groups()]


def first_screen(text):
    return text.partition("Month by month")[0]


@pytest.fixture(scope="module")
def quiet(run, panel):
    return run(panel())


def test_q_citys_loss_is_given_with_its_interval_in_the_users_unit(run, read, q_city):
    contents = run(q_city, events=[{"name": "COVID-19", "start": "2020-01"}], unit_size=10_000)
    row, text = contents.impacts[0].summary.iloc[0], read(contents)
    sentence = r"COVID-19 cost about (\S+) million visits in 2020, \d+% .*? range is (\S+) million to (\S+) million"
    exact = [-row.effect / 100, -row.effect_hi95 / 100, -row.effect_lo95 / 100]
    assert figures(sentence, first_screen(text)) == pytest.approx(exact, rel=0.05)
    assert figures(sentence, summary(contents)) == figures(sentence, text)
    assert "There were 23.8 million visits" in text  # 2,378 ten thousands, against 7,227 in 2019
    assert "48.5 million fewer visits than in the same months of the year before the event: 67% below" in text


def test_a_run_with_no_event_gets_a_whole_forecast_report(quiet, read):
    text = read(quiet)
    amount, low, high = figures(r"About (\S+) visits are expected in 2021.*? range is (\S+) to (\S+)\.", text)
    assert low < amount < high and amount == pytest.approx(quiet.outlook.expected.sum().sum(), rel=0.03)
    assert "No disruption was found" in text and "no earlier forecast to compare" in text
    assert all(title in text for title in ("Forecast by month", "Why the forecast", "Track record", "Method"))
    assert not re.search("loss|lost", text, re.I)


def test_a_gain_is_never_called_a_loss(run, read, panel):
    festival = [{"name": "The festival", "start": "2020-06", "end": "2020-08"}]
    text = read(run(panel(shocks=[("2020-06", "2020-08", 1.5)]), events=festival, spend=10, currency="euros"))
    amount, percent = figures(r"brought about (\S+) extra visits from June to August 2020, .*? (\d+)% above", text)
    assert 40 <= percent <= 60
    assert figures(r"the gain is worth about (\S+) euros", text) == pytest.approx([10 * amount], rel=0.05)
    assert not re.search("loss|lost|cost", text, re.I)


def with_verdicts(impact, verdict):
    return replace(impact, _makers={**impact._makers, "summary": lambda: impact.summary.assign(verdict=verdict)})


@pytest.mark.parametrize("verdict", ["gain", "too long"])
def test_nobody_recovers_from_a_gain(run, read, panel, verdict):
    history = panel(shocks=[("2018-01", "2019-02", 1.6)])
    contents = run(history, events=[{"name": "The expo", "start": "2018-01"}])
    impact = with_verdicts(contents.impacts[0], verdict)
    text = read(replace(contents, assessment=Assessment((impact,)))).partition("5 The expo")[2]
    assert "runs to February 2019, after which the figures no longer stood out" in text
    assert "recover" not in text.partition("6 The data")[0].lower()


def test_an_event_that_did_nothing_is_not_given_a_cost(run, read, panel):
    text = first_screen(read(run(panel(), events=FLOOD)))
    low, high = figures(
        r"had little effect in 2020, as far as the figures show. The 95% range for the effect, (\S+) to (\S+) visits",
        text,
    )
    assert low < 0 < high and "cost" not in text


def test_a_window_too_long_to_judge_gives_only_its_first_year(run, read, panel, monkeypatch):
    contents = run(panel(shocks=[("2019-01", "2020-12", 0.5)]), events=[{"name": "The flood", "start": "2019-01"}])
    impact = contents.impacts[0]
    for table in (impact.summary, impact.monthly, impact.yearly):
        table["verdict"] = "too long"
    monkeypatch.setattr(type(impact.tables), "periods", lambda *_: impact._periods)
    text = read(contents)
    assert "too long a time to say" in text and "fewer visits than" in text
    assert figures(r"The flood cost about (\S+) visits in 2019,", first_screen(text)) == pytest.approx(
        [-impact.yearly.effect[0]], rel=0.05
    )
    assert "drawn for the first year alone" in text and "Per cent" not in text


def test_an_event_at_one_site_is_told_of_that_site_and_not_of_its_group(run, read, panel):
    history = pd.concat([panel(["big"], size=9000), panel(["hit"], shocks=HALVED)], ignore_index=True)
    text = read(run(history, events=[FLOOD[0] | {"series": ["hit"]}], groups={"Both": ["*"]}))
    assert figures(r"The flood cost about \S+ visits for hit in 2020, (\d+)%", text) == pytest.approx([50], abs=3)


def test_the_cost_in_money_is_on_the_first_screen(run, read, panel):
    contents = run(panel(shocks=HALVED), events=FLOOD, spend=10, currency="euros")
    for text in (first_screen(read(contents)), summary(contents)):
        (money,) = figures(r"the loss is worth about (\S+) euros", text)
        assert money == pytest.approx(-10 * contents.impacts[0].summary.effect.item(), rel=0.05)


def test_a_month_left_out_is_owned_up_to_in_the_terminal_too(run, read, panel):
    history, closed = panel(["a", "b"], shocks=HALVED), [{"start": "2020-08", "series": ["a"]}]
    contents = run(history[(history.month != "2020-05") | (history.series == "a")], events=FLOOD, closures=closed)
    for text in (read(contents), summary(contents)):
        assert "counted at an estimate for b." in text and "left out of both sides for a." in text


def test_figures_that_hold_another_events_loss_say_so(run, read, panel):
    parts = panel(["a", "b"], shocks=HALVED)
    history = pd.concat([parts.groupby("month", as_index=False).value.sum().assign(series="Total"), parts])
    history, fire = history[parts.columns].reset_index(drop=True), {"name": "The fire", "start": "2020-07"}
    text = read(run(history, events=[*FLOOD, fire | {"series": ["a"]}]))
    assert "That count includes the effect of later events" in text


def test_a_recovery_past_the_estimates_end_says_what_it_is_measured_by(run, read, panel):
    events = [{"name": "The slump", "start": "2015-01"}]
    text = read(run(panel(months=120, shocks=[("2015-01", "2020-03", 0.4)]), events=events))
    assert "Recovery came in April 2020. From January 2020, where the estimate ends, recovery means" in text


def test_a_collapse_that_is_costed_is_not_asked_to_be_declared(run, read, panel):
    found = [Finding("collapse", "warning", "Low.", "Declare it.", None, month) for month in ("2020-04", "2017-04")]
    text = read(run(panel(shocks=HALVED), {"verdicts": [("a.csv", Verdict(tuple(found)))]}, events=FLOOD))
    assert re.search("2017-04 Low. .*declare it.* 2020-04 Low. The fall is taken as real. This month is part of", text)


def test_a_forecast_is_the_same_figure_wherever_it_appears(run, read, q_city):
    text = read(run(q_city, detect=False))
    year, peak = figures(r"About (\S+) visits are expected in 2021.*? August 2021, with about (\S+)\.", text)
    assert figures(r"Aug 2021 (\S+) .*? 12 months (\S+) ", text) == [peak, year]
    assert figures(r"The parts in figures.*? Forecast (\S+) \S+ (\S+) ", text) == [peak, year]


def test_every_form_says_that_ranges_assume_no_new_disruption(quiet, read):
    for text in (read(quiet), summary(quiet), markdown(quiet)["forecast"]):
        assert "19 times out of 20, if there is no new disruption" in text


def test_the_largest_of_several_events_leads(run, read, panel):
    events = [{"name": "The strike", "start": "2018-03", "end": "2018-04"}, *FLOOD]
    text = read(run(panel(shocks=[("2018-03", "2018-04", 0.6), *HALVED]), events=events))
    assert "The flood cost" in first_screen(text)
    assert "The strike cost" in text and "The strike cost" not in first_screen(text)


def test_a_detected_event_is_said_to_be_detected(run, read, panel):
    text = read(run(panel(shocks=[("2020-03", "2020-12", 0.2)])))
    assert "The disruption of March 2020" in text and "A disruption detected in the figures cost" in first_screen(text)


def test_a_disruption_in_one_small_series_does_not_open_the_report(run, read, panel):
    small = panel(["kiosk"], shocks=[("2019-03", "2019-12", 0.1)], size=300)
    text = read(run(pd.concat([panel(list("abcde")), small], ignore_index=True)))
    assert "cost" not in first_screen(text) and re.search(r"cost about \S+ visits for kiosk", text)


def test_an_event_with_no_past_is_owned_up_to(run, read, panel):
    assert "The flood could not be costed" in read(run(panel(months=15), events=FLOOD))


def test_sites_with_no_total_are_added_up_in_the_report_alone(run, read, panel):
    contents = run(panel(["a", "b", "c"], shocks=HALVED), events=FLOOD)
    (amount,) = figures(r"About (\S+) visits are expected across all series in 2021", first_screen(read(contents)))
    assert amount == pytest.approx(contents.outlook.table().forecast.sum(), rel=0.05)
    for name in ("forecast.csv", "totals.csv", "impact.csv"):
        assert set(pd.read_csv(io.BytesIO(files(contents)[name])).series) == {"a", "b", "c"}


def test_series_of_different_measures_are_never_added_up(run, read, panel):
    contents = run(panel(MEASURES, shocks=HALVED), events=FLOOD)
    text = first_screen(read(contents))
    (amount,) = figures(r"About (\S+) visits are expected for Visitors in 2021", text)
    assert amount == pytest.approx(contents.outlook.expected.loc["Visitors"].sum(), rel=0.05)
    assert "largest of 3 series" in text and "clear loss in 3 of the 3 series" in text


def test_series_that_are_too_long_to_judge_are_not_passed_off_as_unhurt(run, read, panel):
    contents = run(panel(MEASURES, shocks=HALVED), events=FLOOD)
    impact = with_verdicts(contents.impacts[0], ["too long", "loss", "loss"])
    text = read(replace(contents, assessment=Assessment((impact,))))
    assert "clear loss in 2 of the 3 series. For 1 more, the time is too long to say" in first_screen(text)
    (story,) = stories(
        replace(
            contents, assessment=Assessment((with_verdicts(contents.impacts[0], ["too long", "too long", "loss"]),))
        )
    )
    assert "typical series was" in text and "typical" not in story.breadth()


def test_the_largest_total_leads(run, read, panel):
    parts = panel(["a", "b", "c"])
    assert "expected for North in 2021" in first_screen(read(run(parts, groups={"North": ["*"]})))
    total = parts.groupby("month", as_index=False).value.sum().assign(series="Kingdom")
    whole = pd.concat([total, parts], ignore_index=True)[parts.columns]
    assert "expected for Kingdom in 2021" in first_screen(read(run(whole, groups={"North": ["a", "b"]})))


def test_series_are_ranked_by_loss_and_not_by_size(run, panel):
    history = pd.concat(
        [panel(["big"], shocks=[("2020-01", "2020-12", 0.9)], size=2000), panel(["hit"], shocks=HALVED)]
    )
    table = summary(run(history.reset_index(drop=True), events=FLOOD)).partition("Effect by series")[2]
    assert table.index("hit") < table.index("big")


def test_the_change_since_last_month_covers_only_shared_months(quiet, read):
    now = quiet.outlook.table()
    december = now.iloc[:1].assign(month=quiet.as_of, forecast=quiet.history.value.iloc[-1] * 2)
    previous = pd.concat([december, now.iloc[:11].assign(forecast=now.forecast / 1.25)])
    text = read(replace(quiet, previous=previous))
    assert "For January to November 2021, the forecast is now 25% above the last one" in text
    assert "December 2020 came in 50% below its forecast" in text


def test_a_poor_track_record_is_said_first_and_everywhere(quiet, read):
    past = quiet.history.tail(6)
    rows = past.assign(as_of=past.month - pd.DateOffset(months=1), forecast=2 * past.value).drop(columns="value")
    published = pd.concat([rows.assign(kind="live"), rows.assign(kind="reconstructed", forecast=past.value)])
    contents = replace(quiet, track=track_record(published, quiet.history))
    for text in (first_screen(read(contents)), summary(contents), markdown(contents)["track-record"]):
        assert "clearly worse than the seasonal naive" in text and "out by 100%" in text
    assert re.search(r"Published at the time Months .*? 100% .*Reconstructed later Months .*? 0% ", read(contents))


def test_warnings_revisions_and_the_reason_for_accepting_are_kept(quiet, read):
    finding = Finding("digit", "error", "It is ten times too much.", "Look.", "Visitors", "2020-12", "row 9")
    revisions = quiet.history.tail(1).assign(old=1200.5, new=1320.55).drop(columns="value")
    text = read(replace(quiet, verdicts=[("dec.csv", Verdict((finding,), "A new wing"))], revisions=revisions))
    assert "“A new wing”" in first_screen(text)
    assert "row 9 Visitors 2020-12 It is ten times too much." in text and "1,200.5 1,320.55 +10%" in text


def test_months_near_capacity_are_listed_with_their_chance(run, read, panel):
    table = read(run(panel(), capacity=1300)).partition("Chance of exceeding it")[2].partition("not listed")[0]
    assert "Mar 2021 1,300 >95%" in table and "Sep 2021" not in table


def test_an_impact_alone_makes_a_report_with_no_forecast(read, panel):
    history, chosen = panel(["a", "b"], shocks=HALVED), Settings.of(retrain=False, events=FLOOD, groups={"Both": ["*"]})
    contents = Contents(chosen, history, assessment=Assessment((measure(history, chosen.events[0], chosen),)))
    assert re.search(r"The flood cost about \S+ visits for Both in 2020, (4[7-9]|5[0-3])%", read(contents))
    assert "Next 12 months" not in read(contents)
    assert set(files(contents)) == {"report.html", "report.xlsx", "impact.csv"} and set(markdown(contents)) == {
        "impact"
    }


def test_the_chinese_page_has_no_english_left(run, read, panel):
    history = panel(["故宫", "天坛"], shocks=HALVED)
    events = [{"name": "疫情", "start": "2020-01"}]
    contents = run(history, events=events, language="zh", unit_size=10_000, groups={"北京": ["*"]}, spend=5)
    text = read(replace(contents, previous=run(cut(history, "2020-11"), detect=False).outlook.table()))
    assert set(re.findall("[A-Za-z]+", re.sub("“footfall .*?”", "", text))) == {
        "LSTM",
        "footfall",
        "report",
        "xlsx",
        "CSV",
    }
    assert re.search(r"2020年，疫情造成“北京”损失约\S+?亿人次", text)


@settings(max_examples=15, phases=[Phase.generate])
@given(
    months=st.sampled_from([1, 2, 5, 13, 30]),
    size=st.sampled_from([0, 1e-7, 0.5, 3, 1e13]),
    names=st.sampled_from([["a"], ["a", "b"]]),
    factor=st.sampled_from([0, 1, 40]),
    holes=st.sets(st.integers(0, 59), max_size=3),
    options=st.sampled_from(
        [{}, {"language": "zh", "levels": [50]}, {"horizon": 30, "year_starts": 4}, {"levels": [], "horizon": 1}]
    ),
)
def test_any_history_gives_a_report_with_no_broken_figure(
    run, read, panel, months, size, names, factor, holes, options
):
    history = panel(names, months, [("2020-09", "2020-12", factor)], size)
    history = history.drop([hole for hole in holes if 0 < hole < len(history)]).reset_index(drop=True)
    contents = run(history, events=[{"name": "X", "start": "2020-09"}], **options)
    body = re.sub("<script.*?</script>", "", files(contents)["report.html"].decode().partition("<main>")[2], flags=re.S)
    for readout in re.findall("data-readout='(.*?)'", body):  # JSON, where 1e-07 is a number
        json.loads(readout, parse_constant=pytest.fail)
        body = body.replace(readout, "")
    assert not re.search(r"\b(nan|NaN|NaT|inf|None)\b|\de[-+]\d|[-−]0(?![.\d])", body + summary(contents))
    assert "language" in options or ("The history is short, so" in read(contents)) == (months < 24)


def test_the_same_contents_give_the_same_bytes(quiet):
    assert files(quiet) == files(replace(quiet))
    assert report(quiet).startswith("<!doctype html>")


def test_a_group_too_large_to_try_in_earlier_years_says_so(run, read, panel, monkeypatch):
    monkeypatch.setattr("footfall.events.study.MAX_CHECKED", 2)
    history = panel(list("ABC"), shocks=[("2020-01", "2020-12", 0.5)])
    text = read(run(history, events=FLOOD, groups={"Sites": ["*"]}))
    assert "but not for Sites" in text and "Over all series tried, in 6 such trials" in text
