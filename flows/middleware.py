"""What footfall's server puts between a browser and Prefect's app. Each wraps any ASGI app."""

import asyncio

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)
BUSY = 503


def own_pages_only(app: ASGIApp) -> ASGIApp:
    """Turn away requests made by other sites' pages, and by the store's, whose origin is "null".

    CORS would only hide the reply from such a page: the request, which can start any program, would still be obeyed.
    """

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            if "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host"):
                refusal = PlainTextResponse("This server answers only its own pages.", 403)
                answer = refusal if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send)

    return wrapped


def retrying(app: ASGIApp) -> ASGIApp:
    """Repeat a request that met a busy database. Prefect answers 503 and expects that, but its UI does not do it."""
    turn = asyncio.Lock()  # repeats go one at a time, or they would meet each other again

    async def attempt(scope: Scope, receive: Receive, send: Send, taken: list[Message], last: bool) -> bool:
        """Whether the request was answered. `taken` is what earlier attempts read of it."""
        replayed, busy = iter(taken.copy()), False

        async def receiving() -> Message:
            if (message := next(replayed, None)) is None:
                taken.append(message := await receive())
            return message

        async def sending(message: Message) -> None:
            nonlocal busy
            busy = busy or (message.get("status") == BUSY and not last)
            if not busy:
                await send(message)

        try:
            await app(dict(scope), receiving, sending)
        except Exception:  # Starlette raises again what it has already answered
            if not busy:
                raise
        return not busy

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        taken: list[Message] = []
        if not await attempt(scope, receive, send, taken, last=False):
            async with turn:
                for seconds in (*RETRY_SECONDS, 0):
                    if await attempt(scope, receive, send, taken, last=not seconds):
                        break
                    await asyncio.sleep(seconds)
        return None

    return wrapped


def appending(app: ASGIApp, markup: str) -> ASGIApp:
    """Add to the end of each HTML page that a browser opens."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in Request(scope).headers.get("accept", ""):
            return await app(scope, receive, send)
        asked, extra = MutableHeaders(scope=scope), b""
        for name in ("accept-encoding", "if-none-match", "if-modified-since"):  # so that the page comes plain and whole
            del asked[name]

        async def sending(message: Message) -> None:
            nonlocal extra
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    del headers["content-length"]
                    extra = markup.encode()
            elif extra and not message.get("more_body"):
                message["body"] = message.get("body", b"") + extra
            await send(message)

        return await app(scope, receive, sending)

    return wrapped
