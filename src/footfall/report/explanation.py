"""Why the forecast is what it is."""

import numpy as np
import pandas as pd

from footfall.history.months import YEAR
from footfall.report.blocks import Section, Table
from footfall.report.charts import Layer, chart
from footfall.report.contents import Contents
from footfall.report.forecast import monthly_width, next_year
from footfall.report.wording import Scale, relative_width

PARTS = ["level", "trend", "season", "holidays", "recovery", "drivers", "override"]


def parts(contents: Contents) -> Section:
    words, lead = contents.words, contents.lead
    months = contents.full.named(lead.name).parts().set_index("month").reindex(columns=PARTS, fill_value=0).iloc[:YEAR]
    forecast = months.sum(axis=1)
    months = months.loc[:, (months.abs().max() > 1e-6 * forecast.max()) | (months.columns == "level")]
    # Each part stands on those before it that have its sign.
    ends = months.clip(lower=0).cumsum(axis=1).where(months >= 0, months.clip(upper=0).cumsum(axis=1))
    bars = [Layer(part, words(f"parts.{part}"), ends[part], ends[part] - months[part], bars=True) for part in months]
    layers = [*bars[::-1], Layer("actual", words("column.forecast"), forecast)]
    ranks = {"busiest": forecast.idxmax(), "quietest": forecast.idxmin()}
    scale, year = words.scale(forecast), next_year(contents).loc[lead.name]
    columns = {
        words("parts.part"): [*(words(f"parts.{part}") for part in months), words("column.forecast")],
        **{
            words(f"parts.{rank}", month=words.month(month, "short")): _adding_up(
                scale, months.loc[month], monthly_width(contents)
            )
            for rank, month in ranks.items()
        },
        words("column.next_twelve"): _adding_up(
            scale, months.sum(), relative_width(year.forecast, year.lo95, year.hi95)
        ),
    }
    meanings = words.sentences(*(words(f"parts.{part}_means") for part in months))
    return Section(
        words("parts.title"),
        [
            words.sentences(words("parts.text"), meanings),
            chart(words, words("parts.chart") + lead.heading, layers),
            Table.of(words("parts.table") + lead.heading, scale.unit, columns, total=True),
        ],
    )


def _adding_up(scale: Scale, amounts: pd.Series, width: float) -> list[str]:
    """The parts, rounded to one step as a small one is known no better than a large one; then their sum."""
    step = 10 ** np.floor(np.log10(amounts.abs().max() * scale.factor or 1) - 2) / scale.factor
    cells = [scale.actual(round(amount / step) * step, signed=part != "level") for part, amount in amounts.items()]
    return cells + scale.estimates([max(amounts.sum(), 0)], width)
