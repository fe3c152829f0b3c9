"""What the page holds in compressed form, and unpacks when a reader asks for it."""

import gzip
from base64 import b64encode
from collections.abc import Callable

SLACK = 0.97  # of the room, when cutting down: the first items are the larger ones


def packed(make: Callable[[int], str], count: int, room: float) -> tuple[str, int]:
    """The text for the first `count` items, gzipped and in Base64, or for as many as fit the room; and how many."""
    while True:
        data = b64encode(gzip.compress(make(count).encode(), 6, mtime=0)).decode()
        if len(data) <= room or not count:
            return data, count
        count = max(0, int(SLACK * count * room / len(data)))
