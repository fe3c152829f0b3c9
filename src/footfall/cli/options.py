"""Flags made from the settings, so that each is described once."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_origin

import typer
from pydantic.fields import FieldInfo

from footfall.errors import SettingsError
from footfall.settings import Settings
from footfall.settings.group import SettingsGroup
from footfall.settings.reading import Reading
from footfall.settings.sources import SECRETS, anchored, config_file, from_text, gather

if TYPE_CHECKING:
    import pandas as pd

READING = tuple(Reading.model_fields)
REPORT = ("language", "title", "unit", "unit_size")
FORECAST = ("horizon", "model", "drivers", "retrain", "seed", "accelerator")

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
File = Annotated[str, typer.Argument(metavar="FILE", help="A path, an s3:// address, or - for standard input.")]
Config = Annotated[str | None, typer.Option(metavar="FILE", help="The settings file, if not ./footfall.toml.")]
Pairs = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any other setting.")]
Command = Callable[..., None]


@dataclass(frozen=True)
class SettingsOptions:
    """What the command line says about the settings."""

    config: str | None
    flags: dict[str, Any]

    def settings(self) -> Settings:
        return gather(self.config, self.flags)

    def parameters(self) -> dict[str, Any]:
        """As a flow takes them: with absolute paths, as it may run in another folder."""
        path = config_file(self.config)
        defaults = {} if path else {"store": self.settings().store}
        return {"config": path and str(path), "flags": defaults | anchored(self.flags)}

    @property
    def path(self) -> Path:
        return config_file(self.config) or Path("footfall.toml")


def with_settings(*names: str, group: type[SettingsGroup] = Settings) -> Callable[[Command], Command]:
    """Give a command --config, --set and a flag for each of these settings, gathered in its parameter `options`."""

    def decorate(command: Command) -> Command:
        def wrapper(config: str | None, pairs: list[str] | None, **values: Any) -> None:
            chosen = {name: value for name in names if (value := values.pop(name)) is not None}
            command(options=SettingsOptions(config, dict(map(_pair, pairs or [])) | chosen), **values)

        kind = inspect.Parameter.KEYWORD_ONLY
        own = [
            one.replace(kind=kind) for one in inspect.signature(command).parameters.values() if one.name != "options"
        ]
        added = {"config": Config, **{name: _flag(group.model_fields[name]) for name in names}, "pairs": Pairs}
        parameters = own + [inspect.Parameter(name, kind, default=None, annotation=a) for name, a in added.items()]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {one.name: one.annotation for one in parameters}
        wrapper.__name__, wrapper.__doc__ = command.__name__, command.__doc__
        return wrapper

    return decorate


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=1))


def records(table: "pd.DataFrame", date_unit: str = "ms") -> Any:
    """A table's rows, with values that JSON can hold."""
    return json.loads(table.to_json(orient="records", date_format="iso", date_unit=date_unit))


def _flag(field: FieldInfo) -> Any:
    if field.annotation is bool:
        return Annotated[bool | None, typer.Option(help=field.description)]
    if get_origin(field.annotation) is tuple:
        return Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"{field.description} Repeatable.")]
    # Only shown: a flag that is not given must leave the setting to the variables and the file.
    default = False if field.default in (None, "") else str(field.default)
    return Annotated[str | None, typer.Option(metavar="VALUE", help=field.description, show_default=default)]


def _pair(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    name = name.strip().replace("-", "_")
    if not equals:
        raise SettingsError("--set takes NAME=VALUE, such as --set horizon=6.")
    if name in SECRETS:
        raise SettingsError(f"Others can see a command line. Give {name} in FOOTFALL_{name.upper()} or footfall.toml.")
    return name, from_text(name, value)
