"""Prefect tasks: retries, logs and artifacts around one plain call each."""
