"""Writing footfall.toml from the settings' own descriptions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from footfall.settings import Settings
from footfall.settings.events import Events
from footfall.settings.forecasting import Declared, Forecasting
from footfall.settings.gate import Gate
from footfall.settings.group import SettingsGroup
from footfall.settings.operation import Operation
from footfall.settings.planning import Planning
from footfall.settings.presentation import Presentation, Sharing
from footfall.settings.reading import Reading

HEADINGS: dict[str, type[SettingsGroup]] = {
    "Store, inbox and schedule": Operation,
    "Reading a file": Reading,
    "What you know of your figures": Declared,
    "Checking a delivery": Gate,
    "Forecast": Forecasting,
    "Report": Presentation,
    "Planning": Planning,
    "Events": Events,
    "Sharing": Sharing,
}
PREAMBLE = """\
# Settings of footfall. Remove the # before a setting to change it; each shows its default or an example.
# Flags overrule FOOTFALL_* variables, which overrule this file. Relative paths start from this file's folder.
"""


def template(chosen: Mapping[str, Any] | None = None) -> str:
    """Every setting with its description, commented out unless it is among the chosen."""
    chosen, lines, seen = _plain(chosen or {}), [PREAMBLE], set()
    for heading, group in HEADINGS.items():
        lines += ["", f"## {heading}", ""]
        for name, field in group.model_fields.items():
            if name not in seen:
                seen.add(name)
                shown = chosen.get(name, field.examples[0] if field.examples else field.default)
                note = " For example:" if field.examples and name not in chosen else ""
                line = f"{name} = {_inline(shown)}"
                lines += [f"## {field.description}{note}", line if name in chosen else f"# {line}", ""]
    return "\n".join(lines)


def remember(path: Path, values: Mapping[str, Any]) -> None:
    """Put these values in a settings file, keeping its comments and whatever else it sets."""
    if not path.exists():
        path.write_text(template(values), encoding="utf-8")
        return
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    document.update(_plain(values))
    path.write_text(tomlkit.dumps(document), encoding="utf-8")


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """Checked values in their own types, so that the text of `--horizon 6` is written as a number."""
    return Settings.of(**values).model_dump(mode="json", exclude_unset=True, exclude_none=True)


def _inline(value: Any) -> str:
    """On one line. Under a [table] heading, any setting uncommented further down would join the table."""
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {_inline(item)}" for key, item in value.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return str(tomlkit.item(value).as_string())
