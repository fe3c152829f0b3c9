import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall import SettingsError
from footfall.languages import LANGUAGES, catalogue
from footfall.report.wording import Words, rounded
from footfall.settings.presentation import Presentation

OTHERS = sorted({path.parent.name for path in LANGUAGES.glob("*/*.toml")} - {"en"})


def words(**settings):
    return Words(Presentation.of(**settings))


@pytest.mark.parametrize(
    ("settings", "value", "written"),
    [
        ({}, 123_456, "123,000"),
        ({}, 999_999, "1\u00a0million"),
        ({}, 0.00012345, "0.000123"),
        ({}, 0, "0"),
        ({}, 4.567e15, "4,570\u00a0trillion"),
        ({"unit_size": 10_000}, 2378, "23.8\u00a0million"),
        ({"unit_size": 10_000, "language": "zh"}, 2378, "2,380万"),
        ({"language": "zh"}, 123_456_789, "1.23亿"),
        ({"number_format": "de-DE"}, 1_234_567, "1,23\u00a0million"),
        ({"number_format": "en_IN"}, 123_456, "1,23,000"),
    ],
)
def test_amounts_follow_the_language_the_unit_and_the_number_format(settings, value, written):
    assert words(**settings).amount(value) == written


def test_a_wide_interval_takes_away_a_digit():
    assert words().estimate(6123, 4567, 7891) == {"amount": "6,100", "low": "4,600", "high": "7,900"}
    assert words().estimate(6123, 6012, 6234) == {"amount": "6,120", "low": "6,010", "high": "6,230"}


def test_a_forecast_keeps_three_digits_and_a_small_offices_table_its_plain_numbers():
    assert words().forecast(6123, 4567, 7891) == {"amount": "6,120", "low": "4,600", "high": "7,900"}
    assert words().scale([28_000, 55_000, 462_000]).actual(40_781) == "40,781"


def test_a_tiny_bound_cannot_be_read_as_millions():
    assert words().estimate(65_000, 0.68, 2.9e6)["low"] == "near zero"


def test_a_bound_next_to_zero_gets_no_digits_in_a_table():
    scale = words().scale([1100, 2200])
    assert scale.ranges([-2200, -2200], [-0.32, -820], 2, signed=True) == [
        "−2,200\xa0to just\xa0below\xa00",
        "−2,200\xa0to −820",
    ]


@given(st.floats(1e-9, 1e15), st.floats(0, 1e15))
def test_rounding_keeps_two_or_three_digits(value, spread):
    assert float(f"{rounded(value, spread):.3g}") == rounded(value, spread) == pytest.approx(value, rel=0.05)


@pytest.mark.parametrize(
    ("value", "written"),
    [(-99.6, "−99.6%"), (-72.4, "−72%"), (-0.2, "0%"), (4.6, "+5%"), (99.1, "+99%"), (math.inf, "–")],
)
def test_nearly_all_is_not_rounded_to_all(value, written):
    assert words().percent(value, signed=True) == written


@pytest.mark.parametrize(
    ("value", "written"), [(100.3, "about level with"), (112, "12% above"), (28, "72% below"), (5234, "52 times")]
)
def test_comparisons_read_plainly(value, written):
    assert words().against(value, 100) == written


@pytest.mark.parametrize(
    ("first", "last", "english", "chinese"),
    [
        ("2020-01", "2020-12", "in 2020", "2020年"),
        ("2020-03", "2020-03", "in March 2020", "2020年3月"),
        ("2020-03", "2020-05", "from March to May 2020", "2020年3月至5月"),
        ("2020-04", "2021-03", "from April 2020 to March 2021", "2020年4月至2021年3月"),
    ],
)
def test_periods_are_named_as_people_name_them(first, last, english, chinese):
    months = pd.Timestamp(first), pd.Timestamp(last)
    assert (words().during(*months), words(language="zh").during(*months)) == (english, chinese)


def test_a_table_has_one_unit_and_never_shows_something_as_nothing():
    scale = words().scale([52_000, 340_000, 19_160_000])
    assert scale.unit == "Thousands of visits"
    assert [scale.actual(19_160_000), *scale.estimates([19_160_000], 0), scale.actual(2)] == [
        "19,160",
        "19,200",
        "<0.01",
    ]


@pytest.mark.parametrize("language", OTHERS)
def test_every_language_has_every_entry_with_the_same_fields(language, fields):
    own = catalogue(language)
    assert {key: fields(own[key]) for key in catalogue("en")} == {
        key: fields(entry) for key, entry in catalogue("en").items()
    }


@pytest.mark.parametrize(
    ("settings", "message"), [({"language": "fr"}, "choose from en, zh"), ({"number_format": "1.000,0"}, "de_CH")]
)
def test_an_unknown_language_or_format_names_the_remedy(settings, message):
    with pytest.raises(SettingsError, match=message):
        Presentation.of(**settings)
