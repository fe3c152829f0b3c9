from importlib import import_module
from pkgutil import iter_modules

from footfall import check, expectations
from footfall.expectations.plausibility import RULES
from footfall.expectations.rule import Rule, rule


def test_no_rule_is_written_and_then_left_out_of_the_table():
    modules = [import_module(found.name) for found in iter_modules(expectations.__path__, "footfall.expectations.")]
    written = {one for module in modules for one in vars(module).values() if isinstance(one, Rule)}
    assert sorted(one.name for one in written) == sorted({one.name for one in RULES})


def test_the_stand_in_for_great_expectations_gives_its_verdicts(request, panel, april, past, scaled):
    deliveries = [april, april[:0], april[::2], scaled(april, -1), scaled(panel, 3), scaled(april, 0.01), panel[::52]]
    real = [str(check(delivery, past)) for delivery in deliveries]
    request.getfixturevalue("plain_suites")
    assert [str(check(delivery, past)) for delivery in deliveries] == real


def test_a_rule_can_carry_its_own_sentences(monkeypatch, april, past):
    @rule(at_most=0, cause="The figure {value} is a placeholder.", remedy="Leave the cell empty.")
    def placeholder(case):
        return case.figures(case.fresh & (case.value == 9999), measure=case.value, value=case.value)

    monkeypatch.setattr("footfall.expectations.plausibility.RULES", (placeholder,))
    (finding,) = check(april.assign(value=april.value.mask(april.index == 8, 9999)), past).errors
    assert str(finding) == "row 9, Site 08, 2020-04: The figure 9,999 is a placeholder. Leave the cell empty."
