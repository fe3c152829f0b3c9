"""Taking back a wrong delivery or a wrong figure, and publishing again without it."""

from typing import Any

from prefect import State, flow

from footfall.flows import runs
from footfall.flows.engine import PrefectEngine, final_state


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
    return final_state(runs.withdraw(PrefectEngine(config, flags), delivery, month, series))
