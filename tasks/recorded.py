"""The steps of a flow run: each is a Prefect task, and their pages are artifacts."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from prefect.utilities.annotations import quote

from footfall.tasks.monitoring import show
from footfall.tasks.steps import NamedSteps, R
from footfall.tasks.task import as_task

_task = cache(as_task)


class PrefectSteps(NamedSteps):
    def execute(self, function: Callable[..., R], name: str, title: str, *arguments: Any, **keywords: Any) -> R:
        # Unless they are quoted, Prefect walks through every item of every argument in search of futures.
        quoted = {key: quote(value) for key, value in keywords.items()}
        result: R = _task(function, name, title)(*map(quote, (self, *arguments)), **quoted)
        return result

    def show(self, pages: Mapping[str, str], key: str | None) -> None:
        show(pages, key, self.settings)
