"""Prefect tasks: retries, logs and artifacts around the steps of footfall.run."""

import os

# Prefect reads these as it is imported, and this package is imported before any of its modules.
os.environ.update(DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
os.environ.setdefault("PREFECT_FLOWS_HEARTBEAT_FREQUENCY", "30")
