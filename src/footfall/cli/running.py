"""Commands that run Prefect flows."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any

import typer

from footfall.cli.options import FORECAST, READING, REPORT, Given, Json, print_json, with_settings
from footfall.errors import FootfallError
from footfall.flows import launch as server
from footfall.run import mount_check
from footfall.store import Store, absolute, connect

if TYPE_CHECKING:
    from footfall.run.outcome import Outcome

log = logging.getLogger(__name__)

Accept = Annotated[
    str | None,
    typer.Option(metavar="REASON", help="Let in figures that look implausible but are true. The report keeps why."),
]


@with_settings("store", "inbox", "cluster", *READING, *FORECAST, *REPORT)
def run(
    given: Given,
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
        outcome = _flow("monthly", given, checks=bool(files), files=addresses, accept=accept, dry_run=folder)
    reading = {name: value for name, value in given.flags.items() if name in READING}
    if reading and not outcome.refused and remember:
        from footfall.settings import writing

        writing.remember(given.path, reading)
        log.info("%s now holds %s.", given.path, ", ".join(reading))
    elif reading and not outcome.refused:
        log.info("To read next month's file in the same way with no flags, add --remember.")
    _tell(outcome, json)


@with_settings("store", "cluster", *READING, *FORECAST, *REPORT)
def backfill(
    given: Given,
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
        outcome = _flow("backfill", given, bool(file), from_month=first, to_month=last, file=source, accept=accept)
    _tell(outcome, json)


def demo(folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("footfall-demo")) -> None:
    """Run on Q city's figures, and cost COVID-19."""
    from footfall.demo import set_up

    figures, config = set_up(folder)
    # The demo's own store, whatever FOOTFALL_STORE says: these figures must never join real ones.
    for name in [name for name in os.environ if name.startswith("FOOTFALL_")]:
        del os.environ[name]
    given = Given(str(config), {})
    outcome = _flow("monthly", given, checks=True, files=[str(figures)])
    if outcome.status == "nothing new":
        from footfall.run.inputs import SUMMARY

        store = Store(given.settings().store)
        outcome.summary = store.read(store.ledger().find(), SUMMARY).decode()
    _tell(outcome, json=False)


@with_settings("store", "inbox", "cluster", "schedule", "timezone", "host", "port")
def serve(given: Given) -> None:
    """Start the Prefect server, its UI, the schedule and a runner. Joins PREFECT_API_URL if that is set."""
    settings = given.settings()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with server.lasting(settings) as process:
        from footfall.flows import schedule
        from footfall.flows.lifecycle import reach

        store = Store(settings.store, settings.single_writer)
        mount_check.require(store, settings)
        store.prepare()
        if settings.inbox:
            connect(settings.inbox).entries()
        else:
            log.warning("No inbox is set, so scheduled runs will take no files. Set `inbox` in footfall.toml.")
        address = reach()
        runner = schedule.register(settings, given.parameters())

        def stop_with_server() -> None:
            """Without its server the runner would wait for ever, and nothing would restart the two."""
            if process:
                process.wait()
                if runner.started:
                    runner.handle_sigterm()

        Thread(target=stop_with_server, daemon=True).start()
        print(f"Serving at {address}. Schedule: {settings.schedule} ({settings.timezone}). Ctrl-C stops.", flush=True)
        try:
            asyncio.run(runner.start())
        except KeyboardInterrupt:
            log.info("Stopping.")
        if process and process.poll() is not None:
            raise FootfallError("The Prefect server stopped. Start `footfall serve` again.")


def _flow(name: str, given: Given, checks: bool, **parameters: Any) -> "Outcome":
    settings = given.settings()
    with server.temporary():
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")  # our own lines say it all
        flow = getattr(import_module(f"footfall.flows.{name}"), name)
        if checks:
            import_module("footfall.expectations")  # while the server starts
        from footfall.flows.lifecycle import carry_out

        return carry_out(flow, parameters | given.parameters(), settings)


@contextmanager
def _addresses(files: Sequence[str]) -> Iterator[list[str]]:
    """A flow is given addresses and not data, so standard input is put in a file."""
    with TemporaryDirectory(prefix="footfall-") as folder:
        piped = Path(folder, "standard input")
        if "-" in files:
            from footfall.reading import load

            piped.write_bytes(load("-")[0])
        yield [str(piped) if file == "-" else absolute(file) for file in files]


def _tell(outcome: "Outcome", json: bool) -> None:
    if json:
        print_json(outcome.to_dict())
    else:
        print(outcome, file=sys.stderr if outcome.refused and not outcome.summary else sys.stdout)
    raise typer.Exit(outcome.exit_status)
