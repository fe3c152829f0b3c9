"""The monthly run: read, check, merge, retrain, forecast, impact, report, publish."""

from typing import Any

from prefect import State, flow

from footfall.flows import runs
from footfall.flows.engine import Flags, PrefectEngine, Text, Texts, final_state, report_crash


@flow(name="monthly", persist_result=False, on_crashed=[report_crash])
def monthly(
    files: Texts = [],  # noqa: B006 (it is never changed)
    accept: Text = "",
    dry_run: Text = "",
    config: Text = "",
    flags: Flags = {},  # noqa: B006
) -> State[Any]:
    """Take in new figures, and publish the forecast and the report.

    Args:
        files: Names of files in the inbox or of refused ones, paths, or s3:// addresses.
            Without any, what is new in the inbox.
        accept: Why the files named are true although they look implausible. The report keeps the reason.
        dry_run: A folder to write the report to, instead of publishing it.
        config: The path of footfall.toml.
        flags: Settings that overrule it. They are shown here, so give no secret.
    """
    return final_state(runs.monthly(PrefectEngine(config, flags), files, accept, dry_run))
