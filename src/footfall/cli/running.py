"""Commands that make runs, and the one that serves their schedule."""

import logging
import os
import re
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from footfall.cli.options import FORECAST, READING, REPORT, Json, SettingsOptions, print_json, with_settings
from footfall.flows.launch import disown_prefect, is_server_named, join_server, persistent_server
from footfall.run.mount_check import require_mounted
from footfall.settings.reading import OF_ONE_FILE
from footfall.settings.sources import warn_if_exposed
from footfall.store import Store, absolute, connect

if TYPE_CHECKING:
    from footfall.run.outcome import RunOutcome

log = logging.getLogger(__name__)

Accept = Annotated[
    str | None,
    typer.Option(metavar="REASON", help="Let in figures that look implausible but are true. The report keeps why."),
]


@with_settings("store", "inbox", "cluster", *READING, *FORECAST, *REPORT)
def run(
    options: SettingsOptions,
    files: Annotated[
        list[str] | None,
        typer.Argument(help="Paths, s3:// addresses, or - for standard input. Without any, what is new in the inbox."),
    ] = None,
    accept: Accept = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write the report to --out and publish nothing.")] = False,
    out: Annotated[Path, typer.Option(help="The folder for a dry run's report.")] = Path("footfall-dry-run"),
    remember: Annotated[
        bool, typer.Option("--remember", help="If the file passes, keep the reading flags in footfall.toml.")
    ] = False,
    json: Json = False,
) -> None:
    """Check new figures, retrain, forecast, estimate the impact and publish."""
    with _addresses(files or []) as addresses:
        folder = str(out.absolute()) if dry_run else None
        outcome = _start("monthly", options, files=addresses, accept=accept, dry_run=folder)
    reading = {name: value for name, value in options.flags.items() if name in READING and name not in OF_ONE_FILE}
    if reading and not outcome.refused and remember:
        from footfall.settings import writing

        writing.remember(options.path, reading)
        log.info("%s now holds %s.", options.path, ", ".join(reading))
    _print_outcome(outcome, json)


@with_settings("store", "cluster", *READING, *FORECAST, *REPORT)
def backfill(
    options: SettingsOptions,
    first: Annotated[str, typer.Option("--from", metavar="YYYY-MM", help="The first as-of month.")],
    last: Annotated[
        str | None, typer.Option("--to", metavar="YYYY-MM", help="The last; by default the latest.")
    ] = None,
    file: Annotated[str | None, typer.Argument(help="A file to take in first, as an ordinary delivery.")] = None,
    accept: Accept = None,
    json: Json = False,
) -> None:
    """Make the run of each past month, seeing nothing after that month."""
    with _addresses([file] if file else []) as addresses:
        source = addresses[0] if addresses else None
        outcome = _start("backfill", options, from_month=first, to_month=last, file=source, accept=accept)
    _print_outcome(outcome, json)


@with_settings("store", *FORECAST, *REPORT)
def withdraw(
    options: SettingsOptions,
    file: Annotated[str | None, typer.Argument(help="A delivery's name, as `footfall runs` lists it.")] = None,
    month: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="Instead, the month of a wrong figure.")] = None,
    series: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="That figure's series; by default all. Repeatable.")
    ] = None,
    json: Json = False,
) -> None:
    """Take back one wrong delivery or figure, keep all others, and publish again."""
    _print_outcome(_start("withdraw", options, delivery=file, month=month, series=series), json)


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("footfall-demo"),
    sites: Annotated[bool, typer.Option("--sites", help="Instead, two monthly runs on six made-up sites.")] = False,
) -> None:
    """Run on Q city's figures, and cost COVID-19."""
    from footfall.demo import set_up

    deliveries, config = set_up(folder, sites)
    # The demo's own store, whatever FOOTFALL_STORE says: these figures must never join real ones.
    for name in [name for name in os.environ if name.startswith("FOOTFALL_")]:
        del os.environ[name]
    options = SettingsOptions(str(config), {})
    for delivery in deliveries:
        outcome = _start("monthly", options, files=[str(delivery)])
    if outcome.status == "nothing new":
        from footfall.run.draft import SUMMARY

        store = Store(options.settings().store)
        outcome.summary = store.read(store.ledger().find(), SUMMARY).decode()
    _print_outcome(outcome, json=False)


@with_settings("store", "inbox", "cluster", "schedule", "timezone", "host", "port")
def serve(options: SettingsOptions) -> None:
    """Run the schedule, and serve the Prefect UI and the reports. Joins PREFECT_API_URL if that is set."""
    settings = options.settings()
    warn_if_exposed(options.config)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with persistent_server(settings, options.parameters()) as server:
        from footfall.flows.engine import await_server
        from footfall.flows.schedule import Schedule

        store = Store(settings.store, settings.single_writer)
        require_mounted(store, settings)
        store.prepare()
        if settings.inbox:
            connect(settings.inbox).entries()
        else:
            log.warning("No inbox is set, so scheduled runs will take no files. Set `inbox` in footfall.toml.")
        address = await_server()
        schedule = Schedule(settings, options.parameters(), server)
        print(f"Serving at {address}. It runs {_when(settings.schedule)} ({settings.timezone}). Ctrl-C stops.")
        if server:
            print(f"{server.sign_in}\nTo run now, as for a file that is already in the inbox: {address}/footfall/")
        sys.stdout.flush()
        schedule.run()


def _when(cron: str) -> str:
    daily = re.fullmatch(r"(\d+) (\d+) \* \* \*", cron.strip())
    return f"daily at {int(daily[2]):02}:{int(daily[1]):02}" if daily else f"on the schedule {cron}"


def _start(name: str, options: SettingsOptions, **parameters: Any) -> "RunOutcome":
    """Make a run in this process: as a flow run if PREFECT_API_URL names a server, and otherwise without Prefect."""
    settings = options.settings()
    warn_if_exposed(options.config)
    if is_server_named():
        join_server(settings)
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")  # our own lines say it all
        from footfall.flows.engine import run_flow

        flow = getattr(import_module(f"footfall.flows.{name}"), name)
        return run_flow(flow, parameters | options.parameters(), settings)
    from footfall.flows import runs
    from footfall.flows.lifecycle import Engine

    disown_prefect()
    with _unwinding_on_sigterm():
        outcome: RunOutcome = getattr(runs, name)(Engine(**options.parameters()), **parameters).outcome
    return outcome


class _Terminated(BaseException):
    pass


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Let a run that is told to stop clear up its scratch files and its processes first, as Prefect does."""

    def interrupt(*_: object) -> NoReturn:
        raise _Terminated

    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except _Terminated:
        raise typer.Exit(128 + signal.SIGTERM) from None
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _addresses(files: Sequence[str]) -> Iterator[list[str]]:
    """A flow is given addresses and not data, so standard input is put in a file."""
    with TemporaryDirectory(prefix="footfall-") as folder:
        piped = Path(folder, "standard input")
        if "-" in files:
            from footfall.reading import load

            piped.write_bytes(load("-")[0])
        # A flow runs in this folder, and looks elsewhere for a bare name that is not here.
        yield [str(piped) if file == "-" else absolute(file) if Path(file).name != file else file for file in files]


def _print_outcome(outcome: "RunOutcome", json: bool) -> None:
    if json:
        print_json(outcome.to_dict())
    else:
        print(outcome, file=sys.stderr if outcome.refused and not outcome.summary else sys.stdout)
    raise typer.Exit(outcome.exit_status)
