"""Taking back a wrong delivery or a wrong figure, and publishing again without it."""

from typing import Any

from prefect import State, flow

from footfall.errors import SettingsError
from footfall.flows.lifecycle import final_state, run_context
from footfall.settings.forecasting import Span


@flow(name="withdraw", persist_result=False)
def withdraw(
    delivery: str | None = None,
    month: str | None = None,
    series: list[str] | None = None,
    config: str | None = None,
    flags: dict[str, Any] | None = None,
) -> State[Any]:
    """Take one delivery, or one month's figures, out of the history. All other deliveries stay.

    Args:
        delivery: The name of a merged file, or the id that is offered where several have that name.
        month: Instead, the month of the wrong figures, as YYYY-MM.
        series: Their series. Without any, every series.
        config: The path of footfall.toml.
        flags: Settings that overrule it. They are shown here, so give no secret.
    """
    if bool(delivery) == bool(month) or (delivery and series):
        raise SettingsError("Say what to withdraw: either a file, or --month with or without --series.")
    wrong = delivery or Span.of(start=month, series=series or ())
    with run_context(config, flags, f"withdraw {delivery or month}") as pipeline:
        pipeline.publish(pipeline.steps.withdraw(wrong), even_if_unchanged=True)
        return final_state(pipeline)
