"""Every sentence of the report and the gate, in one TOML catalogue for each language."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = Path(__file__).parent


@cache
def catalogue(language: str) -> dict[str, Any]:
    """A language's entries, under keys such as "forecast.title"."""
    parts = tomllib.loads((LANGUAGES / f"{language}.toml").read_text(encoding="utf-8"))
    return {f"{part}.{key}": entry for part, entries in parts.items() for key, entry in entries.items()}
