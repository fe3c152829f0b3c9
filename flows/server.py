"""The server process that footfall.flows.launch starts: Prefect's own app, and around it the job's pages."""

import gc
import json
import logging
import os
import shutil
import socket
import sqlite3
import sys
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from threading import Thread

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from footfall.flows.middleware import own_pages_only, retrying


def with_migrated_database(app: ASGIApp, database: Path) -> ASGIApp:
    """Start a temporary server on a copy of an empty database, as Prefect takes five seconds to migrate a new one.

    The first server leaves its own in the user's cache. Where there is none, each migrates for itself.
    """
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path raises with no home)
    empty = Path(cache, "footfall", f"prefect-{version('prefect')}.db")
    with suppress(OSError):
        shutil.copyfile(empty, database)

    def keep() -> None:
        draft = empty.with_suffix(f".{os.getpid()}")
        with suppress(OSError, sqlite3.Error), closing(sqlite3.connect(database)) as connection:
            if empty.is_absolute() and not empty.exists():
                empty.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                connection.execute("VACUUM INTO ?", [str(draft)])
                draft.replace(empty)

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "lifespan.startup.complete":  # so it is migrated, and no run is in it yet
                keep()
            await send(message)

        await app(scope, receive, sending)

    return wrapped


def _is_no_disconnect(record: logging.LogRecord) -> bool:
    """A browser that leaves a screen while it loads is no fault, but would get 300 lines of the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], ClientDisconnect))


def _without_address(record: logging.LogRecord) -> bool:
    """When the webhook turns away an automation's message, httpx's error quotes its address, which is a secret."""
    import httpx

    if record.exc_info and isinstance(error := record.exc_info[1], httpx.HTTPError):
        cause = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
        record.msg = f"The webhook did not take the message ({cause}). Check the `webhook` setting."
        record.args, record.exc_info = (), None
    return True


def main(host: str, port: str, parameters: str) -> None:
    """Serve until standard input closes. `parameters` are the job's, as JSON, or null for a temporary server."""
    job, home = json.loads(parameters), Path.cwd()
    try:
        listener = socket.create_server((host, int(port)), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        print(error.strerror.partition(" (")[0] if error.strerror else error)
        return
    print(listener.getsockname()[1], flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe any more

    def discard() -> None:
        sys.stdin.read()
        shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
        os._exit(0)

    if job is None:
        Thread(target=discard, daemon=True).start()
    gc.disable()  # collecting while so much is imported doubles the time to start
    import uvicorn
    from prefect.server.api.server import create_app

    app = retrying(create_app(ephemeral=job is None))
    for name in ("prefect.server", "uvicorn.error"):
        logging.getLogger(name).addFilter(_is_no_disconnect)
    logging.getLogger("prefect.server.utilities.messaging.memory").addFilter(_without_address)
    if job is None:
        app = with_migrated_database(app, home / "prefect.db")
    else:
        from footfall.flows.pages import with_pages

        app = with_pages(app, job, os.environ["PREFECT_SERVER_API_AUTH_STRING"])
    config = uvicorn.Config(own_pages_only(app), log_config=None, access_log=False, timeout_graceful_shutdown=3)
    server = uvicorn.Server(config)
    gc.freeze()
    gc.enable()

    def stop() -> None:
        sys.stdin.read()
        server.should_exit = True

    if job is not None:
        Thread(target=stop, daemon=True).start()
    server.run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
