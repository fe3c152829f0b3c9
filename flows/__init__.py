"""Prefect flows: the order of steps, and no logic."""

import footfall.tasks  # noqa: F401  (it turns Prefect's telemetry off, which must precede Prefect's import)
