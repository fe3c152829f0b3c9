"""The steps of a run by name, each tried again while the store is away. recorded.py makes them Prefect tasks."""

import gc
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import copy_context
from functools import wraps
from inspect import signature
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from footfall.memory import release_memory
from footfall.run.retries import retried
from footfall.run.steps import Steps

if TYPE_CHECKING:
    from footfall.run.cluster import Cluster

log = logging.getLogger(__name__)

P = ParamSpec("P")
R = TypeVar("R")
LONG_SECONDS = 15  # of a step whose tables are large enough to repay a collection of garbage
NOTICE_SECONDS = 30  # between the lines that say that a step is still at work


def step(function: Callable[P, R], name: str, subject: str = "") -> Callable[P, R]:
    """A method of Steps under a name. Its title in the UI adds the `subject`, a template of its parameters."""
    title = f"{name} {subject}".strip()

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        (steps, *rest), began = arguments, time.monotonic()
        assert isinstance(steps, NamedSteps)
        with _noticed(title.format_map(signature(function).bind(*arguments, **keywords).arguments)):
            result = steps.execute(function, name, title, *rest, **keywords)
        if time.monotonic() - began > LONG_SECONDS:  # an error inside a library's import can hold earlier steps' tables
            gc.collect()
        release_memory()
        return result

    return call


@contextmanager
def _noticed(title: str) -> Iterator[None]:
    """Say at intervals that a long step goes on."""
    done, start = Event(), time.monotonic()

    def tell() -> None:
        while not done.wait(NOTICE_SECONDS):
            log.info("%s: still at work after %.0f s.", title, time.monotonic() - start)

    Thread(target=copy_context().run, args=[tell], daemon=True).start()  # the context leads to the flow run's log
    try:
        yield
    finally:
        done.set()


class NamedSteps(Steps):
    read_files = step(Steps.read_files, "Read the files")
    read_inbox = step(Steps.read_inbox, "Look in the inbox")
    read_again = step(Steps.read_again, "Read the files again")
    read_drivers = step(Steps.read_drivers, "Read the drivers")
    load_history = step(Steps.load_history, "Load the history")
    check = step(Steps.check, "Check", "{file.name}")
    merge = step(Steps.merge, "Merge", "{file.name}")
    refuse = step(Steps.refuse, "Refuse", "{file.name}")
    withdraw = step(Steps.withdraw, "Withdraw")
    list_unchanged = step(Steps.list_unchanged, "Note the deliveries")
    retrain = step(Steps.retrain, "Retrain", "as of {inputs.as_of}")
    forecast = step(Steps.forecast, "Forecast", "as of {inputs.as_of}")
    look_back = step(Steps.look_back, "Score earlier forecasts", "as of {inputs.as_of}")
    assess = step(Steps.assess, "Estimate the impact", "as of {inputs.as_of}")
    write_report = step(Steps.write_report, "Write the report", "as of {inputs.as_of}")
    commit = step(Steps.commit, "Publish", "as of {draft.inputs.as_of}")
    mirror = step(Steps.mirror, "Refresh latest/")

    def execute(self, function: Callable[..., R], name: str, title: str, *arguments: Any, **keywords: Any) -> R:
        return retried(lambda: function(self, *arguments, **keywords))

    def connect_cluster(self) -> AbstractContextManager["Cluster | None"]:
        if self.settings.cluster is None:
            return nullcontext()
        from footfall.tasks.cluster import connect_cluster

        return connect_cluster(self.settings, self.store)
