"""What all tasks share: no cache, retries while the store is away, and plain logs."""

import logging
from collections.abc import Callable
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler

from footfall.errors import FootfallError
from footfall.run.retries import RETRY_SECONDS, TRANSIENT


def as_task(function: Callable[..., Any], name: str, run_name: str) -> Any:
    return task(
        name=name,
        task_run_name=run_name,
        cache_policy=NO_CACHE,  # a cache would take a corrected file under the same name for the old one
        persist_result=False,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_is_transient,
    )(function)


def _is_transient(task: Any, task_run: Any, state: Any) -> bool:
    return isinstance(state.result(raise_on_failure=False), TRANSIENT)


def _without_traceback(record: logging.LogRecord) -> bool:
    """Our own errors already name their cause and remedy."""
    if record.exc_info and isinstance(error := record.exc_info[1], FootfallError):
        record.msg, record.args, record.exc_info = "%s", (str(error),), None
    return True


def _connect_logs() -> None:
    for name in ("prefect.engine", "prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_without_traceback)
    to_ui = APILogHandler()
    to_ui.addFilter(lambda record: FlowRunContext.get() is not None)
    logging.getLogger("footfall").addHandler(to_ui)
    logging.getLogger("footfall").setLevel(logging.INFO)


_connect_logs()
