"""The order of a run's steps (runs.py), the Prefect flows that record it, and the server of `footfall serve`."""

import footfall.tasks  # noqa: F401  (it sets up the process, which must precede Prefect's import)
