"""Logging the progress of a long loop over series."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)

LOG_SECONDS = 10  # seconds between lines

Series = TypeVar("Series")


def with_progress(series: Iterable[Series], count: int, method: str) -> Iterator[Series]:
    told = time.monotonic()
    for done, one in enumerate(series, 1):
        yield one
        if time.monotonic() - told >= LOG_SECONDS and done < count:
            log.info("%s: %s of %s series done", method, f"{done:,}", f"{count:,}")
            told = time.monotonic()
