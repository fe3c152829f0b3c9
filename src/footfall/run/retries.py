"""Trying a step again while the store is away. In a flow run Prefect does it, after the same waits."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from footfall.store import UnavailableError

log = logging.getLogger(__name__)

R = TypeVar("R")
RETRY_SECONDS = [2.0, 10.0]  # on top of boto3's own quick retries
TRANSIENT = UnavailableError


def retried(attempt: Callable[[], R]) -> R:
    for seconds in RETRY_SECONDS:
        try:
            return attempt()
        except TRANSIENT as error:
            log.warning("Trying again in %g s. %s", seconds, error)
        time.sleep(seconds)
    return attempt()
