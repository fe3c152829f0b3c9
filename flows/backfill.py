"""The run of each past month, seeing nothing after that month."""

from typing import Any

from prefect import State, flow

from footfall.flows import runs
from footfall.flows.engine import Flags, PrefectEngine, Text, final_state, report_crash


@flow(name="backfill", persist_result=False, on_crashed=[report_crash])
def backfill(
    from_month: str,
    to_month: Text = "",
    file: Text = "",
    accept: Text = "",
    config: Text = "",
    flags: Flags = {},  # noqa: B006 (it is never changed)
) -> State[Any]:
    """Reconstruct the forecast of each past month, and score them in the current report.

    Args:
        from_month: The first as-of month, as YYYY-MM.
        to_month: The last. Without it, the month of the current run.
        file: A path or s3:// address to take in first, as an ordinary delivery.
        accept: Why that file is true although it looks implausible.
        config: The path of footfall.toml.
        flags: Settings that overrule it. They are shown here, so give no secret.
    """
    return final_state(runs.backfill(PrefectEngine(config, flags), from_month, to_month, file, accept))
