"""The commands for a first file: `footfall init` and `footfall inspect`."""

from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from footfall.cli.options import READING, REPORT, File, Json, SettingsOptions, print_json, with_settings
from footfall.errors import DataError, SettingsError
from footfall.settings.sources import anchored
from footfall.store import Store, is_remote

if TYPE_CHECKING:
    from footfall.reading.grid import Grid
    from footfall.report.inspection import Inspection
    from footfall.settings import Settings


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
