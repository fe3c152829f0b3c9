"""The rules of a run, without Prefect: its inputs, admission, production, publication, backfill and shards."""
