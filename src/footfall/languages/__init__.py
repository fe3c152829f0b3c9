"""Every sentence of the report and the gate, in a folder of TOML files for each language."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = Path(__file__).parent


@cache
def catalogue(language: str) -> dict[str, Any]:
    """A language's entries, under keys such as "forecast.title"."""
    files = [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted((LANGUAGES / language).glob("*.toml"))]
    return {
        f"{part}.{key}": entry for file in files for part, entries in file.items() for key, entry in entries.items()
    }
