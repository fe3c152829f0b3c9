"""The first screen: what is expected, what changed, what the event cost, and one chart."""

from dataclasses import replace

from footfall.history.months import YEAR, shifted
from footfall.report import doubts, explanation, forecast, membership
from footfall.report.blocks import Point
from footfall.report.charts import Chart, Layer, chart
from footfall.report.contents import Contents, rows_of
from footfall.report.event_story import stories


def title(contents: Contents) -> str:
    return contents.settings.title or contents.words("page.forecast" if contents.outlook else "page.impact")


def dateline(contents: Contents) -> str:
    return contents.words("page.dateline", month=contents.words.month(contents.as_of))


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
        *doubts.notices(contents),
        *membership.notices(contents),
        explanation.undercoverage(contents),
        explanation.recent_record(contents) if contents.track and contents.track.worse else "",
        words("page.short") if outlook and parts.intersection(outlook.names) <= set(outlook.short) else "",
        *(words("event.unmeasured", event=event.name) for event in skipped),
    ]
    return list(filter(None, found))


def points(contents: Contents) -> list[Point]:
    words, events = contents.words, stories(contents)
    main = next((event for event in events if not event.minor), None)
    cost = main.point() if main else None
    if cost and len(events) > 1:
        cost = replace(cost, sentence=words.sentences(cost.sentence, words("event.others", count=len(events) - 1)))
    if contents.outlook:
        first = words("latest.first") if contents.previous is None else ""
        found = [
            forecast.expected(contents),
            forecast.revised(contents) or forecast.latest(contents, 1, first),
            cost or forecast.latest(contents, YEAR, _calm(contents)),
        ]
    elif main:
        found = [cost, *main.points()[1:]]
    else:
        found = []
    return [point for point in found if point]


def _calm(contents: Contents) -> str:
    """What detection found, where it ran and found nothing to lead with."""
    if not contents.assessment or contents.settings.events or not contents.settings.detect:
        return ""
    return contents.words("latest.quiet" if contents.assessment.disruptions.empty else "latest.local")


def picture(contents: Contents) -> Chart:
    words, lead, events = contents.words, contents.lead, stories(contents)
    if not contents.outlook and events and events[0].row.verdict != "too long":
        return events[0].against_expected()
    # Four years; or back to the year before the main event, while that leaves the months readable.
    shown = [
        event
        for event in events
        if event.subject.name == lead.name
        and event.row.verdict != "too long"
        and event.row.start > shifted(contents.as_of, -8 * YEAR)
    ]
    start = min([shifted(contents.as_of, 1 - 4 * YEAR), *(shifted(event.row.start, -YEAR) for event in shown)])
    actual = contents.actual(lead.name).loc[start : contents.as_of]
    layers = [Layer("actual", words("column.actual"), actual)]
    if contents.outlook:
        layers = forecast.fan(contents, actual, rows_of(contents.forecast, lead.name))
    layers = [*(layer for event in shown for layer in event.gap()), *layers]
    notes = words("page.ranges") if contents.outlook else "", words("page.not_added") if not lead.whole else ""
    return chart(words, words("page.chart") + lead.heading, layers, words.sentences(*notes))
