"""Gathering settings from flags, FOOTFALL_* variables and footfall.toml, in that order of precedence."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_origin

from footfall.errors import SettingsError
from footfall.settings import Settings
from footfall.store import absolute

PREFIX = "FOOTFALL_"
CONFIG = f"{PREFIX}CONFIG"
DEFAULT = "footfall.toml"
PLACES = ("store", "inbox", "drivers", "prefect_home")


def gather(config: str | Path | None = None, flags: Mapping[str, Any] | None = None) -> Settings:
    """The settings in force. Relative paths in the file start from its folder, and others from the working one."""
    path = config_file(config)
    folder = path.parent if path else Path()
    defaults = {name: Settings.model_fields[name].default for name in PLACES}
    written = anchored(defaults | (_read(path) if path else {}), folder)
    return Settings.of(**written | anchored(_variables() | dict(flags or {})))


def config_file(config: str | Path | None = None) -> Path | None:
    """The settings file in force. One that is asked for by name must exist."""
    named = config or os.environ.get(CONFIG)
    path = Path(named or DEFAULT).expanduser().absolute()
    if named and not path.is_file():
        raise SettingsError(f"There is no settings file {path}. Correct the name, or write one with `footfall init`.")
    return path if path.is_file() else None


def anchored(values: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """The same values with absolute paths, as a worker runs in a folder of its own."""
    return {
        name: absolute(value, folder) if name in PLACES and value and isinstance(value, str) else value
        for name, value in values.items()
    }


def from_text(name: str, text: str) -> Any:
    """A setting's value from a flag or a variable. Lists and tables are JSON; one item can stand for a list."""
    field = Settings.model_fields.get(name)
    if field is None or not any(kind in str(field.annotation) for kind in ("tuple[", "dict[")):
        return text
    if text.lstrip()[:1] in ("[", "{"):
        try:
            return json.loads(text)
        except ValueError:
            raise SettingsError(f'setting {name!r}: {text!r} is not JSON; write a list as ["a", "b"]') from None
    return [text] if get_origin(field.annotation) is tuple else text


def _variables() -> dict[str, Any]:
    given = {
        name.removeprefix(PREFIX).lower(): text
        for name, text in os.environ.items()
        if name.startswith(PREFIX) and name != CONFIG and text
    }
    for name in given.keys() - Settings.model_fields.keys():
        try:
            Settings.of(**{name: ""})
        except SettingsError as error:
            raise SettingsError(f"{PREFIX}{name.upper()}: {error}") from None
    return {name: from_text(name, text) for name, text in given.items()}


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))  # Notepad writes a byte-order mark
    except OSError as error:
        raise SettingsError(f"Could not read {path}: {error.strerror}. Check its permissions.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not in UTF-8. Save it again in that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}. Correct that line.") from None
