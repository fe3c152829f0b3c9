"""The templates of every page and plot."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from footfall.report.charts import HEIGHT, WIDTH

TEMPLATES = Environment(
    loader=PackageLoader("footfall.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["kind"] = lambda block: type(block).__name__
TEMPLATES.globals |= {"WIDTH": WIDTH, "HEIGHT": HEIGHT}
