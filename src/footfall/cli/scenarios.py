"""The command that tries a scenario on the published forecast."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from footfall.cli.options import Json, SettingsOptions, print_json, records, with_settings
from footfall.errors import SettingsError
from footfall.languages import template
from footfall.settings import Settings
from footfall.settings.forecasting import Change
from footfall.settings.planning import Scenario
from footfall.store import Store

# Taken from footfall.toml as it is now, and applied to the forecast as it was published.
TODAYS = ("targets", "events", "year_starts", "spend", "currency", "language", "number_format")


def _number(help: str) -> Any:
    return typer.Option(metavar="NUMBER", help=help)


@with_settings("store", "horizon", "language")
def scenario(
    options: SettingsOptions,
    names: Annotated[
        list[str] | None, typer.Argument(help="Scenarios in footfall.toml. With no name and no change, all of them.")
    ] = None,
    series: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A series, total or pattern; by default all. Repeatable.")
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="The change's first month.")] = None,
    end: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="Its last; by default the same.")] = None,
    factor: Annotated[float | None, _number("Multiply each month by this.")] = None,
    add: Annotated[float | None, _number("Add this to each month.")] = None,
    value: Annotated[float | None, _number("Make each month this.")] = None,
    total: Annotated[float | None, _number("Make the months come to this.")] = None,
    closed: Annotated[bool, typer.Option("--closed", help="Nobody comes.")] = False,
    replay: Annotated[
        str | None, typer.Option(metavar="PAST", help="Repeat an event, a month onward, or a year.")
    ] = None,
    driver: Annotated[str | None, typer.Option(metavar="NAME", help="Change this driver, and not the series.")] = None,
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="A run's id or as-of month, if not the current.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every series' months to this CSV file.")
    ] = None,
    json: Json = False,
) -> None:
    """Try a scenario on the published forecast. Retrains nothing and leaves the store as it is."""
    today = options.settings()
    given = {"series": series, "start": start, "end": end, "factor": factor, "add": add, "value": value}
    given |= {"total": total, "closed": closed or None, "replay": replay, "driver": driver}
    chosen = _chosen(today, names or [], {name: one for name, one in given.items() if one is not None})

    from footfall.forecasting.validation import require_plan
    from footfall.history.months import YEAR
    from footfall.reading.targets import with_targets_read
    from footfall.report import Contents, first_screen, planning, scenarios
    from footfall.report.formats import as_csv
    from footfall.report.text import as_text
    from footfall.run.published import Published

    published = Published.of(Store(today.store), run)
    inputs, today = published.inputs, with_targets_read(today).renamed()
    update = {name: getattr(today, name) for name in TODAYS if name in today.model_fields_set}
    horizon = today.horizon if "horizon" in options.flags else max(today.horizon, inputs.settings.horizon)
    inputs = replace(inputs, settings=inputs.settings.model_copy(update={"horizon": horizon}))
    settings = inputs.settings.model_copy(update=update | {"scenarios": chosen})
    # Asked for all, it passes over what has expired. Targets that this run cannot reach are left out.
    expired = [] if names or start else [change for one in chosen for change in one.changes]
    checked = replace(inputs.panel, settings=settings.model_copy(update={"targets": (), "overrides": ()}))
    require_plan(checked, max(settings.horizon, YEAR), inputs.drivers, standing=expired)
    outlook = replace(replace(published, inputs=inputs).outlook, panel=replace(inputs.panel, settings=settings))
    contents = Contents(settings, inputs.history, outlook)
    if not outlook.in_scenarios:
        raise SettingsError(
            f"No scenario changes a forecast after {inputs.as_of}. Choose later months, or other series."
        )
    if out:
        out.write_bytes(as_csv(outlook.scenarios(monthly=True)))
    if json:
        print_json({"run": published.run.path, "as_of": inputs.as_of, "scenarios": records(contents.plan.scenarios)})
    else:
        opening = [first_screen.dateline(contents), *planning.notices(contents), *scenarios.definitions(contents)]
        print(as_text([*opening, *scenarios.tables(contents)]))


def _chosen(settings: Settings, names: list[str], change: dict[str, Any]) -> tuple[Scenario, ...]:
    """The scenarios named, or all; or the change that the flags give, under the name if there is one."""
    if change:
        if "start" not in change or len(names) > 1:
            raise SettingsError(
                "A change needs --start, and one name at most: --start 2026-03 --end 2026-06 --factor 0.8."
            )
        try:
            name = names[0] if names else template(settings.language, "scenario.column")
            return Settings.of(scenarios=[{"name": name, "changes": [Change.of(**change)]}]).scenarios
        except SettingsError as error:
            raise SettingsError(re.sub(r"setting '(\w+)'", r"--\1", f"The change is wrong: {error}.")) from None
    known = {one.name: one for one in settings.scenarios}
    if not known:
        raise SettingsError("footfall.toml has no scenario. Add one, or give a change: --start 2026-03 --factor 0.8.")
    for name in names:
        if name not in known:
            raise SettingsError(f"There is no scenario called {name!r}. Choose from {', '.join(map(repr, known))}.")
    return tuple(known[name] for name in dict.fromkeys(names or known))
