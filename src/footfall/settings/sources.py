"""Gathering settings from flags, FOOTFALL_* variables and footfall.toml, in that order of precedence.

pydantic-settings reads the variables. It does not join the sources, as it would merge their tables where one must
replace another, nor read the file, as it refuses the byte-order mark that Notepad writes.
"""

import json
import logging
import os
import re
import stat
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast, get_origin

from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, EnvSettingsSource

from footfall.errors import SettingsError
from footfall.settings import Settings
from footfall.store import absolute

log = logging.getLogger(__name__)

PREFIX = "FOOTFALL_"
CONFIG = f"{PREFIX}CONFIG"
FILE_NAME = "footfall.toml"
PATH_SETTINGS = ("store", "inbox", "drivers", "targets_file", "prefect_home")
SECRETS = ("webhook", "notify", "heartbeat", "password")


def gather(config: str | Path | None = None, flags: Mapping[str, Any] | None = None) -> Settings:
    """The settings in force. Relative paths in the file start from its folder, and others from the working one."""
    path = config_file(config)
    folder = path.parent if path else Path()
    defaults = {name: Settings.model_fields[name].default for name in PATH_SETTINGS}
    written = anchored(defaults | (_read(path) if path else {}), folder)
    return Settings.of(**written | anchored(_variables() | dict(flags or {})))


def config_file(config: str | Path | None = None) -> Path | None:
    """The settings file in force. One that is asked for by name must exist."""
    named = config or os.environ.get(CONFIG)
    path = Path(named or FILE_NAME).expanduser().absolute()
    if named and not path.is_file():
        raise SettingsError(f"There is no settings file {path}. Correct the name, or write one with `footfall init`.")
    return path if path.is_file() else None


def warn_if_exposed(config: str | Path | None = None) -> None:
    """Warn of secrets in a settings file that every user of the machine can read, as a new file usually is."""
    path = config_file(config)
    values = _read(path) if path and os.name == "posix" and path.stat().st_mode & stat.S_IROTH else {}
    if held := [name for name in SECRETS if values.get(name)]:
        log.warning("Anyone on this machine can read the %s in %s. Run `chmod o-r` on it.", ", ".join(held), path)


def anchored(values: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """The same values with absolute paths, as a worker runs in a folder of its own."""
    return {
        name: absolute(value, folder) if name in PATH_SETTINGS and value and isinstance(value, str) else value
        for name, value in values.items()
    }


def path_variables() -> dict[str, str]:
    """The variables that hold paths, made absolute for a process that works in another folder."""
    names = [CONFIG, *(PREFIX + name.upper() for name in PATH_SETTINGS)]
    return {name: absolute(value) for name in names if (value := os.environ.get(name))}


def from_text(name: str, text: str) -> Any:
    """A setting's value from a flag or a variable. Lists and tables are JSON; one item can stand for a list."""
    field = Settings.model_fields.get(name)
    if field is None or not any(kind in str(field.annotation) for kind in ("tuple[", "dict[")):
        return text
    if text.lstrip()[:1] in ("[", "{"):
        try:
            return json.loads(text)
        except ValueError:  # the text is not repeated, as it may be a secret
            raise SettingsError(f'setting {name!r}: its value is not JSON; write a list as ["a", "b"]') from None
    return [text] if get_origin(field.annotation) is tuple else text


class _Variables(EnvSettingsSource):
    def prepare_field_value(self, field_name: str, field: FieldInfo, value: Any, value_is_complex: bool) -> Any:
        return value  # as text, for `from_text` to read as it reads a flag


def _variables() -> dict[str, Any]:
    source = _Variables(cast(type[BaseSettings], Settings), env_prefix=PREFIX, env_ignore_empty=True)
    for variable in map(str.upper, source.env_vars):  # the library would pass over a misspelt one
        name = variable.removeprefix(PREFIX).lower()
        if variable.startswith(PREFIX) and variable != CONFIG and name not in Settings.model_fields:
            raise SettingsError(f"{variable}: {Settings.explain_unknown(name)}")
    return {name: from_text(name, text) for name, text in source().items()}


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"Could not read {path}: {error.strerror}. Check its permissions.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not in UTF-8. Save it again in that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f"{path} is not valid TOML: {error}. Correct {_faulty_line(text, error)}. "
            'Text and months go in straight quotes, as "2020-03", and numbers have no separators.'
        ) from None


def _faulty_line(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Only its key is quoted, as its value may be a secret."""
    number = re.search(r"at line (\d+)", str(error))
    key = number and re.match(r"\s*(\w+)\s*=", text.split("\n")[int(number[1]) - 1])
    return f"the line that sets `{key[1]}`" if key else "that line"
