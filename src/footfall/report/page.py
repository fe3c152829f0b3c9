"""One HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import accumulate
from typing import Any

from markupsafe import Markup

from footfall.memory import release_memory
from footfall.report import (
    event_section,
    explanation,
    first_screen,
    forecast,
    news,
    notes,
    planning,
    series_view,
    track_record,
)
from footfall.report.blocks import Block, Highlights, Section, Table
from footfall.report.contents import Contents
from footfall.report.event_story import stories
from footfall.report.packing import packed
from footfall.report.templating import TEMPLATES
from footfall.report.views import Views
from footfall.report.wording import Words

LIMIT = 9_800_000  # bytes of a page
TABLES = 0.25  # of that, for the packed rows of long tables
WRITTEN = 0.2  # of it, for their first rows, which are written out and so show without scripts
VIEWS = 12_000  # series with a view, at most


def report(contents: Contents, links: Mapping[str, str] | None = None) -> str:
    """`links` has the addresses of other reports and of the data files, by label."""
    release_memory()
    words, events = contents.words, stories(contents)
    sections: list[Section | None] = [event_section.section(story) for story in events if story.current]
    past = [event_section.section(story) for story in events if not story.current]
    if contents.outlook:
        sections = [news.section(contents), forecast.section(contents), planning.section(contents), *sections]
        sections += [explanation.parts(contents), track_record.section(contents)]
    sections += [*past, *event_section.uncosted(contents), notes.data(contents), notes.method(contents)]
    names = contents.order[:VIEWS]
    html = page(
        words,
        first_screen.title(contents),
        first_screen.dateline(contents),
        [first_screen.points(contents), *first_screen.lines(contents), first_screen.picture(contents)],
        first_screen.notices(contents),
        list(filter(None, sections)),
        headline=first_screen.headline(contents),
        aside=news.highlights(contents) if contents.outlook else None,
        links=links,
        series=names,
    )

    def views(count: int) -> str:
        own = Views(contents, names[: max(count, 1)])
        return own.json(_macros(words).view(series_view.view(own)))

    release_memory()
    # The views take what room is left.
    before, opening, after = html.rpartition('id="views">')
    data, _ = packed(views, len(names), LIMIT - len(html.encode()))
    return before + opening + data + after


def page(
    words: Words,
    title: str,
    dateline: str,
    opening: Sequence[Block],
    notices: Sequence[str] = (),
    sections: Sequence[Section] = (),
    *,
    headline: str = "",
    aside: Highlights | None = None,
    links: Mapping[str, str] | None = None,
    series: Sequence[str] = (),
) -> str:
    """The `aside` stands beside the opening's last block. `series` are those that the page will have views of."""
    blocks = [*opening, *(block for section in sections for block in section.blocks)]
    long = sum(isinstance(block, Table) and block.searchable for block in blocks)
    return TEMPLATES.get_template("page.html").render(
        blocks=_macros(words, max(long, 1)),
        words=words,
        title=title,
        dateline=dateline,
        headline=headline,
        opening=opening,
        aside=aside,
        links=links or {},
        series=series,
        notices=notices,
        sections=sections,
        version=version("footfall"),
    )


def _macros(words: Words, long_tables: int = 1) -> Any:
    """The template's macros for blocks. Long tables share the page's room equally."""

    def split(table: Table) -> tuple[Markup, int, str, int]:
        """A table's first rows, which are written out, and their number; then the next ones, packed, and theirs."""
        rows = ["<tr>" + row for row in str(macros.rows(table)).split("<tr>")[1:]]
        sizes = accumulate(len(row.encode()) for row in rows[: Table.DRAWN])
        first = sum(size <= WRITTEN * LIMIT / long_tables for size in sizes) if table.searchable else len(rows)
        rest, room = rows[first:], TABLES * LIMIT / long_tables
        data, more = packed(lambda count: "".join(rest[:count]), len(rest), room) if rest else ("", 0)
        return Markup("".join(rows[:first])), first, data, more

    macros: Any = TEMPLATES.get_template("blocks.html").make_module({"words": words, "split": split})
    return macros
