"""Commands that say how the job is, and that give up on a refused file."""

from typing import Annotated

import typer

from footfall.cli.options import Json, SettingsOptions, print_json, with_settings
from footfall.errors import SettingsError
from footfall.run.health import Health
from footfall.settings.operation import Operation
from footfall.store import Store


@with_settings("store")
def status(
    options: SettingsOptions,
    json: Json = False,
    send: Annotated[bool, typer.Option("--send", help="Also tell `notify` and `webhook`, to try them.")] = False,
) -> None:
    """Say whether the job is healthy (exit status 0), failing (1), waiting on a refusal (3) or late (4)."""
    health = Health.read(settings := options.settings())
    if send:
        _send(health, settings)
    if json:
        print_json(health.to_dict())
    else:
        print(health.label.capitalize(), *health.problems, health.last_published, sep="\n")
        if health.state == "healthy":
            print(f"The next figures are due by {health.due}.")
        if health.report:
            print(f"Report: {health.report}")
        for file in health.waiting:
            print(f"\nWhy {file.name} was refused: {file.page}\nDeliver a correction, or run one of these:")
            if file.acceptable:
                print(f"  footfall run {file.id} --accept REASON")
            print(f"  footfall dismiss {file.id}")
    raise typer.Exit(health.exit_status)


def _send(health: Health, settings: Operation) -> None:
    from footfall.run.notifications import Notification, send

    message = Notification("success" if health.state == "healthy" else "warning", health.label, health.message)
    if not send(message, settings):
        raise SettingsError("No address took the message. Check `notify` or `webhook`, of which one must be set.")


@with_settings("store")
def dismiss(
    options: SettingsOptions,
    file: Annotated[str, typer.Argument(help="A refused file's name, or its id from `footfall status`.")],
) -> None:
    """Stop waiting for a refused file to be corrected."""
    settings = options.settings()
    store = Store(settings.store, settings.single_writer)
    if not (refused := store.ledger().find_refused(file)):
        raise SettingsError(f"No refused file {file!r} is waiting. `footfall status` lists those that are.")
    ledger = store.amend(lambda ledger: ledger.dismissed(refused.sha256))
    print(f"Dismissed {refused.name}. {Health.of(ledger, settings).message}")
