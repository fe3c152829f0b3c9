"""The plan's data files and sheets."""

import pandas as pd

from footfall.history.table import among
from footfall.report.contents import Contents
from footfall.settings.planning import BASELINE

# Each is a table of `Plan`. The workbook has a sheet of those marked, and leaves the longest to the files.
SHEETS = {
    "targets": True,
    "chances": True,
    "scenarios": True,
    "scenario_months": False,
    "overrides": True,
    "revenue": True,
    "revenue_months": True,
}
OF_ALL_SERIES = ("scenarios", "scenario_months", "revenue", "revenue_months")


def tables(contents: Contents) -> dict[str, pd.DataFrame]:
    """By the file's name without its ending: those that the settings ask for, with the published series and levels."""
    found = {name: table for name in SHEETS if len(table := getattr(contents.plan, name))}
    for name, table in found.items():
        if name in OF_ALL_SERIES:
            table = table[among(table.series, contents.hierarchy.published)]
        if "month" in table:
            table = table[table.month <= contents.full.months[contents.settings.horizon - 1]]
        found[name] = table if 95 in contents.settings.levels else table.loc[:, ~table.columns.str.endswith("95")]
    return found


def sheets(contents: Contents) -> dict[str, pd.DataFrame]:
    """By the key of the sheet's name. Chances are in per cent, under headings of their own."""
    found = {name: table for name in SHEETS if SHEETS[name] and len(table := getattr(contents.plan, name))}
    if contents.track and len(contents.track.overrides):
        record = contents.track.overrides
        helped = record.helped.map({True: contents.words("override.helped"), False: contents.words("override.hurt")})
        found["override_record"] = record.assign(helped=helped)
    for name, table in found.items():
        table = table.assign(**{column: 100 * table[column] for column in table.filter(like="chance")})
        if "scenario" in table:  # a series that a scenario leaves alone has the baseline's row
            table = table[(table.scenario == BASELINE) | (table.difference != 0)]
            table["scenario"] = table.scenario.replace({BASELINE: contents.words("scenario.baseline")})
        found[name] = table.rename(columns={"chance": "target_chance"}).rename(columns=_as_revenue)
    return found


def _as_revenue(column: str) -> str:
    """An event's sheets have the headings of `money`."""
    return column.replace("money", "revenue")
