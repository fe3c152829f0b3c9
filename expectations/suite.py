"""The one place where Great Expectations is run."""

import gc
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations.expectation import Expectation
from great_expectations.expectations.registry import get_expectation_impl

LISTED = 20  # findings listed for each rule; the rest are counted
MANY_ROWS = 1_000_000


@dataclass(frozen=True)
class ExpectationResult:
    """How one expectation fared."""

    met: bool
    rows: list[int]  # index labels of the first rows that failed it
    count: int
    observed: Any
    exception: str | None

    def require_run(self) -> None:
        """Stop if a built-in expectation raised, as for want of memory. It would seem to have found nothing."""
        if self.exception:
            raise RuntimeError(f"Great Expectations could not finish the check: {self.exception}")


def expect(kind: str, /, **arguments: Any) -> Expectation:
    """An expectation by its name in Great Expectations' gallery."""
    return get_expectation_impl(kind)(**arguments)


def validate(
    name: str, table: pd.DataFrame, expectations: Sequence[Expectation]
) -> tuple[list[ExpectationResult], dict[str, Any]]:
    """Run a suite on a table. Gives an outcome for each expectation, in order, and the result to keep with the run."""
    # A context of its own: threads that share one mix up their tables.
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("delivery").add_dataframe_asset(name)
    batch = asset.add_batch_definition_whole_dataframe(name).get_batch({"dataframe": table})
    for number, expectation in enumerate(expectations):
        expectation.meta = {**(expectation.meta or {}), "number": number}
    suite = gx.ExpectationSuite(name, expectations)
    kept = batch.validate(suite, result_format={"result_format": "SUMMARY", "partial_unexpected_count": LISTED})
    as_dict = kept.to_json_dict()  # type: ignore[no-untyped-call]
    # Strict JSON has no infinity, so it is kept as text.
    result: dict[str, Any] = json.loads(json.dumps(as_dict), parse_constant=str)
    result["results"].sort(key=lambda one: one["expectation_config"]["meta"]["number"])
    if len(table) >= MANY_ROWS:  # its copies of the table lie in reference cycles, which may not be collected for long
        context.data_sources.delete("delivery")
        del asset, batch, kept
        gc.collect()
    return [_outcome(one) for one in result["results"]], result


def _outcome(result: dict[str, Any]) -> ExpectationResult:
    # An exception is reported in place, or under the name of each metric that raised one.
    raised = result["exception_info"]
    messages = [
        one["exception_message"]
        for one in (raised, *raised.values())
        if isinstance(one, dict) and one.get("raised_exception")
    ]
    found = result["result"]
    return ExpectationResult(
        met=bool(result["success"]),
        rows=found.get("partial_unexpected_index_list") or [],
        count=found.get("unexpected_count") or 0,
        observed=found.get("observed_value"),
        exception=messages[0] if messages else None,
    )
