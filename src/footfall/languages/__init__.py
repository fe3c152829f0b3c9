"""Every sentence of the report, the gate and a refusal, in a folder of TOML files for each language."""

import re
import tomllib
from collections.abc import Iterable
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


def template(language: str, key: str, count: float | None = None) -> str:
    """An entry's text, in English if the language lacks it.

    An entry may be a table of plural forms, named as in Unicode's CLDR, of which `count` chooses one. In any language
    `zero` and `one` serve for exactly those counts.
    """
    if key not in catalogue(language):
        language = "en"
    entry = catalogue(language)[key]
    if not isinstance(entry, dict):
        return str(entry)
    if count is None:
        raise KeyError("count")
    forms = {0.0: "zero", 1.0: "one"}.get(count), _plural_rule(language)(float(count) if count % 1 else int(count))
    return str(next(entry[form] for form in (*forms, "other") if form in entry))


@cache
def _plural_rule(language: str) -> Any:
    from babel import Locale

    return Locale.parse(catalogue(language)["language.locale"]).plural_form


class Message(str):
    """English text that remembers its catalogue key and fields, so that it can be said again in another language.

    Give one to an error that a refusal may show. A field may be another Message, a Listing or a Place.
    """

    key: str
    fields: dict[str, Any]

    def __new__(cls, key: str, /, **fields: Any) -> Self:
        message = super().__new__(cls, template("en", key, fields.get("count")).format_map(fields))
        message.key, message.fields = key, fields
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.key,), self.fields


class Listing(str):
    """Texts with commas between them, which remembers them, as each language has a comma of its own."""

    items: tuple[str, ...]

    def __new__(cls, items: Iterable[str]) -> Self:
        listing = super().__new__(cls, ", ".join(items := tuple(items)))
        listing.items = items
        return listing

    def __getnewargs__(self) -> tuple[tuple[str, ...]]:  # type: ignore[override]
        return (self.items,)


class Place(str):
    """A place in the user's file, such as "row 14" or "sheet 2019, cell C7"."""


def cause_of(error: Exception) -> str:
    """An error's text, as the Message that it was given, if any."""
    return next((given for given in error.args if isinstance(given, Message)), str(error))


def translated(text: Any, language: str) -> Any:
    """One of the three, or an error that holds one, in that language. Anything else is the user's own, and stays."""
    if isinstance(text, Exception):
        return translated(cause_of(text), language)
    if isinstance(text, Message):
        fields = {name: translated(field, language) for name, field in text.fields.items()}
        return template(language, text.key, fields.get("count")).format_map(fields)
    if isinstance(text, Listing):
        return template(language, "list.comma").join(translated(item, language) for item in text.items)
    if isinstance(text, Place):
        for pattern, replacement in catalogue(language)["language.places"]:
            text = re.sub(pattern, replacement, text)
    return text
