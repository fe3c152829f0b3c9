"""Every sentence of the report, the gate and a refusal, in a folder of TOML files for each language."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Self

LANGUAGES = Path(__file__).parent


@cache
def catalogue(language: str) -> dict[str, Any]:
    """A language's entries, under keys such as "forecast.title"."""
    files = [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted((LANGUAGES / language).glob("*.toml"))]
    return {
        f"{part}.{key}": entry for file in files for part, entries in file.items() for key, entry in entries.items()
    }


def template(language: str, key: str, count: Any = None) -> str:
    """An entry's text, in English if the language lacks it. Of a table of plural forms, the one for `count`."""
    entry = catalogue(language).get(key)
    entry = catalogue("en")[key] if entry is None else entry
    if isinstance(entry, dict):
        from babel import Locale

        plural = Locale.parse(catalogue(language)["language.locale"]).plural_form(int(count))
        forms = {0: "zero", 1: "one"}.get(int(count)), plural, "other"
        entry = next(entry[form] for form in forms if form in entry)
    return str(entry)


class Message(str):
    """English text that remembers its catalogue key and fields, so that it can be said again in another language.

    Give one to an error that a refusal may show. A field may be another Message, or a Place.
    """

    key: str
    fields: dict[str, Any]

    def __new__(cls, key: str, /, **fields: Any) -> Self:
        message = super().__new__(cls, template("en", key, fields.get("count")).format_map(fields))
        message.key, message.fields = key, fields
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.key,), self.fields


class Place(str):
    """A place in the user's file, such as "row 14" or "sheet 2019, cell C7"."""


def translated(text: Any, language: str) -> Any:
    """A Message, a Place or an error that holds one, in that language. Anything else is the user's own, and stays."""
    if isinstance(text, Exception):
        return translated(text.args[0], language)
    if isinstance(text, Message):
        fields = {name: translated(field, language) for name, field in text.fields.items()}
        return template(language, text.key, fields.get("count")).format_map(fields)
    if isinstance(text, Place):
        for pattern, replacement in catalogue(language)["language.places"]:
            text = re.sub(pattern, replacement, text)
    return text
