"""The first screen as this month's news, and the figures behind it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.events import Assessment, measure
from footfall.report import (
    Contents,
    first_screen,
    forecast,
    news,
    notes,
    scenarios,
    series_view,
    summary,
    track_record,
)
from footfall.report.audience import narrowed
from footfall.report.event_story import stories
from footfall.report.targets import point as point_of
from footfall.report.tree import parents
from footfall.report.views import Views
from footfall.report.wording import Words, agreeing
from footfall.settings import Settings
from footfall.track import track_record as scored

HALVED = [("2020-01", "2020-12", 0.5)]
FLOOD = [{"name": "The flood", "start": "2020-01"}]


def speaking(contents, language):
    return replace(contents, settings=contents.settings.model_copy(update={"language": language}))


def with_forecasts(contents, **factors):
    """As if December had been forecast at so many times what came, or else exactly."""
    rows = contents.history[contents.history.month == contents.as_of]
    made = rows.value * rows.series.map(factors).fillna(1)
    return replace(contents, previous=rows.assign(forecast=made, lo95=0.9 * made, hi95=1.1 * made))


@pytest.fixture(scope="module")
def sites(run, panel):
    return run(panel(list("abcde")), detect=False)


def test_a_series_at_half_its_forecast_is_the_lead_story(sites):
    contents, actual = with_forecasts(sites, c=2, a=0.8), sites.actual("c").iloc[-1]
    lead = f"c came in 50% below its forecast for December 2020: {round(actual, -1):,.0f} visits against"
    assert first_screen.headline(contents).startswith(lead) and lead in summary(contents)
    shown = news.highlights(contents)
    assert [(point.label, point.figure) for point in shown.points] == [("c", "−50%"), ("a", "+25%")]
    assert "2 of the 5 series were clearly outside their 95% ranges" in shown.note


def test_a_miss_that_all_series_share_is_told_of_the_whole(sites):
    contents = with_forecasts(sites, **dict.fromkeys("abcde", 2))
    assert first_screen.headline(contents) == "December 2020 came in 50% below its forecast across all series"


def test_a_quiet_month_names_no_series(sites):
    contents = with_forecasts(sites, c=1.01)
    assert "about level with its forecast across all" in first_screen.headline(contents)
    assert not news.highlights(contents).points and "None of the 5 series" in news.highlights(contents).note


def test_a_figure_in_doubt_is_no_surprise(run, sites):
    history = sites.history.copy()
    history.loc[(history.series == "c") & (history.month == sites.as_of), "value"] *= 10
    contents = replace(run(history, detect=False), previous=with_forecasts(sites).previous)
    assert "In doubt" in first_screen.notices(contents)[0]
    assert not first_screen.headline(contents) and not news.highlights(contents).points


def test_each_series_is_set_against_its_forecast_the_year_before_and_the_year_to_date(run, panel):
    history = panel(["a", "b"], shocks=[("2020-07", "2020-12", 1.2)])
    table = news.by_series(with_forecasts(run(history, detect=False, year_starts=10), a=1.25), 10)
    row, own = dict(zip(table.head, table.rows[1], strict=True)), history[history.series == "a"].value
    assert (row["Series"], row["Against forecast"], row["Finding"]) == ("a", "−20%", "Below range")
    assert (row["Actual"], row["A year before"]) == (f"{own.iloc[-1]:,.0f}", f"{own.iloc[-13]:,.0f}")
    assert row["Year to date"] == f"{own.iloc[-3:].sum():,.0f}"
    assert row["To date, on the year"] == f"{own.iloc[-3:].sum() / own.iloc[-15:-12].sum() - 1:+.0%}"


def test_the_bridge_names_who_moved_the_forecast_and_why(sites, read):
    now = sites.full.expected.sum(axis=1)
    moves = pd.DataFrame(0.0, now.index, ["new_figures", "revisions", "settings"])
    moves.loc[["b", "All series"], "new_figures"], moves.loc[["d", "All series"], "revisions"] = -3000, 1000
    bridge = moves.assign(previous=now - moves.sum(axis=1), forecast=now, first=sites.full.months[0])
    bridge = bridge.assign(last=sites.full.months[-1]).rename_axis("series").reset_index()
    text = read(replace(sites, bridge=bridge, previous=sites.forecast))
    assert "The largest move is in b (down 3,000)." in text and "b (down 3,000) and d (up 1,000)" in text
    assert "new figures took off 3,000 and revisions added 1,000" in text and "Revisions This forecast" in text


def test_each_row_of_the_bridge_adds_up_as_it_is_written(sites):
    bridge = pd.DataFrame({"series": ["a", "b"], "previous": [5_178_900, 50_420], "new_figures": [-34_600, -52.1]})
    bridge = bridge.assign(revisions=0.0, settings=0.0, forecast=bridge.previous + bridge.new_figures)
    table = news.section(replace(sites, bridge=bridge.assign(first=sites.as_of, last=sites.as_of))).blocks[-1]
    assert [list(row[1:4]) for row in table.rows] == [
        ["5,179,000", "−35,000", "5,144,000"],
        ["50,420", "−50", "50,370"],
    ]


def test_an_event_under_way_comes_before_a_larger_one_long_over(run, read, panel):
    long_ago = [("2016-03", "2017-02", 0.2)]
    fallen = panel(["fallen"], 96, [*long_ago, ("2020-07", "2020-12", 0.4)])
    contents = run(pd.concat([panel(list("abcde"), 96, long_ago), fallen], ignore_index=True))
    assert re.search("July 2020: fallen", first_screen.points(contents)[-1].label)
    assert re.match(r"Since July 2020, visits for fallen have been \d+% below", first_screen.headline(contents))
    text = read(contents)
    assert text.index("July 2020") < text.index("Track record") < text.index("The disruption of March 2016")
    assert stories(contents) is stories(contents)


def test_the_track_record_is_that_of_the_series_shown(museums):
    own, median = track_record.scores(museums)
    past = museums.history[museums.history.month > "2020-06"]
    error = 0.4 * past.value[past.series == "Tring"].sum() + 0.02 * past.value[past.series != "Tring"].sum()
    assert (own.title, own.rows[0][2]) == ("Published at the time: All series", f"{error / past.value.sum():.0%}")
    assert (median.title, median.rows[0][2]) == ("Published at the time: across the series", "2%")


def test_a_group_does_not_take_the_first_screen_from_the_whole_file(museums):
    assert all(point.label.endswith("All series") for point in first_screen.points(museums)[:2])


def test_a_group_that_leads_says_how_much_of_the_file_it_is(run, panel):
    contents = run(panel(["a", "b", "Shop revenue"]), groups={"Sites": ["a", "b"]}, detect=False)
    assert "That covers 2 of the 3 series" in summary(contents)


def test_a_series_lies_directly_under_its_smallest_totals(run, panel):
    contents = run(panel(["N / x", "N / y", "S / x", "S / y"]), detect=False)
    assert {name: sorted(own) for name, own in parents(contents).items() if name in ("N / y", "N", "All series")} == {
        "N / y": ["N", "y"],
        "N": ["All series"],
    }


def test_an_impact_on_one_series_draws_that_series_around_its_event(panel):
    history = pd.concat([panel(["big"], 144, size=9000), panel(["hit"], 144, [("2013-07", "2020-12", 1.6)])])
    event = {"name": "Visas", "start": "2013-07", "series": ["hit"]}
    chosen = Settings.of(retrain=False, events=[event], groups={"Both": ["*"]})
    impact = measure(history, chosen.events[0], chosen)
    impact = replace(
        impact, _makers={**impact._makers, "summary": lambda own=impact: own.summary.assign(verdict="too long")}
    )
    drawn = first_screen.picture(Contents(chosen, history, assessment=Assessment((impact,))))
    assert drawn.title.endswith("hit") and drawn.readout["headings"][0] == "July 2011"


def test_a_spend_for_some_sites_gives_money_for_those_sites(run, read, panel):
    parts = panel(["a", "b", "c"], shocks=HALVED)
    total = parts.groupby("month", as_index=False).value.sum().assign(series="Total")
    contents = run(pd.concat([total, parts])[parts.columns], events=FLOOD, spend={"a": 10, "b": 20}, currency="CNY")
    effects = contents.impacts[0].summary.set_index("series").effect
    sentence = first_screen.points(contents)[-1].sentence
    (money,) = re.search(r"the loss for b and a is worth about (\S+) CNY", sentence).groups()
    assert float(money.replace(",", "")) == pytest.approx(-10 * effects.a - 20 * effects.b, rel=0.05)
    chinese = read(speaking(contents, "zh"))
    assert "In CNY" in read(contents) and "万元" in chinese and "CNY" not in chinese
    assert re.search(r"损失[\d.,万]+人次 ", chinese) and not re.search(r"(?<!\d)0个", chinese)


def test_a_large_effect_with_a_wide_range_is_given_and_called_unsettled(run, panel):
    contents = run(panel(shocks=[("2020-01", "2020-12", 1.25)]), events=FLOOD)
    impact = contents.impacts[0]
    wide = impact.summary.assign(verdict="unclear", effect_lo95=-100)
    impact = replace(impact, _makers={**impact._makers, "summary": lambda: wide})
    point = first_screen.points(replace(contents, assessment=Assessment((impact,))))[-1]
    assert re.fullmatch(r"\+2\d%, not certain", point.figure) and "The data cannot settle it" in point.sentence


@pytest.mark.parametrize(
    ("value", "base", "cells"),
    [(208.6, 210.4, ("208.6", "210.4")), (3496, 3504, ("3,496", "3,504")), (238, 803.4, ("238", "803"))],
)
def test_figures_that_are_compared_show_their_difference(value, base, cells):
    words = Words(Settings())
    assert words.pair(value, base) == cells
    assert words.scale([200, 4000]).pairs([value], [base]) == ([cells[0]], [cells[1]])


def test_a_figure_many_times_its_forecast_adds_no_digits_to_either():
    assert Words(Settings()).pair(75_040, 89.284) == ("75,000", "89.3")


@given(st.floats(1e-3, 1e12), st.floats(0.01, 1.99))
def test_rounded_figures_bear_out_their_percentage(base, ratio):
    one, other = agreeing(ratio * base, base)
    assert np.isclose(100 * one / other, round(100 * ratio), atol=0.5 + ratio / 10) and np.isclose(
        other, base, rtol=0.005
    )


def test_what_was_expected_is_written_finely_enough_to_bear_out_the_effect():
    assert Words(Settings()).scale([200, 4000]).pairs([107_190], [105_390]) == (["107,190"], ["105,400"])


def test_chinese_says_a_multiple_as_what_is_added():
    assert Words(Settings.of(language="zh")).against(250, 100) == "高出1.5倍"


def test_an_override_and_a_target_reach_the_first_screen_and_the_tables(run, read, panel):
    override = {"series": ["a"], "start": "2021-03", "factor": 2, "reason": "A festival"}
    target = {"series": "a", "year": 2021, "value": 14_000}
    text = read(run(panel(["a", "b"]), detect=False, overrides=[override], targets=[target]))
    opening = text.partition("Month by month")[0]
    assert "“A festival”" in opening and "Target" in opening and "Model alone" in text
    assert re.search(r"Feb 2021 [\d,]+ .*Mar 2021 [\d,]+\* .*\* Includes an override", text)


def test_a_month_is_held_against_an_overridden_forecast_only_with_a_word_of_it(museums):
    previous = museums.previous
    contents = replace(museums, previous=previous.assign(override=np.where(previous.series == "Tring", "A fair", None)))
    assert "That forecast included an override." in news.came_in(contents).sentence
    assert news.highlights(contents).points[0].sentence.endswith("set by an override")
    assert sum(row[2].endswith("*") for row in news.by_series(contents, 10).rows) == 2  # Tring, and all together


def test_a_series_view_has_each_year_of_a_long_plan(run, panel):
    contents = run(panel(["a", "b"]), detect=False, horizon=36, model="seasonal-naive")
    blocks = [block for section in series_view.view(Views(contents, ["a"])) for block in section.blocks]
    (years,) = (block for block in blocks if getattr(block, "title", "") == "By year")
    assert [row[0] for row in years.rows[-4:]] == ["2020", "2021", "2022", "2023"]


def test_the_track_record_shows_the_models_own_figures_and_says_so(museums, read):
    rows = museums.track.checked
    track = scored(rows.assign(untouched=rows.forecast, forecast=3 * rows.forecast, override="A fair"), museums.panel)
    contents = replace(museums, track=track)
    for table, plain in zip(track_record.scores(contents), track_record.scores(museums), strict=True):
        assert table.rows[0][:4] == plain.rows[0][:4] and "without overrides" in table.title
    assert "without overrides, were out by 2" in (text := read(contents)) and "published forecasts" not in text


def test_a_figure_in_doubt_does_not_make_its_series_the_lead(sites):
    history = sites.history.copy()
    history.loc[(history.series == "a") & (history.month == sites.as_of), "value"] *= 1000
    assert Contents(sites.settings, history).ranked(list("abcde")) == list("edcba")


def test_the_previous_forecast_and_the_bridge_mark_overrides(run, sites):
    fair = {"series": ["a"], "start": "2021-03", "factor": 2, "reason": "A fair"}
    contents = run(sites.history, detect=False, model="seasonal-naive", overrides=[fair])
    previous = sites.outlook.table()
    previous["override"] = np.where((previous.series == "b") & (previous.month == "2021-02"), "A show", None)
    figures = {"previous": 1.0, "new_figures": 1.0, "revisions": 0.0, "settings": 0.0, "forecast": 2.0}
    bridge = pd.DataFrame({"series": list("abc"), "first": sites.full.months[0], "last": sites.full.months[10]})
    contents = replace(contents, previous=previous, bridge=bridge.assign(**figures))
    assert [row[0] for row in forecast.by_month(contents).rows if row[-1].endswith("*")] == ["Feb 2021"]
    table = news.section(contents).blocks[-1]
    assert {row[0]: ("*" in row[1], "*" in row[-2]) for row in table.rows} == {"a": (0, 1), "b": (1, 0), "c": (0, 0)}
    assert "* Includes an override" in table.note


def test_the_terminal_has_twelve_months_of_a_long_plan_and_its_years(run, panel):
    text = summary(run(panel(), detect=False, horizon=60, model="seasonal-naive"))
    assert len(re.findall(r"^  \w{3} 20\d\d ", text, re.M)) == 12
    assert re.findall(r"^  (20\d\d) ", text, re.M) == ["2021", "2022", "2023", "2024", "2025"]


def test_an_event_that_is_counted_from_before_its_name_says_why(run, panel):
    early = panel(["Small"], shocks=[("2020-02", "2020-12", 0.2)])
    main = panel(["Large"], shocks=[("2020-03", "2020-12", 0.2)], size=9000)
    point = stories(run(pd.concat([early, main]), model="seasonal-naive"))[0].point()
    assert point.label.startswith("The disruption of March 2020")
    assert "named after March 2020, when its largest fall began. This count starts in February 2020" in point.sentence


def test_a_long_shut_site_is_forecast_at_its_median_as_the_page_explains(run, panel):
    contents = run(panel(shocks=[("2019-06", "2020-12", 0)]), detect=False)
    assert contents.forecast.forecast.tolist() == pytest.approx(contents.forecast["median"].tolist())
    assert "at zero for a year, it is simply the middle outcome" in notes.method(contents).blocks[0]


def test_a_corrected_figure_is_owned_up_to_and_the_miss_that_it_caused_is_no_surprise(sites):
    month = pd.Timestamp("2020-11")
    revisions = pd.DataFrame({"series": ["c", "a"], "month": month, "old": [6370.0, 1004], "new": [3670.0, 1000]})
    contents = replace(with_forecasts(sites, c=2), revisions=revisions)
    notice = "Corrected since the last report: November 2020 for c, from 6,370 to 3,670."
    assert first_screen.notices(contents) == [notice]
    assert first_screen.headline(contents) == "" and not news.highlights(contents).points


def test_after_a_missed_month_the_page_says_which_forecast_it_compares_with(sites):
    usual = with_forecasts(sites)
    late = replace(usual, previous=pd.concat([usual.previous.assign(month=pd.Timestamp("2020-11")), usual.previous]))
    assert "That forecast was made with figures to October 2020" in news.came_in(late).sentence
    assert "was made with" not in news.came_in(usual).sentence


def test_the_month_that_ends_a_year_gives_its_result_and_then_the_next_chance(run, panel):
    history = panel(["a", "b"])
    targets = [
        {"year": 2020, "value": 30_000},
        {"year": 2021, "value": 1e6},
        {"series": "a", "year": 2020, "value": 1e6},
    ]
    point = point_of(run(history, detect=False, targets=targets))
    total = round(history[history.month >= "2020"].value.sum(), -2)
    assert point.figure == "Reached" and f"in 2020 has been reached, with {total:,.0f}." in point.sentence
    assert point.sentence.endswith("year was missed. For 2021, the chance of reaching 1\xa0million is <5%.")


def test_a_scenario_that_has_begun_is_said_to_count_twice(run, panel):
    changes = {start: [{"start": start, "end": "2021-06", "factor": 0.5}] for start in ("2020-11", "2021-01")}
    contents = run(panel(), detect=False, scenarios=[{"name": name, "changes": own} for name, own in changes.items()])
    begun, coming = scenarios.definitions(contents)
    assert "It began in November 2020" in begun and "It began" not in coming


def test_an_events_months_with_no_figure_are_not_passed_off_as_actual(run, panel):
    history = panel(shocks=HALVED)
    (story,) = stories(run(history[~history.month.between("2020-04", "2020-05")], events=FLOOD))
    estimated = story.row.actual - history[~history.month.between("2020-04", "2020-05")].value.tail(10).sum()
    assert f"includes an estimate of {round(estimated, -1):,.0f} for months" in story.by_period("month").note
    marks = dict(story.against_expected().marks)
    assert marks["line actual"].count("M") == 2 and len(marks["line estimated"].split()) == 2 * 4


def test_the_chart_of_a_total_names_a_site_that_opened(run, panel):
    history = panel(["old", "new"])
    history = history[(history.series == "old") | (history.month >= "2018-05")]
    assert first_screen.picture(run(history, detect=False)).note.endswith("The total includes new from May 2018.")


def test_a_fall_that_no_declared_event_covers_is_news_but_not_to_another_audience(run, panel):
    history = pd.concat([panel(["Abbey", "Barn"]), panel(["Castle"], shocks=[("2020-09", "2020-12", 0.3)])])
    contents = run(history, events=[{"name": "Flood", "start": "2018-01", "end": "2018-02"}])
    said = r"Since September 2020, visits for Castle have been (69|70)% below the year before"
    assert re.fullmatch(said, first_screen.headline(contents))
    assert re.match(said + r"\. No declared event covers this", first_screen.notices(contents)[0])
    assert not first_screen.notices(narrowed(contents, "North", ["Abbey", "Barn"]))
