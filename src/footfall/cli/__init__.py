"""The `footfall` command. Each command imports what it needs when it runs, so that --help answers at once."""

import logging
import sys
from typing import Annotated

import typer

from footfall.cli import comparing, impacts, pretraining, running, scenarios, starting, status, vintages
from footfall.errors import FootfallError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    running.demo,
    starting.init,
    starting.inspect,
    running.run,
    scenarios.scenario,
    impacts.impact,
    comparing.compare,
    running.serve,
    status.status,
    status.dismiss,
    running.backfill,
    vintages.runs,
    vintages.report,
    running.withdraw,
    vintages.rollback,
    pretraining.pretrain,
):
    # Typer would cut the summary to one line of the list.
    app.command(short_help=command.__doc__)(command)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"footfall {version('footfall')}")
        raise typer.Exit


@app.callback()
def footfall(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Monthly visitor forecasts, and what a disruption cost.

    Start with `footfall demo`, then `footfall inspect FILE` and `footfall run FILE` on your own spreadsheet.

    Exit status: 0 done or nothing new, 1 failed, 2 wrong usage or settings, 3 data refused.
    """


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    progress = logging.getLogger("footfall")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
    progress.propagate = False
    try:
        app()
    except FootfallError as error:
        _stop(str(error), error.exit_status)
    except OSError as error:
        cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        _stop(f"{cause}. Check the path, its permissions and the free space.", 1)


def _stop(message: str, status: int) -> None:
    print(f"footfall: {message}", file=sys.stderr)
    sys.exit(status)
