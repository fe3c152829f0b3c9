"""What surrounds the steps of footfall.run: retries and logs, and in a flow run Prefect's tasks and artifacts.

Every command, flow and cluster worker imports this before the large libraries, so it also sets up their process.
"""

import atexit
import gc
import os

os.environ.update(DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
os.environ.setdefault("PREFECT_FLOWS_HEARTBEAT_FREQUENCY", "30")
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own holds on to a tenth of a large run
gc.set_threshold(1_000_000)  # the libraries make nearly so many objects as they load, and none is garbage
atexit.register(gc.freeze)  # spares a last collection of those objects on the way out


def collect_garbage_again() -> None:
    """For a process that has loaded its libraries, and is to stay for months."""
    gc.freeze()
    gc.set_threshold(10_000)
