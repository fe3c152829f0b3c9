from footfall.run.mount_check import require_mounted
from footfall.settings.operation import Operation
from footfall.store import Store


def test_a_prefect_home_that_cannot_be_looked_into_stops_no_run(caplog):
    # Permissions do not hold root back, but a name that is too long holds everyone.
    store, settings = Store("store"), Operation(inbox="inbox", prefect_home="x" * 300)
    require_mounted(store, settings)
    store.publish({}, {}, id="first", as_of="2020-01", kind="live", key="", base=None)
    require_mounted(store, settings)
    assert "a store that vanishes would be taken for a new one" in caplog.text
