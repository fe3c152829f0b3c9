"""Starting footfall's own Prefect server. Nothing here imports Prefect, so the server starts while that loads."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

from footfall.errors import FootfallError, SettingsError
from footfall.settings.operation import Operation
from footfall.settings.sources import path_variables

DATABASE, PASSWORD, ADDRESS = "prefect.db", "password", "address"  # files in `prefect_home`


class ServerError(FootfallError):
    """The Prefect server did not answer, or failed."""


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    sign_in: str  # how, in a sentence that holds no secret


def is_server_named() -> bool:
    """Whether the user has named a server of their own."""
    return bool(os.environ.get("PREFECT_API_URL"))


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def join_server(settings: Operation) -> None:
    """If the server that the user named is this job's `footfall serve`, sign in to it, and link to its pages."""
    home, named = Path(settings.prefect_home), os.environ["PREFECT_API_URL"].rstrip("/")
    with suppress(OSError):  # it has never been started here, or is another user's
        if (site := (home / ADDRESS).read_text()) + "/api" == named.replace("//localhost:", "//127.0.0.1:"):
            os.environ["FOOTFALL_URL"] = settings.url or site
            password = settings.password.get_secret_value() if settings.password else (home / PASSWORD).read_text()
            os.environ.setdefault("PREFECT_API_AUTH_STRING", password.strip())


def disown_prefect() -> None:
    """For a run with no server. A cluster's client imports Prefect, which must leave the user's own set-up alone."""
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    os.environ["PREFECT_HOME"] = os.devnull


@contextmanager
def persistent_server(settings: Operation, job: Mapping[str, Any] | None = None) -> Iterator[Server | None]:
    """A server with a UI and a database that is kept, unless the user has named one.

    It also serves the pages of the job, which is given as a flow's parameters `config` and `flags`.
    """
    if is_server_named():
        yield None
        return
    password = settings.password.get_secret_value() if settings.password else None
    password, sign_in = password or os.environ.get("PREFECT_SERVER_API_AUTH_STRING"), "Sign in with your user:password."
    if not password and not is_loopback(settings.host):
        raise SettingsError(
            f"Anyone who reaches {settings.host} could run code through the server. "
            "Set FOOTFALL_PASSWORD to user:password, or listen on 127.0.0.1."
        )
    home = Path(settings.prefect_home).absolute()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    _private(home / DATABASE)  # it holds the webhook's address, and the folder may be older and open to all
    if not password:
        password, sign_in = _kept_password(home / PASSWORD), f"Sign in with the whole line in {home / PASSWORD}"
    os.environ.pop("PREFECT_PROFILE", None)
    os.environ.update(
        FOOTFALL_PREFECT_HOME=str(home),  # the server works in another folder, and reads the runs' notes
        PREFECT_SERVER_UI_API_URL="/api",  # whichever name the browser knows this machine by
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
    )
    with _server_process(settings.host, settings.port, home, password, job or {}) as process:
        (home / ADDRESS).write_text(site := os.environ["PREFECT_API_URL"].removesuffix("/api"))
        os.environ["FOOTFALL_URL"] = settings.url or site
        try:
            yield Server(process, sign_in)
        except ServerError:
            raise FootfallError(
                f"The Prefect server failed. Check the free space in {home}. If its database is damaged, delete "
                f"{home / DATABASE}. Then start `footfall serve` again."
            ) from None


def _private(path: Path) -> Path:
    path.touch(mode=0o600)
    path.chmod(0o600)
    return path


def _kept_password(path: Path) -> str:
    """Made on the first start, in a file that only its owner can read."""
    if not _private(path).read_text().strip():
        path.write_text(f"footfall:{token_urlsafe(18)}\n")
    return path.read_text().strip()


@contextmanager
def _server_process(
    host: str, port: int, home: Path, password: str, job: Mapping[str, Any]
) -> Iterator["subprocess.Popen[str]"]:
    """Returns once the port is open, where requests wait until the server has loaded."""
    database = f"sqlite+aiosqlite:///{home / DATABASE}"
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_PROFILES_PATH=str(home / "profiles.toml"),
        PREFECT_SERVER_DATABASE_CONNECTION_URL=database,
        PREFECT_API_DATABASE_CONNECTION_URL=database,  # its older name
        PREFECT_SERVER_API_AUTH_STRING=password,
        PREFECT_API_AUTH_STRING=password,
    )
    # The server ends when its input closes, which happens even if this process is killed.
    # In a session of its own, it outlives a Ctrl-C for long enough to record the interrupted run.
    # In a folder of its own, it reads no .env or prefect.toml that was meant for another Prefect.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "footfall.flows.server", host, str(port), json.dumps(job)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        cwd=home,
        env=os.environ | path_variables(),
    ) as process:
        assert process.stdout
        if not (reply := process.stdout.readline().strip()).isdigit():
            raise SettingsError(f"Could not listen on {host}:{port}: {reply}. Choose another --port or --host.")
        here = {"0.0.0.0": "127.0.0.1", "localhost": "127.0.0.1", "::": "::1"}.get(host, host)
        os.environ["PREFECT_API_URL"] = f"http://{f'[{here}]' if ':' in here else here}:{reply}/api"
        unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = ",".join(filter(None, [unproxied, here]))
        yield process
