"""The first screen: what came in, what is expected, what changed, an event under way, and one chart."""

from dataclasses import replace

from footfall.history.months import YEAR, shifted
from footfall.report import doubts, forecast, membership, news, planning, targets, track_record, trend
from footfall.report.blocks import Point
from footfall.report.caching import memoized
from footfall.report.charts import Chart, Layer, chart
from footfall.report.contents import Contents
from footfall.report.event_story import stories


def title(contents: Contents) -> str:
    return contents.settings.title or contents.words("page.forecast" if contents.outlook else "page.impact")


def dateline(contents: Contents) -> str:
    return contents.words("page.dateline", month=contents.words.month(contents.as_of))


def headline(contents: Contents) -> str:
    return news.headline(contents) if contents.outlook else ""


@memoized
def notices(contents: Contents) -> list[str]:
    """What a reader must know before quoting anything."""
    words, outlook = contents.words, contents.outlook
    skipped = contents.assessment.skipped if contents.assessment else ()
    parts = set(contents.hierarchy.members.get(contents.lead.name, [contents.lead.name]))
    found = [
        words("page.reconstructed") if contents.reconstructed else "",
        *(
            words("data.accepted", name=name, reason=verdict.accepted)
            for name, verdict in contents.verdicts
            if verdict.accepted
        ),
        *planning.notices(contents),
        *doubts.notices(contents),
        *membership.notices(contents),
        words("page.undeclared", fall=fall) if outlook and (fall := news.undeclared_fall(contents)) else "",
        track_record.undercoverage(contents),
        track_record.recent_record(contents) if contents.track and contents.track.worse else "",
        words("page.short") if outlook and parts.intersection(outlook.names) <= set(outlook.short) else "",
        *(words("event.unmeasured", event=event.name) for event in skipped),
    ]
    return list(filter(None, found))


@memoized
def points(contents: Contents) -> list[Point]:
    """With a forecast, an event that is long over is left to its own section."""
    words, events = contents.words, stories(contents)
    main = next((event for event in events if event.current or not contents.outlook), None)
    cost = main.point() if main else None
    if cost and len(events) > 1 and not contents.outlook:
        cost = replace(cost, sentence=words.sentences(cost.sentence, words("event.others", count=len(events) - 1)))
    if contents.outlook:
        latest = news.came_in(contents)
        if latest and contents.previous is None:
            latest = replace(latest, sentence=words.sentences(latest.sentence, words("latest.first")))
        found = [
            latest,
            forecast.expected(contents),
            targets.point(contents),
            news.revised(contents),
            cost,
        ]
        if sum(map(bool, found)) < 3:
            found.insert(1, forecast.last_year(contents, _calm(contents)))
    else:
        found = [cost, *main.points()[1:]] if main else []
    return [point for point in found if point]


def lines(contents: Contents) -> list[str]:
    """Sentences under the figures."""
    if not contents.outlook or not contents.lead.whole:
        return []
    return list(trend.sentences(contents, [contents.lead.name], unknown=False))


def _calm(contents: Contents) -> str:
    """What detection found, where it ran and found nothing to lead with."""
    if not contents.assessment or contents.settings.events or not contents.settings.detect:
        return ""
    return contents.words("latest.quiet" if contents.assessment.disruptions.empty else "latest.local")


def picture(contents: Contents) -> Chart:
    words, lead, events = contents.words, contents.lead, stories(contents)
    if not contents.outlook and events:
        return events[0].against_expected()
    # Four years; or back to the year before an event that is still news.
    shown = [
        event
        for event in events
        if event.current and event.subject.name == lead.name and event.row.verdict != "too long"
    ]
    start = min([shifted(contents.as_of, 1 - 4 * YEAR), *(shifted(event.row.start, -YEAR) for event in shown)])
    actual = contents.actual(lead.name).loc[start : contents.as_of]
    layers = [Layer("actual", words("column.actual"), actual)]
    if contents.outlook:
        layers = forecast.fan(contents, actual, contents.lead_forecast)
    layers = [*(layer for event in shown for layer in event.gap()), *layers]
    scope = membership.newcomers(contents, actual.index.min()) if lead.whole else words("page.not_added")
    note = words.sentences(words("page.ranges") if contents.outlook else "", scope)
    return chart(words, words("page.chart") + lead.heading, layers, note)
