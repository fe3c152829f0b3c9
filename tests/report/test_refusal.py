import pandas as pd
import pytest

from footfall import DataError, check
from footfall.expectations.plausibility import RULES
from footfall.expectations.shape import SHAPE
from footfall.languages import catalogue
from footfall.report import refusal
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


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_rule_is_worded(language):
    for name in [*SHAPE, *(rule.name for rule in RULES if not rule.cause)]:
        assert {f"cause.{name}", f"remedy.{name}"} <= catalogue(language).keys()
