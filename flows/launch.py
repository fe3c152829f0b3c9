"""Starting footfall's own Prefect server. Nothing here imports Prefect, so the server starts while that loads."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from pathlib import Path
from secrets import token_urlsafe
from tempfile import mkdtemp

from footfall.errors import SettingsError
from footfall.settings.operation import Operation

TEMPORARY = {
    # Its database is thrown away, so it need not record, schedule or watch anything.
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_TO_API_ENABLED": "false",
}


def has_own_server() -> bool:
    """Whether the user has named a server of their own."""
    return bool(os.environ.get("PREFECT_API_URL"))


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


@contextmanager
def temporary_server() -> Iterator[None]:
    """A private server for one command, unless the user has named one."""
    if has_own_server():
        yield
        return
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]  # they are meant for the user's own Prefect, and may name its database
    home = Path(mkdtemp(prefix="footfall-"))
    os.environ.update(TEMPORARY, PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{home / 'prefect.db'}")
    with _server_process("temporary", "127.0.0.1", 0, home, f"footfall:{token_urlsafe()}"):
        yield


@contextmanager
def persistent_server(settings: Operation) -> Iterator["subprocess.Popen[str] | None"]:
    """A server with a UI and a database that is kept, unless the user has named one."""
    if has_own_server():
        yield None
        return
    password = settings.password.get_secret_value() if settings.password else None
    password = password or os.environ.get("PREFECT_SERVER_API_AUTH_STRING")
    if not password and not is_loopback(settings.host):
        raise SettingsError(
            f"Anyone who reaches {settings.host} could run code through the server. "
            "Set FOOTFALL_PASSWORD to user:password, or listen on 127.0.0.1."
        )
    home = Path(settings.prefect_home)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.environ.pop("PREFECT_PROFILE", None)
    os.environ.update(
        PREFECT_SERVER_UI_API_URL="/api",  # whichever name the browser knows this machine by
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
    )
    with _server_process("persistent", settings.host, settings.port, home, password) as process:
        yield process


@contextmanager
def _server_process(
    kind: str, host: str, port: int, home: Path, password: str | None
) -> Iterator["subprocess.Popen[str]"]:
    """Returns as soon as the port is open: requests wait there until the server has loaded."""
    os.environ.update(PREFECT_HOME=str(home), PREFECT_PROFILES_PATH=str(home / "profiles.toml"))
    if password:
        os.environ.update(PREFECT_SERVER_API_AUTH_STRING=password, PREFECT_API_AUTH_STRING=password)
    # The server ends when its input closes, which happens even if this process is killed.
    # In a session of its own, it outlives a Ctrl-C for long enough to record the interrupted run.
    command = [sys.executable, "-P", "-m", "footfall.flows.server", kind, host, str(port)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, start_new_session=True) as process:
        assert process.stdout
        if not (reply := process.stdout.readline().strip()).isdigit():
            raise SettingsError(f"Could not listen on {host}:{port}: {reply}. Choose another --port or --host.")
        here = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        os.environ["PREFECT_API_URL"] = f"http://{f'[{here}]' if ':' in here else here}:{reply}/api"
        unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = ",".join(filter(None, [unproxied, here]))
        yield process
