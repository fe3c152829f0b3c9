"""latest/: copies of the current run's files, and the files that are derived from all the runs."""

from functools import partial
from importlib.metadata import version

from footfall.store import Ledger, Store, as_json, digest


def refresh(store: Store) -> None:
    """Bring latest/ up to the ledger, and again if a run was listed meanwhile. Only what has changed is made anew."""
    store.mirror()
    made = None
    while (ledger := store.ledger()).current and ledger.runs != made:
        source = digest(as_json([version("footfall"), [(run.manifest, run.status) for run in ledger.runs]]))
        store.derive(source, partial(_derived, store, ledger))
        made = ledger.runs


def _derived(store: Store, ledger: Ledger) -> dict[str, bytes]:
    from footfall.run.derived import derived_files  # seconds to import, which a look that finds nothing new is spared

    return derived_files(store, ledger)
