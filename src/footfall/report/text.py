"""The report in brief: plain text for a terminal, and markdown for Prefect's artifacts."""

import html
import re
from collections.abc import Iterable

import numpy as np
from rich.cells import cell_len

from footfall.history.months import YEAR
from footfall.report import event_section, first_screen, forecast, news, notes, planning, track_record
from footfall.report.blocks import Block, Heading, Point, Table
from footfall.report.caching import memoized
from footfall.report.contents import Contents
from footfall.report.event_story import stories
from footfall.report.layers import CLEAR

BRIEF = 10  # series in a table
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\xa0\u2028\u2029\u202a-\u202e\u2066-\u2069]")
MARKUP = re.compile(r"[\\`*_\[\]|#~$@]|:(?=//)|(?<=www)\.|^[-+=]")  # with what would turn into a link


def summary(contents: Contents) -> str:
    """The forecast, each event's cost with its interval, and last, where the eye lands, what the checks remarked."""
    heading = Heading(f"{first_screen.title(contents)} · {first_screen.dateline(contents)}")
    return as_text(
        [heading, *first_screen.notices(contents), *_forecast(contents), *_events(contents), *_remarks(contents)]
    )


def markdown(contents: Contents) -> dict[str, str]:
    """Artifacts by key; only those that have something to say."""
    artifacts: dict[str, list[Block | Point]] = {
        "verdict": [*notes.deliveries(contents)],
        "forecast": (contents.outlook and [*first_screen.notices(contents), *_forecast(contents)]) or [],
        "training-loss": _training(contents),
        "impact": _events(contents),
        "track-record": [*filter(None, [track_record.recent_record(contents)]), *track_record.scores(contents)],
    }
    return {key: as_markdown(blocks) for key, blocks in artifacts.items() if blocks}


def as_text(blocks: Iterable[Block | Point]) -> str:
    return "\n\n".join(_text(block) for block in blocks if block)


def as_markdown(blocks: Iterable[Block | Point]) -> str:
    return "\n\n".join(_markdown(block) for block in blocks if block) + "\n"


@memoized
def _forecast(contents: Contents) -> list[Block | Point]:
    if not contents.outlook:
        return []
    blocks: list[Block | Point] = [
        news.headline(contents),
        news.came_in(contents) or "",
        forecast.expected(contents),
        contents.words("page.ranges"),
        news.revised(contents) or "",
        forecast.by_month(contents, YEAR),
    ]
    return (
        blocks
        + ([forecast.by_series(contents, BRIEF)] if len(contents.full.names) > 1 else [])
        + planning.brief(contents)
    )


@memoized
def _events(contents: Contents) -> list[Block | Point]:
    blocks: list[Block | Point] = []
    for story in stories(contents):
        if story.minor and not story.current:  # nobody asked about it, so the page has the rest
            blocks += [story.point()] if story.row.verdict in CLEAR else []
            continue
        plain = story.shortfall()
        blocks += [
            story.point(),
            contents.words.sentences(plain.sentence if plain else "", event_section.cautions(story)),
        ]
        blocks.append(story.by_series(BRIEF) if len(story.impact.summary) > 1 else story.by_period("year"))
    return blocks


def _remarks(contents: Contents) -> list[Block]:
    """One warning of each rule. The page lists them all."""
    words, costed, blocks = contents.words, notes.costed_months(contents), list[Block]()
    for name, verdict in contents.verdicts:
        shown = {finding.rule: finding for finding in verdict.warnings[::-1]}
        more = len(verdict.warnings) - len(shown) + sum(verdict.unlisted.get(rule, 0) for rule in shown)
        if shown:
            blocks.append(Heading(words("data.findings", name=name)))
            blocks += [notes.line(words, finding, costed) for finding in reversed(shown.values())]
            blocks.append(words("data.unlisted", count=more) if more else "")
    return blocks


def _training(contents: Contents) -> list[Block | Point]:
    words, losses = contents.words, np.asarray(contents.losses)
    if not losses.size:
        return [words("training.none")] if contents.outlook else []
    stretches = np.array_split(np.arange(len(losses)), min(10, len(losses)))
    means = np.nan_to_num([losses[steps].mean() for steps in stretches])
    columns = {
        words("training.step"): [str(steps[-1] + 1) for steps in stretches],
        "": ["█" * round(20 * mean / means.max()) if mean > 0 else "" for mean in means],
        words("training.loss"): [words.number(mean, 4) for mean in means],
    }
    return [Table.of(words("training.title"), "", columns, note=words("training.note"), text_columns=2)]


def _plain(text: str) -> str:
    """A name must not move a terminal's cursor, or start a line of its own; and plain spaces can be searched."""
    return UNPRINTABLE.sub(" ", text)


def _escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", html.escape(_plain(text), quote=False))


def _caption(table: Table) -> str:
    return " · ".join(filter(None, (table.title, table.unit)))


def _text(block: Block | Point) -> str:
    if isinstance(block, Point):
        return f"{_plain(block.label)}\n{_plain(block.sentence)}"
    if not isinstance(block, Table):
        return _plain(block.text if isinstance(block, Heading) else str(block))
    rows = [list(map(_plain, row)) for row in (block.head, *block.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - cell_len(cell))
        return cell + gap if place < block.text_columns else gap + cell

    lines = ["  " + "  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]
    return "\n".join(filter(None, [_plain(_caption(block)), *lines, block.note]))


def _markdown(block: Block | Point) -> str:
    if isinstance(block, Point):
        return f"### {_escaped(block.label)}\n\n{_escaped(block.sentence)}"
    if isinstance(block, Heading):
        return f"## {_escaped(block.text)}"
    if not isinstance(block, Table):
        return _escaped(str(block))
    rule = [":--" if place < block.text_columns else "--:" for place in range(len(block.head))]
    head, *rows = ([_escaped(cell) for cell in row] for row in (block.head, *block.rows))
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))
    return "\n\n".join(filter(None, [f"**{_escaped(_caption(block).strip())}**", grid, _escaped(block.note)]))
