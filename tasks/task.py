"""What all tasks share: no cache, retries while the store is away, and plain logs."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import pyarrow as pa
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.logging.handlers import APILogHandler
from prefect.utilities.annotations import quote

from footfall.errors import FootfallError
from footfall.store import UnavailableError

P = ParamSpec("P")
R = TypeVar("R")
RETRY_SECONDS = [2.0, 10.0]  # on top of boto3's own quick retries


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


def step(function: Callable[P, R], name: str, subject: str = "") -> Callable[P, R]:
    """A function that runs as a task. The UI shows its name and the `subject`, a template of its parameters."""
    made = as_task(function, name, f"{name} {subject}".strip())

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        # Unless they are quoted, Prefect walks through every item of every argument in search of futures.
        result: R = made(*map(quote, arguments), **{key: quote(value) for key, value in keywords.items()})
        for pool in (pa.default_memory_pool(), pa.system_memory_pool()):  # Arrow's, and the C library's
            pool.release_unused()
        return result

    return call


def _is_transient(task: Any, task_run: Any, state: Any) -> bool:
    return isinstance(state.result(raise_on_failure=False), UnavailableError)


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
