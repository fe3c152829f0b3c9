"""Workbooks that Excel opens, though they are not as it writes them."""

import io
import warnings
import zipfile
from pathlib import Path

import pytest

import footfall

ODD_TIMES = Path(__file__).with_name("zip_times_differ.xlsx")


def rewritten(name=lambda name: name, twice=False):
    file = io.BytesIO()
    with zipfile.ZipFile(ODD_TIMES) as source, zipfile.ZipFile(file, "w") as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for member in source.namelist() * (1 + twice):
            archive.writestr(name(member), source.read(member))
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        ODD_TIMES.read_bytes(),
        rewritten(lambda name: name.replace("/", "\\")),
        rewritten(lambda name: f"/{name}"),
        rewritten(twice=True),
        rewritten() + b"\r\n<!-- appended by a web server -->",
    ],
    ids=["times differ", "backslashes", "leading slashes", "members twice", "trailing text"],
)
def test_an_odd_archive_is_not_damaged(data):
    assert footfall.read(io.BytesIO(data)).value.tolist() == [410, 385, 520]
