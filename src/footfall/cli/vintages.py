"""Commands that list runs, report on one again and return to an earlier one."""

from pathlib import Path
from typing import Annotated

import typer

from footfall.cli.options import Json, SettingsOptions, print_json, with_settings
from footfall.errors import SettingsError
from footfall.settings.presentation import folder_name
from footfall.store import ArchivedError, DamagedError, Ledger, Run, Store

WORDING = ("language", "title", "unit", "number_format")


@with_settings("store")
def runs(
    options: SettingsOptions,
    verify: Annotated[bool, typer.Option("--verify", help="Check every file against its hash.")] = False,
    json: Json = False,
) -> None:
    """List what was published."""
    store = Store(options.settings().store)
    ledger = store.ledger()
    damaged, archived = [], []
    for run in ledger.runs if verify else ():
        try:
            damaged += store.verify(run)
        except ArchivedError:
            archived.append(run.path)
    if json:
        print_json(ledger.model_dump() | ({"damaged": damaged, "archived": archived} if verify else {}))
    elif not ledger.runs:
        print(f"No run has been published in {store.address()}.")
    else:
        print(f"  {'as of':9}{'status':15}{'run':27}deliveries")
        for run in ledger.runs:
            names = _files(ledger, run)
            print(f"{'*' if run.path == ledger.run else ' '} {run.as_of:9}{run.status:15}{run.id:27}{names}".rstrip())
        for key in damaged:
            print(f"Missing or altered: {store.address(key)}")
        for path in archived:
            print(f"Archived, and so not checked: {store.address(path)}")
        if verify and not damaged:
            print(f"Every file {'of the other runs ' if archived else ''}matches its hash.")
    if damaged:
        raise DamagedError(f"Files missing or altered: {len(damaged)}. Restore them from a backup.")


@with_settings("store", "language", "title")
def report(
    options: SettingsOptions,
    series: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A series, pattern, total or audience. Repeatable. Without it, every series."
        ),
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="MONTH", help="An as-of month or a run's id. Without it, the current run.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where to write it. Without it, footfall-report-NAME.")
    ] = None,
    json: Json = False,
) -> None:
    """Write a published run's report for some series alone, with no retraining."""
    settings = options.settings()
    if fixed := sorted(options.flags.keys() - {"store", *WORDING}):
        raise SettingsError(f"A published run keeps its own {fixed[0]}. Only {', '.join(WORDING)} can be changed here.")
    from footfall.run.draft import save_report
    from footfall.run.published import Published
    from footfall.run.reissue import report_again

    published = Published.of(Store(settings.store), run)
    wording = {name: getattr(settings, name) for name in WORDING if name in options.flags}
    files = report_again(published, series or (), **wording)
    out = out or Path(folder_name(" ".join(["footfall report", *(series or ())])))
    # What an earlier report left there would be sent on with this one.
    if (
        series
        and (out / "report.html").exists()
        and (left := sorted({one.name for one in out.glob("[!.~]*")} - files.keys()))
    ):
        raise SettingsError(f"{out} has another report's {left[0]}. Delete that, or give --out a new folder.")
    page = save_report(files, out)
    if json:
        print_json({"report": page, "run": published.run.path, "as_of": published.run.as_of})
    else:
        print(f"Report: {page}")


@with_settings("store")
def rollback(
    options: SettingsOptions,
    run: Annotated[
        str | None, typer.Argument(help="A run's id or as-of month. Without it, the live run before the current one.")
    ] = None,
    json: Json = False,
) -> None:
    """Return to an earlier run and its history, withdrawing all that came after."""
    from footfall.run.latest import refresh

    settings = options.settings()
    store = Store(settings.store, settings.single_writer)
    target, withdrawn = store.rollback(run)
    refresh(store)
    if json:
        print_json({"run": target.path, "as_of": target.as_of, "withdrawn": [one.path for one in withdrawn]})
    else:
        print(f"The current run is {target.id}, as of {target.as_of}.")
        ledger = store.ledger()
        for one in withdrawn:
            print(f"Withdrew {one.id}, as of {one.as_of}, which took in {_files(ledger, one) or 'no file'}.")
        if any(_files(ledger, one) for one in withdrawn):
            print("The inbox passes over those files. `footfall run FILE` takes in again any that was right.")
            print("To take back one file and keep the later ones, use `footfall withdraw FILE` instead.")
        else:
            print("No delivery was undone. To undo one, roll back again, or name a run from `footfall runs`.")


def _files(ledger: Ledger, run: Run) -> str:
    taken = [one for one in ledger.deliveries if one.run == run.path]
    return ", ".join(dict.fromkeys(f"{one.name} (withdrawn)" if one.withdrawn_by else one.name for one in taken))
