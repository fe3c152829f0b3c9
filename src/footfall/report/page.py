"""One HTML file that needs nothing else."""

from collections.abc import Sequence
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from footfall.report import evidence, forecast, notes, overview, reasons
from footfall.report.blocks import Block, Section
from footfall.report.contents import Contents
from footfall.report.events import accounts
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
    sections = [*map(evidence.section, accounts(contents)), *evidence.uncosted(contents)]
    if contents.outlook:
        sections = [forecast.section(contents), *sections, reasons.parts(contents), reasons.track(contents)]
    return page(
        contents.words,
        overview.title(contents),
        overview.dateline(contents),
        [overview.points(contents), overview.picture(contents)],
        overview.notices(contents),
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
