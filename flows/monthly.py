"""The monthly run: read, check, merge, retrain, forecast, impact, report, publish."""

from typing import Any

from prefect import State, flow

from footfall.errors import SettingsError
from footfall.flows.lifecycle import final_state, run_context
from footfall.tasks.monitoring import name_run


@flow(name="monthly", persist_result=False)
def monthly(
    files: list[str] | None = None,
    accept: str | None = None,
    dry_run: str | None = None,
    config: str | None = None,
    flags: dict[str, Any] | None = None,
) -> State[Any]:
    """Take in new figures, and publish the forecast and the report.

    Args:
        files: Paths or s3:// addresses. Without any, what is new in the inbox.
        accept: Why the files named are true although they look implausible. The report keeps the reason.
        dry_run: A folder to write the report to, instead of publishing it.
        config: The path of footfall.toml.
        flags: Settings that overrule it. They are shown here, so give no secret.
    """
    if accept is not None and not (files and accept.strip()):
        raise SettingsError("Accepting needs a reason, and the name of the file that it is for.")
    with run_context(config, flags, accept=accept, dry_run=dry_run) as pipeline:
        for batch in pipeline.receive(files or []):
            history = pipeline.admit(batch)  # check and merge
            pipeline.publish(history)  # retrain, forecast, estimate the impact, report, commit
        outcome = pipeline.finish()
        if outcome.as_of:
            name_run(f"as of {outcome.as_of}")
        return final_state(outcome)
