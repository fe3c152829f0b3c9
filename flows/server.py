"""The server process that footfall.flows.launch starts: Prefect's own app, and around it the job's pages."""

import json
import logging
import os
import socket
import sys
from threading import Thread

from starlette.requests import ClientDisconnect

from footfall.flows.middleware import own_pages_only, retrying
from footfall.tasks import collect_garbage_again


def _is_no_disconnect(record: logging.LogRecord) -> bool:
    """A browser that leaves a screen while it loads is no fault, but would get 300 lines of the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], ClientDisconnect))


def _without_address(record: logging.LogRecord) -> bool:
    """When the webhook turns away an automation's message, httpx's error quotes its address, which is a secret."""
    import httpx

    from footfall.run.notifications import not_taken

    if record.exc_info and isinstance(error := record.exc_info[1], httpx.HTTPError):
        record.msg, record.args, record.exc_info = not_taken("webhook", error), (), None
    return True


def main(host: str, port: str, job: str) -> None:
    """Serve until standard input closes. `job` is its flows' `config` and `flags`, as JSON."""
    try:
        listener = socket.create_server((host, int(port)), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        print(error.strerror.partition(" (")[0] if error.strerror else error)
        return
    print(listener.getsockname()[1], flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe any more

    import uvicorn
    from prefect.server.api.server import create_app

    from footfall.flows.pages import with_pages

    app = retrying(create_app())
    for name in ("prefect.server", "uvicorn.error"):
        logging.getLogger(name).addFilter(_is_no_disconnect)
    logging.getLogger("prefect.server.utilities.messaging.memory").addFilter(_without_address)
    app = with_pages(app, json.loads(job), os.environ["PREFECT_SERVER_API_AUTH_STRING"])
    config = uvicorn.Config(own_pages_only(app), log_config=None, access_log=False, timeout_graceful_shutdown=3)
    server = uvicorn.Server(config)
    collect_garbage_again()

    def stop() -> None:
        sys.stdin.read()
        server.should_exit = True

    Thread(target=stop, daemon=True).start()
    server.run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
