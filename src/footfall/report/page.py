"""One HTML file that needs nothing else."""

from collections.abc import Sequence
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from footfall.report import event_section, explanation, first_screen, forecast, notes
from footfall.report.blocks import Block, Section
from footfall.report.contents import Contents
from footfall.report.event_story import stories
from footfall.report.wording import Words

TEMPLATES = Environment(
    loader=PackageLoader("footfall.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["kind"] = lambda block: type(block).__name__


def report(contents: Contents) -> str:
    sections = [*map(event_section.section, stories(contents)), *event_section.uncosted(contents)]
    if contents.outlook:
        sections = [forecast.section(contents), *sections, explanation.parts(contents), explanation.track(contents)]
    return page(
        contents.words,
        first_screen.title(contents),
        first_screen.dateline(contents),
        [first_screen.points(contents), first_screen.picture(contents)],
        first_screen.notices(contents),
        [*sections, notes.data(contents), notes.method(contents)],
    )


def page(
    words: Words,
    title: str,
    dateline: str,
    opening: Sequence[Block],
    notices: Sequence[str] = (),
    sections: Sequence[Section] = (),
) -> str:
    return TEMPLATES.get_template("page.html").render(
        words=words,
        title=title,
        dateline=dateline,
        opening=opening,
        notices=notices,
        sections=sections,
        version=version("footfall"),
    )
