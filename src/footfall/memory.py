"""Keeps a large run's memory near to what its tables need."""

import pyarrow as pa


def release_memory() -> None:
    """Give freed memory back to the system. Arrow and the C library would each keep theirs for later use."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
