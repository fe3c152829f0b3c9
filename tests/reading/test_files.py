import csv
import gzip
import io
import zipfile
from pathlib import Path

import boto3
import openpyxl
import pandas as pd
import pytest
from moto.server import ThreadedMotoServer

import footfall
from footfall import reading
from footfall.reading import delimited
from footfall.reading.delivery import ReadLog

CSV = b"Month,Castle\n2020-01,120.0\n2020-02,1.234\n"
CASTLE = {"Castle": {"2020-01": 120, "2020-02": 1.234}}
FRAME = pd.DataFrame({"series": "Castle", "month": pd.to_datetime(["2020-01", "2020-02"]), "value": [120, 1.234]})


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_a_path_a_file_and_standard_input_give_one_history(tmp_path, monkeypatch):
    path = tmp_path / "misnamed.xlsx"
    path.write_bytes(CSV)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CSV)))
    for source in (path, str(path), io.BytesIO(CSV), io.BytesIO(gzip.compress(CSV)), "-"):
        pd.testing.assert_frame_equal(footfall.read(source), FRAME)


def test_a_file_is_read_from_s3(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        monkeypatch.delenv("AWS_PROFILE", raising=False)
        for name in "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3":
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        for name in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY":
            monkeypatch.setenv(name, "testing")
        monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        client = boto3.Session().client("s3")
        client.create_bucket(Bucket="office")
        client.put_object(Bucket="office", Key="2020/visits 一月.csv", Body=CSV)
        pd.testing.assert_frame_equal(footfall.read("s3://office/2020/visits 一月.csv"), FRAME)
        with pytest.raises(footfall.SettingsError, match="no file s3://office/2020"):
            footfall.read("s3://office/2020")
    finally:
        server.stop()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(footfall.SettingsError, match=r"Cannot open .*absent\.csv"):
        footfall.read(tmp_path / "absent.csv")


def test_old_excel_and_open_document_workbooks_are_read(figures):
    assert figures(Path(__file__).with_name("castle.xls").read_bytes()) == CASTLE
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = [text("Month") + text("Castle"), text("2020-01") + number(120), text("2020-02") + number(1.234)]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:document-content><table:table table:name="A">{table}</table:table>'
        "</office:document-content>",
    }
    assert figures(zipped(members)) == CASTLE


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype({"series": "category"}).assign(empty=None),
        FRAME.assign(month=FRAME.month.dt.to_period("M")),
        FRAME.assign(month=FRAME.month.dt.tz_localize("Asia/Shanghai")),
        FRAME.pivot(index="month", columns="series", values="value"),
        FRAME.set_axis([5, 9]),
    ],
)
def test_parquet_is_read_as_pandas_writes_it(figures, frame):
    assert figures(frame.to_parquet()) == CASTLE


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Musée du Château", "utf-8"),
        ("Musée du Château", "utf-8-sig"),
        ("Musée du Château", "utf-16"),
        ("Musée du Château", "cp1252"),
        ("接待国内游客人数", "gbk"),
        ("国立博物館の入場者数", "cp932"),
        ("Государственный музей", "cp1251"),
    ],
)
def test_common_encodings_are_recognised(figures, name, encoding):
    assert list(figures(f"Month\t{name}\r\n2020-01\t1\r\n".encode(encoding))) == [name]


@pytest.mark.slow
def test_an_accent_far_down_a_long_file_decides_its_encoding(figures):
    rows = "".join(f"Site {number},2020-01,5\n" for number in range(12_000))
    assert "Musée du Château" in figures(f"series,month,value\n{rows}Musée du Château,2020-01,5".encode("cp1252"))


def test_the_encoding_can_be_set(figures, refusal):
    content = "Month,Łódź\n2020-01,1".encode("cp852")
    assert list(figures(content, encoding="cp852")) == ["Łódź"]
    assert "--encoding" in refusal(content, encoding="utf-8")


