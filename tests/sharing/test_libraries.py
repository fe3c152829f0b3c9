import ast
import sys
from importlib.metadata import packages_distributions, version
from importlib.resources import files
from pathlib import Path

import pytest

from footfall.events.cache import CounterfactualCache
from footfall.provenance import NUMERICAL, releases

COMPUTING = ("history", "distribution", "lightning_module", "methods", "track", "forecasting", "events")
INERT = {"filelock", "footfall", "joblib", "pyarrow", "rich", "safetensors", "threadpoolctl"}  # these compute nothing


def test_every_library_that_computes_a_figure_is_listed():
    imported = set()
    for path in (path for name in COMPUTING for path in Path(str(files(f"footfall.{name}"))).glob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add(getattr(node, "module", node.names[0].name).partition(".")[0])
    homes = packages_distributions()
    libraries = {homes[name][0].replace("_", "-") for name in imported - INERT - sys.stdlib_module_names}
    assert "holidays" in libraries and libraries <= set(NUMERICAL)


@pytest.mark.usefixtures("no_pages")
def test_a_new_release_of_one_publishes_afresh_and_reuses_no_counterfactual(tmp_path, publish, figures, monkeypatch):
    def kept():
        CounterfactualCache(used=(used := {})).table(lambda: grid)
        return set(used)

    grid = figures({"Abbey": 9000}, "2020-11")
    store, before = publish(tmp_path, grid, model="seasonal-naive"), kept()
    assert store.manifest(store.ledger().current)["versions"]["holidays"] == version("holidays")
    assert len(publish(tmp_path, model="seasonal-naive").ledger().runs) == 1
    monkeypatch.setitem(releases(), "holidays", "99")
    assert len(publish(tmp_path, model="seasonal-naive").ledger().runs) == 2 and kept() != before
