"""The steps of a run as Prefect tasks, with the UI and the cluster."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

from footfall.run.cluster import Cluster
from footfall.run.steps import Steps
from footfall.tasks.cluster import connect_cluster
from footfall.tasks.monitoring import show
from footfall.tasks.task import step


class PrefectSteps(Steps):
    read_files = step(Steps.read_files, "Read the files")
    read_inbox = step(Steps.read_inbox, "Look in the inbox")
    read_again = step(Steps.read_again, "Read the files again")
    read_drivers = step(Steps.read_drivers, "Read the drivers")
    load_history = step(Steps.load_history, "Load the history")
    check = step(Steps.check, "Check", "{file.name}")
    merge = step(Steps.merge, "Merge", "{file.name}")
    refuse = step(Steps.refuse, "Refuse", "{file.name}")
    withdraw = step(Steps.withdraw, "Withdraw")
    list_unchanged = step(Steps.list_unchanged, "Note the deliveries")
    retrain = step(Steps.retrain, "Retrain", "as of {inputs.as_of}")
    await_model = step(Steps.await_model, "Retrain", "as of {month}")
    forecast = step(Steps.forecast, "Forecast", "as of {inputs.as_of}")
    assess = step(Steps.assess, "Estimate the impact", "as of {inputs.as_of}")
    write_report = step(Steps.write_report, "Write the report", "as of {inputs.as_of}")
    commit = step(Steps.commit, "Publish", "as of {draft.inputs.as_of}")
    mirror = step(Steps.mirror, "Refresh latest/")

    def connect_cluster(self) -> AbstractContextManager[Cluster | None]:
        return connect_cluster(self.settings, self.store)

    def show(self, pages: Mapping[str, str], key: str | None) -> None:
        show(pages, key, self.settings)