@pytest.mark.parametrize(
    "content",
    [
        "time; Castle ¶ Jan 2020;1,050,420 ¶ Feb 2020;55,842",
        "sep=; ¶ Month;Castle ¶ 2020-01;1050420,0 ¶ 2020-02;55842,0",
        'Month, Castle\r2020-01, "1,050,420"\r2020-02, "55,842"\r',
        "| Month | Castle | ¶ |---|---| ¶ | 2020-01 | 1050420 | ¶ | 2020-02 | 55842 |",
        "Visits; all gates; by month ¶ Month,Castle ¶ 2020-01,1050420 ¶ 2020-02,55842",
    ],
)
def test_the_delimiter_is_the_one_that_sets_the_numbers_apart(figures, content):
    assert figures(content) == {"Castle": {"2020-01": 1050420, "2020-02": 55842}}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf", "empty"),
        ({"Blank": []}, "No months"),
        (b"<!DOCTYPE html><p>Not found", "not a table"),
        (bytes(range(256)), "not text"),
        (b'Month,Castle\n2020-01,"5\n2020-02,6', "row 2 is never closed"),
        (zipped({"visits.csv": CSV}), "Unpack it"),
        (zipped({"visits.csv": CSV})[:60], "damaged"),
        (gzip.compress(CSV)[:30], "damaged"),
        (FRAME.to_parquet()[:200], "not a Parquet file"),
        (FRAME[:0].to_parquet(), "no rows"),
    ],
    ids=range(11),
)
def test_a_file_that_is_no_table_gets_one_plain_message(refusal, content, said):
    assert said in refusal(content)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(reading.MAX_BYTES + 1)
    with pytest.raises(footfall.DataError, match="more than 1,000,000,000 bytes"):
        footfall.read(tmp_path / "huge.csv")


@pytest.mark.slow
def test_too_many_rows_or_series_are_refused(refusal):
    assert "more than 20,000,000 rows" in refusal(CSV + b"\n" * 20_000_000)
    rows = "".join(f"{number},2020-01,1\n" for number in range(250_001))
    assert "more than 250,000 series" in refusal("series,month,value\n" + rows)


def test_a_workbook_that_unpacks_too_far_is_refused(refusal, monkeypatch):
    monkeypatch.setattr("footfall.reading.workbooks.MAX_UNPACKED", 1_000_000)
    assert "bytes when unpacked" in refusal(zipped({"xl/workbook.xml": " " * 1_000_001}))


def test_a_stray_entry_in_a_far_corner_does_not_exhaust_the_memory(refusal):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(file)
    assert "furthest entry" in refusal(file.getvalue())


def test_headings_longer_than_the_sample_do_not_hide_the_delimiter(delivery):
    names = [f"Visitor centre number {number}" for number in range(10_000)]
    read = delivery(f"Month,{','.join(names)}\n2020-01{',7' * len(names)}")
    assert read.table.series.tolist() == names


@pytest.mark.parametrize("stretch", [1, 30, 10_000])
def test_rows_are_split_as_the_csv_module_does_wherever_a_stretch_ends(monkeypatch, stretch):
    monkeypatch.setattr(delimited, "SAMPLE", 50)
    monkeypatch.setattr(delimited, "STRETCH", stretch)
    text = (
        'Title\r\nSite,Month,Count\n"Old\n\n""Mill""",2020-01,"1,200"\rA 5" pipe,2020-02\nZoo,2020-03,7,note\nZoo,x,8'
    )
    grid = delimited.text_grid(text.encode(), None, ReadLog())
    rows = zip(grid.codes, grid.fields, strict=True)
    found = [grid.cells.written.take(codes[:count]).to_pylist() for codes, count in rows]
    assert found == list(csv.reader(io.StringIO(text, newline="")))


def test_sheets_to_choose_from_come_with_their_titles(refusal):
    sheets = {
        name: [[title], ["Month", site], ["2020-01", 510], ["2020-02", 620]]
        for name, title, site in [("T1", "Arrivals by air", "Airport"), ("T2", "Arrivals by sea", "Port")]
    }
    assert "'T1' (Arrivals by air), 'T2' (Arrivals by sea)" in refusal(sheets)


def test_what_every_sheet_leaves_out_is_folded(delivery):
    rows = [["Month", "Castle"], ["Jan", 510], ["Feb", 620], ["Total", 1130]]
    left_out = delivery({str(year): rows for year in range(2010, 2020)}).left_out
    assert [one.what for one in left_out[2:]] == ["sheet 2012, row 4 'Total'", "7 more like these"]
