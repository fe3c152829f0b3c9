"""The job's pages beside Prefect's UI: its health at /footfall/, and the store's files at /store/.

Prefect's UI keeps the password in the browser's storage, and sends it as a header. A link cannot, so the password is
exchanged for a cookie. The cookie only reads pages, since a browser sends it to every port of this machine.
"""

import hmac
import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from importlib.resources import files
from mimetypes import guess_type
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from footfall.errors import FootfallError
from footfall.flows.middleware import appending
from footfall.run.health import Health
from footfall.settings import Settings
from footfall.settings.sources import gather
from footfall.store import Store

TEMPLATES = Environment(loader=PackageLoader("footfall.flows"), autoescape=True, undefined=StrictUndefined)
INDEX = "latest/index.html"
# Only what a run wrote for people to read, and no name that could lead out of the store.
SERVED = re.compile(r"(latest|runs|refused)(/[^./\\:\0][^/\\:\0]*)+")
PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
OWN_PAGE = "default-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
# Whoever can write to the store chooses what is in its pages. In a sandbox their origin is not this server's, so
# they cannot read the password or call the API, while their own scripts and links work.
STORED_PAGE = (
    "sandbox allow-scripts allow-downloads allow-modals allow-popups; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; font-src data:; form-action 'none'; frame-ancestors 'self'"
)
Endpoint = Callable[[Request], Response]


def with_pages(prefect: ASGIApp, job: Mapping[str, Any], password: str) -> ASGIApp:
    """Prefect's app with a bar on each of its screens, and the pages that the bar leads to."""
    ours, theirs = Pages(job, password).app(), appending(prefect, '<script src="/footfall/pages.js"></script>')

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        is_ours = scope["type"] == "http" and re.match(r"/(footfall|store)(/|$)", scope["path"])
        await (ours if is_ours else theirs)(scope, receive, send)

    return either


class Pages:
    def __init__(self, job: Mapping[str, Any], password: str) -> None:
        self.job = job
        self.header = b"Basic " + b64encode(password.encode())
        self.token = hmac.new(password.encode(), b"read the pages", "sha256").hexdigest()
        self.cookie = f"footfall-{hmac.new(password.encode(), b'name', 'sha256').hexdigest()[:8]}"  # one for each job

    def app(self) -> Starlette:
        script = (files("footfall.flows") / "templates/pages.js").read_bytes()
        return Starlette(
            routes=[
                Route("/footfall/pages.js", Response(script, headers=PRIVATE, media_type="text/javascript")),
                Route("/footfall/", self.guarded(self.overview)),
                Route("/footfall/health", self.guarded(self.health)),
                Route("/footfall/session", self.guarded(self.session), methods=["POST"]),
                Route("/footfall/session", self.sign_out, methods=["DELETE"]),
                Route("/footfall/dismiss/{sha256}", self.guarded(self.dismiss), methods=["POST"]),
                Route("/store/{key:path}", self.guarded(self.stored)),
            ]
        )

    def guarded(self, endpoint: Endpoint) -> Endpoint:
        def answer(request: Request) -> Response:
            has_password = hmac.compare_digest(request.headers.get("authorization", "").encode(), self.header)
            has_cookie = hmac.compare_digest(request.cookies.get(self.cookie, "").encode(), self.token.encode())
            try:
                allowed = has_password or (has_cookie and request.method != "POST")
                response = endpoint(request) if allowed else _page("sign_in.html", 401)
            except FootfallError as error:
                response = PlainTextResponse(str(error), 500)
            response.headers.update(PRIVATE)
            return response

        return answer

    def session(self, request: Request) -> Response:
        response = Response(status_code=204)
        response.set_cookie(self.cookie, self.token, httponly=True, secure=request.url.scheme == "https")
        return response

    def sign_out(self, request: Request) -> Response:
        response = Response(status_code=204)
        response.delete_cookie(self.cookie)
        return response

    def health(self, request: Request) -> Response:
        try:
            health = Health.read(self._settings())
        except FootfallError as error:  # a wrong setting, at which every run fails too
            health = Health.unreadable(error)
        return JSONResponse(health.to_dict())

    def overview(self, request: Request) -> Response:
        health = Health.read(settings := self._settings())
        has_index = health.report and Store(settings.store).backend.get(INDEX)
        return _page("health.html", health=health, name=settings.name, index=has_index and INDEX)

    def dismiss(self, request: Request) -> Response:
        settings, sha256 = self._settings(), request.path_params["sha256"]
        Store(settings.store, settings.single_writer).amend(lambda ledger: ledger.dismissed(sha256))
        return Response(status_code=204)

    def stored(self, request: Request) -> Response:
        key = request.path_params["key"]
        is_file = SERVED.fullmatch(key) and "." in key.rpartition("/")[2]
        if not (found := is_file and Store(self._settings().store).backend.get(key)):
            return PlainTextResponse("The store has no such page.", 404)
        kind = guess_type(key)[0] or "application/octet-stream"
        return Response(found.data, headers={"Content-Security-Policy": STORED_PAGE}, media_type=kind)

    def _settings(self) -> Settings:
        """Read afresh, as each run reads them."""
        return gather(self.job.get("config"), self.job.get("flags"))


def _page(template: str, status: int = 200, **fields: Any) -> Response:
    return HTMLResponse(TEMPLATES.get_template(template).render(fields), status, {"Content-Security-Policy": OWN_PAGE})
