"""What a reader should know of the data and the method."""

import re
from collections.abc import Container
from typing import Any

from footfall.intake.verdict import Finding, Verdict
from footfall.languages import catalogue
from footfall.methods import make
from footfall.report import doubts
from footfall.report.blocks import Block, Section, Table, links
from footfall.report.caching import memoized
from footfall.report.contents import Contents
from footfall.report.event_story import stories
from footfall.report.latest import change
from footfall.report.wording import BLANK, Words

MONTHS = {"month", "today", "likely", "ends", "earlier"}  # those of a finding's numbers that are YYYY-MM
REVISIONS = 200  # the largest are listed


def _written(words: Words, name: str, value: Any) -> Any:
    """One of a finding's numbers, by its name. `count` stays a number, as it chooses the plural."""
    if name in MONTHS and re.fullmatch(r"\d{4}-\d\d", str(value)):
        return words("refusal.month", year=value[:4], month=int(value[5:7]))
    if name == "other_row":
        return words.place(value)
    if isinstance(value, list):
        return words("list.comma").join(value)
    return words.number(value) if isinstance(value, int | float) and name != "count" else value


def explained(words: Words, finding: Finding, costed: Container[str | None] = ()) -> tuple[str, str]:
    """A finding's cause and remedy in the report's language; as it has them, if they are not the catalogue's."""
    numbers = {name: _written(words, name, value) for name, value in finding.numbers.items()}

    def worded(part: str, english: str) -> str:
        try:
            return words(f"{part}.{finding.rule}", **numbers)
        except KeyError:  # a user's own rule, or a finding that an earlier release stored with other numbers
            return english

    known = finding.rule == "collapse" and finding.month in costed
    own = finding.rule == "custom" and finding.remedy != catalogue("en")["remedy.custom"]
    remedy = words("data.costed") if known else finding.remedy if own else worded("remedy", finding.remedy)
    return worded("cause", finding.cause), remedy


def line(words: Words, finding: Finding, costed: Container[str | None] = ()) -> str:
    """A finding for a terminal, where a table of sentences is too wide."""
    month = finding.month and _written(words, "month", finding.month)
    where = words("list.clause").join(filter(None, (words.place(finding.row or ""), finding.series, month)))
    return words("language.colon").join(filter(None, [where, words.sentences(*explained(words, finding, costed))]))


def findings(
    words: Words, title: str, verdict: Verdict, listed: list[Finding], costed: Container[str | None] = ()
) -> list[Table]:
    if not listed:
        return []
    causes, remedies = zip(*(explained(words, finding, costed) for finding in listed), strict=True)
    places = {
        words("column.place"): [words.place(finding.row or BLANK) for finding in listed],
        words("column.series"): [finding.series or BLANK for finding in listed],
        words("column.month"): [
            _written(words, "month", finding.month) if finding.month else BLANK for finding in listed
        ],
    }
    columns = places | {words("column.cause"): causes, words("column.remedy"): remedies}
    more = sum(verdict.unlisted.get(rule, 0) for rule in {finding.rule for finding in listed})
    return [
        Table.of(title, "", columns, note=words("data.unlisted", count=more) if more else "", text_columns=len(columns))
    ]


@memoized
def costed_months(contents: Contents) -> set[str]:
    """The months of the events that are not minor. A collapse in one of them need not be declared."""
    impacts = (story.impact for story in stories(contents) if not story.minor)
    return {f"{month:%Y-%m}" for impact in impacts for month in impact.tables.contrast.months}


@memoized
def deliveries(contents: Contents) -> list[Block]:
    words = contents.words
    blocks: list[Block] = []
    for name, verdict in contents.verdicts:
        listed = sorted(verdict.findings, key=lambda finding: (finding.severity != "error", finding.month or ""))
        outcome = "accepted" if verdict.accepted else "warned" if verdict.findings else "passed"
        blocks.append(words(f"data.{outcome}", name=name, reason=verdict.accepted))
        blocks += findings(words, words("data.findings", name=name), verdict, listed, costed_months(contents))
    return blocks


def data(contents: Contents) -> Section:
    words, history, outlook = contents.words, contents.history, contents.outlook
    first, last = map(words.month, (history.month.min(), history.month.max()))
    lists = {"totals": [name for name in contents.totals if name not in contents.hierarchy.implied]} | (
        {"short": outlook.short, "left_out": outlook.left_out} if outlook else {}
    )
    lists["replaced"] = outlook.replaced if outlook else []
    scope = [
        words("data.scope", count=history.series.nunique(), first=first, last=last),
        *(words(f"data.{key}", names=words.names(list(names))) for key, names in lists.items() if len(names)),
        words("data.closures") if contents.settings.closures else "",
        words("data.ignored") if contents.settings.ignore else "",
    ]
    offer = words("data.withdraw") if outlook else ""
    return Section(
        words("data.title"),
        [words.sentences(*scope), *doubts.table(contents), *deliveries(contents), *_revisions(contents), offer],
    )


def method(contents: Contents) -> Section:
    words = contents.words
    model = [words("method.model"), words("method.retrained" if contents.settings.retrain else "method.shipped")]
    if not make(contents.settings.model).pretrained:
        model = [words("method.named", name=contents.settings.model)]
    model += [words("method.centre")] if contents.outlook else []
    return Section(
        words("method.title"),
        [
            words.sentences(*model, words("method.ranges")),
            words.sentences(
                *(words(f"method.{key}") for key in ("events", "baseline", "recovery") if contents.impacts)
            ),
            words("method.rounding"),
        ],
    )


def _revisions(contents: Contents) -> list[Block]:
    words, revisions = contents.words, contents.revisions
    if revisions is None:
        return []
    if revisions.empty:
        return [words("data.unrevised")]
    revisions = revisions.assign(size=(revisions.new - revisions.old).abs())
    rows = revisions.nlargest(REVISIONS, "size")
    # These are the user's own figures, so they are given as delivered: unrounded, and in the file's unit.
    columns = {
        words("column.series"): links(contents, rows.series),
        words("column.month"): words.months(rows.month),
        words("column.old"): list(map(words.number, rows.old)),
        words("column.new"): list(map(words.number, rows.new)),
        words("column.change"): words.changes(change(rows.new, rows.old)),
    }
    note = words.cut(len(rows), len(revisions))
    return [
        words("data.revised", count=len(revisions)),
        Table.of(words("data.revisions"), words.delivered(), columns, note=note, text_columns=2, searchable=True),
    ]
