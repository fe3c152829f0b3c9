import io

import openpyxl
import pytest

import footfall
from footfall.reading import parse
from footfall.settings.reading import Reading


def as_bytes(content):
    """Text with its lines set apart by " ¶ ", or a workbook as {sheet: rows}."""
    if isinstance(content, dict):
        book, file = openpyxl.Workbook(), io.BytesIO()
        book.remove(book.active)
        for name, rows in content.items():
            sheet = book.create_sheet(name.removeprefix("hidden "))
            sheet.sheet_state = "hidden" if name.startswith("hidden ") else "visible"
            for row in rows:
                sheet.append(row)
        book.save(file)
        return file.getvalue()
    return content.replace(" ¶ ", "\n").encode() if isinstance(content, str) else content


@pytest.fixture(scope="session")
def figures():
    """What footfall.read gives, as {series: {"YYYY-MM": value}}."""

    def read(content, **settings):
        history = footfall.read(io.BytesIO(as_bytes(content)), **settings)
        return {
            name: dict(zip(rows.month.dt.strftime("%Y-%m"), rows.value, strict=True))
            for name, rows in history.groupby("series")
        }

    return read


@pytest.fixture(scope="session")
def delivery():
    return lambda content, **settings: parse(as_bytes(content), "visits", Reading.of(**settings))


@pytest.fixture(scope="session")
def refusal(figures):
    def message(content, **settings):
        with pytest.raises(footfall.DataError) as caught:
            figures(content, **settings)
        return str(caught.value)

    return message
