"""Commands that work on one file, with no Prefect."""

import json as jsonlib
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from footfall.cli.options import READING, REPORT, File, Json, SettingsOptions, print_json, with_settings
from footfall.errors import DataError, SettingsError
from footfall.run.warm_up import compile_in_background
from footfall.settings.events import UNNAMED
from footfall.settings.forecasting import Event, Forecasting
from footfall.settings.sources import anchored
from footfall.store import Store, is_remote

if TYPE_CHECKING:
    import pandas as pd

    from footfall.reading.grid import Grid
    from footfall.report.inspection import Inspection
    from footfall.settings import Settings

LEAST_MONTHS = 24  # of a panel for `pretrain`: a year to see the seasons, and a year to forecast


@with_settings("store", "inbox", "timezone", *READING, *REPORT)
def init(options: SettingsOptions) -> None:
    """Write a footfall.toml that explains every setting."""
    from footfall.settings.writing import template

    path = Path(options.config or "footfall.toml")
    if path.exists():
        raise SettingsError(f"{path} exists already. Edit it, or name another with --config.")
    anchored(options.flags)  # stops at an address that no later command would take
    path.write_text(template(options.flags), encoding="utf-8")
    inbox = options.flags.get("inbox")
    print(f"Wrote {path}, which explains each setting. Edit it as you need.")
    if inbox and not is_remote(inbox) and not Path(inbox).expanduser().is_dir():
        print(f"The inbox is not there yet: make the folder {inbox}.")
    print("Next: put files in the inbox, and start `footfall serve`." if inbox else "Next: `footfall run FILE`.")


@with_settings("store", *READING, "language")
def inspect(
    options: SettingsOptions,
    file: File,
    html: Annotated[
        bool, typer.Option("--html", help="Also write the sheet to --out, coloured as it is read.")
    ] = False,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page for --html.")] = Path("footfall-inspect.html"),
    json: Json = False,
) -> None:
    """Show how a file is read, and whether it would pass. Changes nothing in the store."""
    from footfall.reading import load

    settings, (data, name) = options.settings(), load(file)
    if html and out.suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"--out names {out}, which is no web page. Give a name that ends in .html.")
    inspection, base = _inspected(data, name, settings)
    if html:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(inspection.page(_sheets(data, inspection, settings), settings), encoding="utf-8")
    delivery, outcome = inspection.delivery, inspection.outcome
    if not json:
        print(inspection.text(), end="")
        print(f"\nPage: {out.absolute()}\n" if html else "", end="")
    if isinstance(outcome, DataError):
        raise outcome
    if json and delivery:
        months = delivery.table.month
        print_json(
            {
                "name": name,
                "figures": len(months),
                "series": delivery.table.series.unique().tolist(),
                "first": f"{months.min():%Y-%m}",
                "last": f"{months.max():%Y-%m}",
                "ends": list(map(asdict, inspection.ends())),
                "unit_size": delivery.unit.size,
                "notes": delivery.notes,
                "totals": delivery.totals,
                "left_out": list(map(asdict, delivery.left_out)),
                "checked_against": base,
                "verdict": outcome.to_dict(),
                "page": str(out.absolute()) if html else None,
            }
        )
    raise typer.Exit(0 if outcome.passed else DataError.exit_status)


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
        print_json(
            {"report": page, "summary": jsonlib.loads(result.summary.to_json(orient="records", date_format="iso"))}
        )
    else:
        print(f"{report.summary(contents).strip()}\n\nReport: {page}")


def pretrain(
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Real panels to learn from too, a file each.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the weights.")] = Path(
        "weights.safetensors"
    ),
    steps: Annotated[
        int | None, typer.Option(min=1, help="Training steps; by default, as the shipped weights.")
    ] = None,
    accelerator: Annotated[str, typer.Option(metavar="VALUE", help="auto, cpu or gpu.")] = "auto",
) -> None:
    """Train new weights, on simulated panels and on your own."""
    checked = Forecasting.of(accelerator=accelerator)
    if out.is_dir():
        raise SettingsError(f"{out} is a folder. Give --out the name of a file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=out.parent).close()  # a folder that cannot be written is found before the training
    grids = {path: _panel(path) for path in _files_in(data)} if data else {}
    from footfall.lightning_module import corpus, pretraining

    real = [corpus.RealPanel(grid.to_numpy(), grid.columns[0].to_period("M").ordinal) for grid in grids.values()]
    hashes = {path.name: sha256(path.read_bytes()).hexdigest() for path in grids}
    recipe = pretraining.PretrainingRecipe(steps=steps) if steps else pretraining.PretrainingRecipe()
    pretraining.pretrain(out, recipe, real, hashes, checked.accelerator)
    print(f"Wrote {out}.")


def _files_in(folder: Path) -> list[Path]:
    remedy = "Give --data a folder with a file of monthly figures for each panel."
    if not folder.is_dir():
        raise SettingsError(f"{folder} is not a folder. {remedy}")
    paths = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$")))
    if not paths:
        raise SettingsError(f"{folder} has no files. {remedy}")
    return paths


def _panel(path: Path) -> "pd.DataFrame":
    """A file's figures, as series by months."""
    from footfall.history import tidy
    from footfall.history.table import grid
    from footfall.reading import read

    try:
        figures = grid(tidy(read(path)))
    except DataError as error:
        cause = str(error).removeprefix(f"{path.name}: ")
        raise DataError(f"{path.name}: {cause} Or take the file out of the folder.") from None
    if (figures > 0).sum(axis=1).max() < LEAST_MONTHS:
        raise DataError(
            f"{path.name} has no series with visitors in {LEAST_MONTHS} months, which is too little to learn from. "
            "Put all of a panel's years in one file, or take the file out of the folder."
        )
    return figures


def _inspected(data: bytes, name: str, settings: "Settings") -> tuple["Inspection", str | None]:
    """A file as a run would read and judge it, and the path of the run that it was checked against."""
    from footfall.intake.aligning import require_gate_names
    from footfall.intake.habits import Habit, read_as_before
    from footfall.intake.inbox import ReceivedFile
    from footfall.report.inspection import Inspection
    from footfall.run.state import HistoryState, relabel

    store = Store(settings.store)
    state = HistoryState.load(store, ledger := store.ledger(), ledger.current)
    try:
        recalled = read_as_before(lambda: data, name, settings, Habit.of(ledger.merged))
    except DataError as error:
        return Inspection(name, error), None
    delivery = recalled.delivery
    received = ReceivedFile(name, sha256(data).hexdigest(), None, delivery, len(data), recalled)
    names = state.receipt(received, settings).names
    totals = tuple(names.get(total, total) for total in delivery.totals)
    delivery = replace(delivery, table=relabel(delivery.table, names), totals=totals)
    require_gate_names(settings, [*state.names, *delivery.table.series.unique()])
    as_of, base = (state.base.as_of, state.base.path) if state.base else (None, None)
    return Inspection(name, state.check(received, settings), delivery, as_of, recalled.settings), base


def _sheets(data: bytes, inspection: "Inspection", settings: "Settings") -> list["Grid"]:
    """The sheets whole, whatever range was read; none, if the file cannot be opened."""
    from footfall.reading import grids
    from footfall.reading.delivery import ReadLog

    try:
        return grids(data, settings.model_copy(update={**inspection.reading, "cells": None}), ReadLog())
    except DataError:
        return []
