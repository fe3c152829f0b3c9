"""The monthly run: read, check, merge, retrain, forecast, impact, report, publish."""

from typing import Any

from prefect import State, flow

from footfall.errors import SettingsError
from footfall.flows.lifecycle import Flags, Text, Texts, final_state, report_crash, run_context
from footfall.tasks.monitoring import name_run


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
    if accept and not (files and accept.strip()):
        raise SettingsError("Accepting needs a reason, and the name of the file that it is for.")
    with run_context(config, flags, accept=accept or None, dry_run=dry_run or None, files=files or []) as pipeline:
        for batch in pipeline.receive(files or []):
            history = pipeline.admit(batch)  # check and merge
            pipeline.publish(history)  # retrain, forecast, estimate the impact, report, commit
        state = final_state(pipeline)
        name_run(health.title if (health := pipeline.outcome.health) else "dry run")
        return state
