"""An event's section: the account, then how far it can be trusted."""

import pandas as pd

from footfall.history.months import YEAR
from footfall.history.table import among
from footfall.report.blocks import Block, Heading, Section, Table, links
from footfall.report.caching import memoized
from footfall.report.contents import Contents
from footfall.report.event_story import FELT, EventStory, stories
from footfall.report.layers import CLEAR
from footfall.report.wording import relative_width


def section(story: EventStory) -> Section:
    words, row, contents, subject = story.words, story.row, story.contents, story.subject
    status = "faded" if row.status == "recovered" and row.effect > 0 else row.status
    if status == "recovered" and story.held(story.impact.summary).end.nunique() > 1:
        status = "parts_recovered"
    blocks: list[Block] = [
        words("event.found") if story.impact.detected else "",
        words("event.largest", name=subject.name) if not subject.whole else "",
        story.points() if contents.outlook else "",  # otherwise they open the report, as does the chart
        words.sentences(_expected(story), story.money(), words(f"status.{status}", month=words.month(row.end))),
        cautions(story),
    ]
    said, in_full = row.verdict != "too long", story.current or not story.minor
    if contents.outlook or story is not stories(contents)[0]:
        blocks.append(story.against_expected())
    if said and in_full and row.months > 1:
        blocks.append(story.running_total())
    if in_full:
        blocks.append(story.by_period("year" if row.months > YEAR else "month"))
    if len(story.impact.summary) > 1:
        blocks += [story.breadth(), story.by_series(contents.listed, recovery=True)]
    if said and in_full:
        blocks += [Heading(words("trust.title")), *_sensitivity(story), *_placebo(story)]
    return Section(story.name, blocks)


def uncosted(contents: Contents) -> list[Section]:
    """Disruptions that were found and not costed."""
    if not contents.assessment or contents.assessment.disruptions.empty:
        return []
    words, found = contents.words, contents.assessment.disruptions
    found = found[found.event.isna()]
    if found.empty:
        return []
    rows = found.sort_values("start", ascending=False, kind="stable").head(200)
    columns = {
        words("column.series"): links(contents, rows.series),
        words("column.period"): words.periods(rows.start, rows.end),
        words("disruptions.change"): words.changes(rows.percent),
    }
    table = Table.of(
        words("disruptions.table"),
        "",
        columns,
        note=words.cut(len(rows), len(found)),
        text_columns=2,
        searchable=True,
        shown=15,
    )
    return [Section(words("disruptions.title"), [words("disruptions.text"), table])]


def _expected(story: EventStory) -> str:
    words, row = story.words, story.row
    if row.verdict == "too long":
        return ""
    figures = words.estimate(row.expected, row.lo95, row.hi95)
    actual = words.amount(row.actual)
    if abs(row.percent) < FELT:  # two rough digits would hide the difference
        actual, figures["amount"] = words.pair(row.actual, row.expected)
    text = words("event.without", actual=actual, **figures)
    ends = [row.percent_lo95, row.percent_hi95]
    if row.verdict not in CLEAR or pd.isna(ends).any():
        return words.sentences(text, story.of_which())
    low, high = map(words.percent, sorted(map(abs, ends)))
    share = words(f"event.percent_{row.verdict}", low=low, high=high)
    return words.sentences(text, share, story.of_which())


@memoized
def cautions(story: EventStory) -> str:
    words, row, impact = story.words, story.row, story.impact
    left_out = impact.left_out[among(impact.left_out.series, story.contents.active) | impact.left_out.month.notna()]
    left_out = left_out[~left_out.series.isin(list(story.contents.hierarchy.remainders))]
    months = story.own(left_out).dropna(subset="month")
    gapped = left_out.dropna(subset="month").drop(months.index)
    estimated = story.held(impact.estimated).series.unique().tolist()
    unmeasured = left_out[left_out.month.isna()]
    return words.sentences(
        words("event.no_year_before") if story.shortfall() is None else "",
        _short(story) if row.short else "",
        words("caution.later") if row.later_events else "",
        words("caution.estimated", names=words.names(estimated)) if estimated else "",
        words("caution.controls", names=words.names(impact.controls)) if impact.controls else "",
        *(
            words(f"caution.{reason}", names=words.names([words.month(month) for month in rows.month.unique()]))
            for reason, rows in months.groupby("reason")
        ),
        *(
            words(f"caution.{reason}_for", names=words.names(rows.series.unique().tolist()))
            for reason, rows in gapped.groupby("reason")
        ),
        *(
            words(f"caution.{reason}", names=words.names(list(rows.series)))
            for reason, rows in unmeasured.groupby("reason")
        ),
    )


def _short(story: EventStory) -> str:
    """The caution about a short history. Of a total, it names the parts that have one."""
    words, rows = story.words, story.held(story.impact.summary)
    if rows.short.all():
        return words("caution.short")
    return words("caution.short_for", names=words.names(rows.series[rows.short].tolist()))


def _sensitivity(story: EventStory) -> list[Block]:
    words, row, variants = story.words, story.row, story.own(story.impact.sensitivity)
    if variants.empty:
        return []
    effects = [row.effect, *variants.effect]
    scale, width = words.scale(effects), relative_width(row.effect, row.effect_lo95, row.effect_hi95)
    columns = {
        words("trust.variant"): [words("variant.reported"), *(words(f"variant.{name}") for name in variants.variant)],
        words("column.effect"): scale.estimates(effects, width, signed=True),
        words("column.percent"): words.changes((row.percent, *variants.percent)),
    }
    inside = variants.effect.between(row.effect_lo95, row.effect_hi95).sum()
    return [
        words(
            "trust.agree" if inside == len(variants) else "trust.variants",
            count=len(variants),
            inside=words.number(inside),
        ),
        Table.of(words("trust.sensitivity") + story.subject.heading, scale.unit, columns),
    ]


def _placebo(story: EventStory) -> list[Block]:
    words, trials = story.words, story.impact.placebo
    rows = story.own(trials)
    if trials.empty:
        return [words("trust.untested")]

    def record(key: str, tried: pd.DataFrame) -> str:
        error, alarms = (
            words.percent(tried.percent.abs().median()),
            words("trust.alarms", count=tried.false_alarm.sum()),
        )
        return words(key, count=len(tried), error=error, alarms=alarms)

    trials = trials[among(trials.series, story.parts.series)]  # a total would count its parts' trials again
    everywhere = record("trust.everywhere", trials) if trials.series.nunique() > 1 else ""
    if rows.empty:
        return [words.sentences(words("trust.passed_over", name=story.subject.name), everywhere)]
    scale, widths = words.scale(rows.expected), relative_width(rows.expected, rows.lo95, rows.hi95)
    actual, expected = scale.pairs(rows.actual, rows.expected)
    columns = {
        words("column.period"): words.periods(rows.start, rows.end),
        words("column.actual"): actual,
        words("column.expected"): expected,
        words("language.level", level=95): scale.ranges(rows.lo95, rows.hi95, widths),
        words("column.difference"): words.changes(rows.percent),
        words("column.verdict"): [words("trust.outside" if alarm else "trust.inside") for alarm in rows.false_alarm],
    }
    return [
        words.sentences(record("trust.tested", rows), everywhere),
        Table.of(words("trust.placebo") + story.subject.heading, scale.unit, columns),
    ]
