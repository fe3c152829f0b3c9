"""The server process that footfall.flows.launch starts: Prefect's own app, closed to foreign web pages."""

import asyncio
import gc
import os
import shutil
import socket
import sys
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from footfall.flows.launch import is_loopback


def guarded(app: Any, has_password: bool) -> Any:
    """Turn away requests made by other sites' pages.

    CORS would only hide the reply from such a page: the request, which can start any program, would still be obeyed.
    A page can also point its own name at this machine, so without a password only loopback names are answered.
    """
    from starlette.datastructures import Headers
    from starlette.responses import PlainTextResponse
    from starlette.websockets import WebSocketClose

    async def guard(scope: Any, receive: Any, send: Any) -> None:
        answer = app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host, origin = headers.get("host", ""), headers.get("origin")
            own_page = origin is None or origin.partition("://")[2] == host
            if not (own_page and (has_password or is_loopback(urlsplit(f"//{host}").hostname or ""))):
                refusal = PlainTextResponse("This server answers only its own pages.", 403)
                answer = refusal if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send)

    return guard


async def create_tables() -> None:
    """For a database that is thrown away, this takes a tenth of a second, and replaying the migrations four."""
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in table.indexes:
                await connection.execute(CreateIndex(index, if_not_exists=True))


def main(kind: str, host: str, port: str) -> None:
    temporary = kind == "temporary"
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

    if temporary:
        Thread(target=discard, daemon=True).start()
    gc.disable()  # collecting while so much is imported doubles the time to start
    import uvicorn
    from prefect.server.api.server import create_app

    app = guarded(create_app(ephemeral=temporary), "PREFECT_SERVER_API_AUTH_STRING" in os.environ)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3))
    gc.freeze()
    gc.enable()

    def stop() -> None:
        sys.stdin.read()
        server.should_exit = True

    async def serve() -> None:
        if temporary:
            await create_tables()
        else:
            Thread(target=stop, daemon=True).start()
        await server.serve([listener])

    asyncio.run(serve())


if __name__ == "__main__":
    main(*sys.argv[1:])
