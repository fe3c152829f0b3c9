from importlib import import_module
from pkgutil import iter_modules

from footfall import expectations
from footfall.expectations.plausibility import RULES
from footfall.expectations.rule import Rule


def test_no_rule_is_written_and_then_left_out_of_the_table():
    modules = [import_module(found.name) for found in iter_modules(expectations.__path__, "footfall.expectations.")]
    written = {one for module in modules for one in vars(module).values() if isinstance(one, Rule)}
    assert sorted(rule.name for rule in written) == sorted({rule.name for rule in RULES})
