"""Telling a store that has gone, as on a share that is not mounted, from one that is new: both look empty."""

import logging
import os
from pathlib import Path

from footfall.settings.operation import Operation
from footfall.store import Store, StoreError, digest

log = logging.getLogger(__name__)


def require_mounted(store: Store, settings: Operation) -> None:
    """Stop at an empty store that has held runs. Only a job with an inbox, which nobody watches, keeps that record."""
    note = Path(settings.prefect_home, f"store-{digest(store.address().encode())[:16]}")
    noted = os.access(note, os.F_OK)  # `exists` raises in a folder that is private to the schedule's user
    if store.ledger().run is None:
        if noted:
            raise StoreError(
                f"The store {store.address()} held runs, and is now empty or gone. If it is on a share, mount that. "
                f"To start afresh there, delete {note}."
            )
    elif settings.inbox and not noted:
        try:
            note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            note.write_text(f"{store.address()} has held runs.\n", encoding="utf-8")
        except OSError as error:
            log.warning(
                "Could not write %s (%s), so a store that vanishes would be taken for a new one. "
                "Set `prefect_home` to a folder that can be written.",
                note,
                error.strerror,
            )
