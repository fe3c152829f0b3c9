"""Why the forecast is what it is."""

import numpy as np
import pandas as pd

from footfall.history.months import YEAR
from footfall.report.blocks import Section, Table
from footfall.report.charts import Layer, chart
from footfall.report.contents import Contents, rows_of
from footfall.report.wording import Scale

PARTS = ["level", "trend", "season", "holidays", "recovery", "drivers", "override"]


def parts(contents: Contents) -> Section:
    words, lead = contents.words, contents.lead
    months = rows_of(contents.parts, lead.name).set_index("month").reindex(columns=PARTS, fill_value=0).iloc[:YEAR]
    forecast = months.sum(axis=1)
    months = months.loc[:, (months.abs().max() > 1e-6 * forecast.max()) | (months.columns == "level")]
    # Each part stands on those before it that have its sign.
    ends = months.clip(lower=0).cumsum(axis=1).where(months >= 0, months.clip(upper=0).cumsum(axis=1))
    bars = [Layer(part, words(f"parts.{part}"), ends[part], ends[part] - months[part], bars=True) for part in months]
    layers = [*bars[::-1], Layer("actual", words("column.forecast"), forecast)]
    ranks = {"busiest": forecast.idxmax(), "quietest": forecast.idxmin()}
    scale = words.scale(forecast)
    amounts = {
        words(f"parts.{rank}", month=words.month(month, "short")): months.loc[month] for rank, month in ranks.items()
    }
    amounts[words("column.next_twelve")] = months.sum()
    columns = {words("parts.part"): [*(words(f"parts.{part}") for part in months), words("column.forecast")]}
    columns |= {heading: _adding_up(scale, own) for heading, own in amounts.items()}
    meanings = words.sentences(*(words(f"parts.{part}_means") for part in months))
    return Section(
        words("parts.title"),
        [
            words.sentences(words("parts.text"), meanings),
            chart(words, words("parts.chart") + lead.heading, layers),
            Table.of(words("parts.table") + lead.heading, scale.unit, columns, total=True),
        ],
    )


def _adding_up(scale: Scale, amounts: pd.Series) -> list[str]:
    """The parts and their sum, to the third digit of the largest. The level takes up the rounding."""
    total = max(amounts.sum(), 0)
    step = 10 ** np.floor(np.log10(max(amounts.abs().max(), total) * scale.factor or 1) - 2) / scale.factor
    others, total = (amounts.drop("level") / step).round(), round(total / step)
    cells = [scale.actual(steps * step, signed=True) for steps in others]
    return [scale.actual((total - others.sum()) * step), *cells, scale.actual(total * step)]
