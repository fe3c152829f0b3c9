import ast
import copy
import pickle
import re
from pathlib import Path
from string import Formatter

import pandas as pd
import pytest

import footfall
from footfall.languages import Message, Place, catalogue, template, translated
from footfall.reading import parse
from footfall.reading.delivery import listed, quoted
from footfall.settings.reading import Reading


@pytest.mark.parametrize(("count", "english"), [(0, "months"), (1, "1 month"), (1.5, "months"), (21, "months")])
def test_a_count_chooses_the_plural(count, english):
    assert template("en", "comparison.months", count).endswith(english)
    assert template("zh", "comparison.months", count) == "{count}个月"


def test_every_message_in_the_code_has_its_entry_and_gives_its_fields():
    """Many are met only at a limit, where a missing entry would turn a refusal into a traceback."""
    sources = (path.read_text(encoding="utf-8") for path in Path(footfall.__file__).parent.rglob("*.py"))
    trees = (ast.parse(text) for text in sources if re.search("languages import .*Message|check_limit", text))
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]
    calls = [(ast.unparse(call.func), call) for call in calls if isinstance(call.args[-1], ast.Constant)]
    assert {f"limited.{call.args[-1].value}" for name, call in calls if name == "check_limit"} <= catalogue("en").keys()
    messages = [(call.args[0].value, call.keywords) for name, call in calls if name == "Message"]
    assert len(messages) > 50
    for key, given in messages:
        wanted = {field for _, field, _, _ in Formatter().parse(template("en", key, 2)) if field}
        assert wanted <= {one.arg for one in given} or not all(one.arg for one in given), key


def test_no_english_entry_dodges_a_plural():
    assert [key for key, entry in catalogue("en").items() if re.search(r"\w\(e?s\)", str(entry))] == []


@pytest.mark.parametrize("carried", [lambda error: error, copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_an_error_is_said_again_with_its_lists_and_places_and_the_users_own_words(carried):
    cause = Message(
        "error.no_such_sheet", name=quoted("{row 1}"), offered=listed(map(quoted, ["a, b", "c", "d"]), shown=2)
    )
    error = carried(footfall.DataError(Message("error.about_file", name=Place("row 4"), cause=cause)))
    assert str(error).startswith("row 4: It has no sheet '{row 1}'.") and "'a, b', 'c' and 1 more" in str(error)
    chinese = translated(error, "zh")
    assert chinese.startswith("第4行：没有名为“{row 1}”的工作表") and "“a, b”、“c”及另外1项" in chinese


def test_what_was_left_out_is_named_in_the_readers_language():
    text = "月份,客流,同比%\n" + "".join(f"2020-{month:02},{month}00,1.{month}\n" for month in range(1, 7))
    assert [one.what for one in parse(text.encode(), "a.csv", Reading(), "zh").left_out] == ["C列“同比%”"]


def test_a_comparison_says_in_chinese_why_a_method_failed():
    days = pd.Series(range(60), pd.date_range("2024-01-01", periods=60), float, "客流")
    result = footfall.compare(days, ["naive", "default"], language="zh")
    assert "默认模型只适用于月度数据" in result.page() and "monthly" not in repr(result)
