import tomllib

import pandas as pd
import pytest

from footfall import SettingsError, check

CAPACITY = tomllib.loads("""
[[expectations]]
type = "expect_column_values_to_be_between"
column = "value"
max_value = 1000
series = ["Site 1*"]
remedy = "Ask the front desk {at once}."
""")


def test_an_expectation_from_toml_refuses_the_rows_of_its_series(april, past):
    verdict = check(april, past, **CAPACITY)
    assert [(finding.series, finding.row, finding.month) for finding in verdict.errors] == [
        ("Site 10", "row 11", "2020-04"),
        ("Site 11", "row 12", "2020-04"),
    ]
    assert verdict.errors[0].remedy == "Ask the front desk {at once}."
    assert check(april, past, accept="A festival", **CAPACITY).passed


def test_figures_already_stored_are_not_held_against_later_deliveries(april, past):
    assert check(pd.concat([past, april[:10]]), past, **CAPACITY).passed


def test_an_expectation_on_the_whole_table_can_be_a_warning(april, past):
    own = {"type": "expect_table_row_count_to_equal", "value": 13, "severity": "warning"}
    verdict = check(april, past, expectations=[own])
    assert verdict.passed
    assert verdict.warnings[0].cause.endswith("found 12.")


@pytest.mark.parametrize(
    ("own", "passed"),
    [
        ({"type": "expect_column_values_to_be_between", "column": "month", "min_value": "2020-05-01"}, False),
        ({"type": "expect_column_values_to_be_between", "column": "month", "min_value": "2020-04-01"}, True),
        ({"type": "expect_column_values_to_match_regex", "column": "series", "regex": "^Site 0"}, False),
        ({"type": "expect_column_values_to_match_regex", "column": "series", "regex": "^Site 0", "mostly": 0.8}, True),
    ],
)
def test_expectations_work_on_months_and_names(april, own, passed):
    assert check(april, expectations=[own]).passed == passed


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"type": "expect_column_values_to_be_betwen"}, "Did you mean 'expect_column_values_to_be_between'"),
        ({"type": "expect_column_values_to_be_between", "column": "value", "maximum": 5}, "maximum"),
        ({"type": "expect_column_values_to_be_between", "column": "visits", "max_value": 5}, "visits"),
        ({"type": "expect_column_values_to_be_unique", "column": "value", "series": ["Sight *"]}, "matches no series"),
    ],
)
def test_a_miswritten_expectation_is_one_line_about_settings(april, own, message):
    with pytest.raises(SettingsError, match=message) as raised:
        check(april, expectations=[own])
    assert "\n" not in str(raised.value)
