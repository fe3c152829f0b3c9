"""Workbooks that Excel opens, though they are not as it writes them."""

import io
import re
import warnings
import zipfile
from pathlib import Path

import pytest

import footfall

ODD_TIMES = Path(__file__).with_name("zip_times_differ.xlsx")
MACRO_SHEET = b'<sheet name="Module1" sheetId="9" state="veryHidden" xmlns:r="r" r:id=""/>'


def rewritten(name=lambda name: name, twice=False, edit=lambda content: content):
    file = io.BytesIO()
    with zipfile.ZipFile(ODD_TIMES) as source, zipfile.ZipFile(file, "w") as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for member in source.namelist() * (1 + twice):
            archive.writestr(name(member), edit(source.read(member)))
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        ODD_TIMES.read_bytes(),
        rewritten(lambda name: name.replace("/", "\\")),
        rewritten(lambda name: f"/{name}"),
        rewritten(twice=True),
        rewritten() + b"\r\n<!-- appended by a web server -->",
        rewritten(
            edit=lambda part: part.replace(b'Target="/xl/', b'Target="').replace(b'"worksheets/', b'"./worksheets/')
        ),
        rewritten(edit=lambda part: re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1:B0"', part)),
        rewritten(edit=lambda part: part.replace(b"</sheets>", MACRO_SHEET + b"</sheets>")),
        rewritten(edit=lambda part: re.sub(r"<\?xml.*?\?>", "", part.decode()).encode("utf-16")),
    ],
    ids=[
        "times differ",
        "backslashes",
        "leading slashes",
        "members twice",
        "trailing text",
        "dots",
        "extent",
        "macro",
        "utf-16",
    ],
)
def test_an_odd_archive_is_not_damaged(data):
    assert footfall.read(io.BytesIO(data)).value.tolist() == [410, 385, 520]


def figures(text, encoding="utf-8", **settings):
    history = footfall.read(io.BytesIO(text.encode(encoding)), **settings)
    return {(name, f"{month:%Y-%m}"): value for name, month, value in history.itertuples(index=False)}


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_a_web_page_saved_as_xls_is_read_as_excel_shows_it(encoding):
    page = f"""<html><head><meta charset={encoding}><title>1999</title><style>td {{ width: 5 }}</style></head>
    <p>游客人数<table><tr><th rowspan=2>景区<th colspan=2>2023年<th>2024年
    <tr><th>11月<th>12月<th>1月
    <tr><td>故宫&amp;景山<td>1,250,000<sup>1<td><b>1,3</b>00<td>&nbsp;
    <tr><td>天坛<td>410<td>385<td>520</table></html>"""
    assert figures(page, encoding) == {
        ("故宫&景山", "2023-11"): 1_250_000,
        ("故宫&景山", "2023-12"): 1300,
        ("天坛", "2023-11"): 410,
        ("天坛", "2023-12"): 385,
        ("天坛", "2024-01"): 520,
    }


def test_excel_2003s_xml_has_sheets_skipped_cells_and_stored_numbers():
    def cell(kind, content, more=""):
        return f'<Cell {more}><Data ss:Type="{kind}">{content}</Data></Cell>'

    def sheet(name, value, options=""):
        heads = "".join(cell("String", head) for head in ("Month", "Mill", "<![CDATA[Zoo]]>"))
        row = cell("DateTime", "2024-02-01T00:00:00.000") + cell("Number", value, 'ss:Index="3"')
        table = f'<Table><Row>{heads}</Row><Row ss:Index="4">{row}</Row></Table>'
        return f'<Worksheet ss:Name="{name}">{table}<WorksheetOptions>{options}</WorksheetOptions></Worksheet>'

    hidden = sheet("Draft", 9, "<Visible>SheetHidden</Visible>")
    book = f'<?xml version="1.0"?><Workbook>{hidden}{sheet("Visits", 1.234)}</Workbook>'
    assert figures(book) == {("Zoo", "2024-02"): 1.234}
    assert figures(book, sheet="Draft") == {("Zoo", "2024-02"): 9}


@pytest.mark.parametrize("cell", ["<td colspan=9999999 rowspan=9999999>1", '<tr index=9999999><td index="9999999">1'])
def test_a_vast_span_is_refused_before_it_takes_memory(cell):
    with pytest.raises(footfall.DataError, match="limit"):
        figures(f"<table><tr>{cell}</table>")
