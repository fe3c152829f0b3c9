import re

import pandas as pd
import pytest

from footfall import DataError, check
from footfall.expectations.plausibility import RULES
from footfall.expectations.shape import SHAPE
from footfall.intake.inbox import ReceivedFile
from footfall.languages import catalogue
from footfall.report import refusal
from footfall.settings import Settings
from footfall.settings.presentation import Presentation


@pytest.fixture(scope="module")
def negative():
    month = pd.to_datetime(["2020-01", "2020-02"])
    return check(pd.DataFrame({"series": "<b>Tate</b>", "month": month, "value": [5, -1234]}))


def test_a_refusal_gives_the_place_the_cause_and_the_remedy(negative):
    refused = refusal(negative, "jan.csv", Presentation())
    for form in (refused.html, refused.markdown, refused.text):
        assert "jan.csv was refused" in form and "row 2" in form
        assert "1,234 is negative" in form and "Correct it" in form
    assert "<b>Tate" not in refused.html + refused.markdown


def test_a_refusal_is_in_the_reports_language(negative):
    assert (
        "第2行，<b>Tate</b>，2020年2月：数值−1,234为负数。"
        in refusal(negative, "a.csv", Presentation(language="zh")).text
    )


def test_only_a_plausibility_refusal_offers_acceptance(negative, panel):
    history = panel(["a", "b", "c"])
    last = history.month == history.month.max()
    thousandfold = check(history[last].assign(value=history.value * 1000), history[~last])
    assert "--accept" in refusal(thousandfold, "a.csv", Presentation()).text
    assert "--accept" not in refusal(negative, "a.csv", Presentation()).text


def test_an_unreadable_file_gets_a_page_too():
    refused = refusal(DataError("No months were found in <x>."), "a.csv", Presentation())
    assert "No months were found in &lt;x&gt;." in refused.html


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "文件是空的"),
        ("<html>", "不是表格"),
        ("月份,客流\n2020-01,5\n2020-02,12O4\n2020-03,7\n2020-04,8", "“12O4”（单元格B3）不是数字"),
        ('月份,客流\n2020-01,"5\n', "第2行有一个引号没有配对"),
        ("2020-01,5,6\n2020-02,7,8\n2020-03,9,9", "B列、C列"),
        ("季度,客流\n2020-Q1,5\n2020-Q2,6\n2020-Q3,7\n2020-Q4,7", "不是月度数据"),
    ],
)
def test_an_unreadable_file_is_refused_with_no_english(text, said):
    file = ReceivedFile.of("客流.csv", text.encode(), Settings())
    refused = refusal(file.content, file.name, Presentation(language="zh")).text
    assert said in refused and not re.search(r"[a-z]{2,},? [a-z]{2,} [a-z]{2,}", refused)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_rule_is_worded(language):
    for name in [*SHAPE, *(rule.name for rule in RULES if not rule.cause)]:
        assert {f"cause.{name}", f"remedy.{name}"} <= catalogue(language).keys()
