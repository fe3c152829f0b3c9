"""`footfall impact`."""

from pathlib import Path
from typing import Annotated

import typer

from footfall.cli.options import READING, REPORT, File, Json, SettingsOptions, print_json, records, with_settings
from footfall.errors import DataError
from footfall.run.warm_up import compile_in_background
from footfall.settings.events import UNNAMED
from footfall.settings.forecasting import Event


@with_settings(*READING, "model", "retrain", "seed", "accelerator", *REPORT)
def impact(
    options: SettingsOptions,
    file: File,
    start: Annotated[str, typer.Option(metavar="YYYY-MM", help="The event's first month.")],
    end: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="Its last; by default, until recovery.")] = None,
    event: Annotated[str, typer.Option("--name", metavar="TEXT", help="What the report calls it.")] = UNNAMED,
    series: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A series that it hit; by default all. Repeatable.")
    ] = None,
    control: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A series that it did not touch. Repeatable.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The folder for the report.")] = Path("footfall-impact"),
    json: Json = False,
) -> None:
    """Write the report of one event, with no store and no Prefect."""
    compile_in_background()
    from footfall import events, report
    from footfall.history import tidy
    from footfall.intake.aligning import require_gate_names
    from footfall.intake.merging import merge
    from footfall.intake.scale import scale_of
    from footfall.reading import load, parse
    from footfall.reading.units import in_one_unit, scaled
    from footfall.run.draft import save_report

    settings = options.settings()
    declared = Event.of(name=event, start=start, end=end, series=series or (), controls=control or ())
    delivery = in_one_unit(parse(*load(file), settings, unit_size=settings.unit_size))
    scale = scale_of(delivery.table, delivery.unit, None, None, settings)
    if scale.doubt:
        raise DataError(f"{delivery.name}: {scale.doubt}")
    settings = settings.model_copy(update={"unit_size": scale.unit_size or settings.unit_size})
    history = tidy(scaled(delivery.table, scale.factor))
    require_gate_names(settings, history.series.unique())
    history = merge(history, None, settings).history
    result = events.measure(history, declared, settings)
    contents = report.Contents(settings, history, assessment=events.Assessment((result,)))
    page = save_report(report.files(contents), out)
    if json:
        print_json({"report": page, "summary": records(result.summary)})
    else:
        print(f"{report.summary(contents).strip()}\n\nReport: {page}")
