"""The run of each past month, which sees nothing after that month: here, or on a cluster's workers."""

import json
import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from typing import Self

import pandas as pd

from footfall import report
from footfall.errors import SettingsError
from footfall.history import cut, names_in
from footfall.intake.merging import merge
from footfall.parallel import cores
from footfall.run.cluster import Cluster, LocalCluster, get_model, put_model
from footfall.run.draft import Draft
from footfall.run.inputs import HistorySource, RunInputs
from footfall.run.pipeline import Pipeline
from footfall.run.previous import PreviousForecasts
from footfall.run.state import HistoryState
from footfall.run.steps import Steps
from footfall.settings import Settings
from footfall.settings.forecasting import Span
from footfall.settings.gate import Gate
from footfall.store import Ledger, OvertakenError, Run, Store, as_json
from footfall.store.scratch import Scratch

log = logging.getLogger(__name__)

WORTH_WORKERS = 8  # months; fewer are done in less time than a worker takes to load torch
MOST_WORKERS = 4  # on this machine, each of about 1 GB
FEW_SERIES = 2000  # a run on more uses every core by itself, and each worker would need as much memory as it


def backfill_span(first: str, last: str | None) -> Span:
    """The months asked for, checked before anything else is done."""
    try:
        return Span.of(start=first, end=last)
    except SettingsError as error:
        cause = str(error).replace("setting 'start'", "--from").replace("setting 'end'", "--to")
        raise SettingsError(f"The backfill's months are wrong: {cause}.") from None


def reconstruct(pipeline: Pipeline, span: Span) -> Iterator[float]:
    """Publish the span's months one by one, yielding the share that is done, and then a new current report.

    Months that are already as they would now be are skipped, so an interrupted backfill resumes where it stopped.
    """
    yield from _publish_months(pipeline, span)
    if pipeline.store.ledger().backfilled_since_current:
        log.info("Refreshing the current report's track record.")
        pipeline.publish(pipeline.admit([]), even_if_unchanged=True)


def _publish_months(pipeline: Pipeline, span: Span) -> Iterator[float]:
    steps, store = pipeline.steps, pipeline.store
    past = Backfill.of(store, store.ledger(), steps.settings, pipeline.drivers)
    RunInputs.of(HistoryState(history=past.history), steps.settings).validate()
    if months := past.pending(span):
        store.prepare()
        with (
            past.workers(steps, len(months)) as cluster,
            closing(past.drafts_on(cluster, months) if cluster else past.drafts(steps, months)) as drafts,
        ):
            for count in range(1, len(months) + 1):
                if not (run := steps.commit(next(drafts), past.current)):  # no draft is held while the next is made
                    raise OvertakenError("The figures were rolled back during the backfill. Start it again.")
                pipeline.outcome.reconstructed.append(run.path)
                log.info("Reconstructed %s (%d of %d).", run.as_of, count, len(months))
                yield count / len(months)
    else:
        yield 1


@dataclass(frozen=True)
class Backfill:
    """The store as a backfill found it, whatever is published while it works."""

    store: Store
    ledger: Ledger = field(repr=False)
    settings: Settings
    current: Run
    history: pd.DataFrame = field(repr=False)
    drivers: pd.DataFrame | None = field(repr=False)

    @classmethod
    def of(cls, store: Store, ledger: Ledger, settings: Settings, drivers: pd.DataFrame | None = None) -> Self:
        current = ledger.find()
        history = HistoryState.load(store, ledger, current).renamed(settings).history
        return cls(store, ledger, settings, current, history, drivers)

    def pending(self, span: Span) -> list[str]:
        """The span's months (with no end, up to the current run's) that have no reconstruction as it would now be."""
        begins, ends = f"{self.history.month.min():%Y-%m}", self.current.as_of
        first, last = span.start, span.end or ends
        if not begins <= first <= last <= ends:
            raise SettingsError(f"The figures run from {begins} to {ends}. Choose --from and --to within those months.")
        done, months = {run.key for run in self.ledger.vintages("reconstructed").values()}, []
        for month in pd.period_range(first, last, freq="M").strftime("%Y-%m"):
            inputs = self.inputs(month)
            if inputs.history.empty or inputs.as_of != month:
                log.info("Passed over %s: too few series reported it for a run to be as of that month.", month)
            elif inputs.key not in done:
                months.append(month)
        return months

    def inputs(self, month: str) -> RunInputs:
        """What a month may see: the figures of its live run, unless there was none or some have been withdrawn."""
        then, history = self.ledger.vintages("live").get(month), self.history
        source: HistorySource = "today's, cut at that month"
        if then and not self.ledger.holds_withdrawn(then):
            state = HistoryState.load(self.store, self.ledger, then)
            history = merge(state.history, None, Gate(rename=self.settings.rename), state.archive).history
            history, source = history[history.series.isin(names_in(self.history))], "as then delivered"
        drivers = None if self.drivers is None else _extended(cut(self.drivers, month), month, self.settings.horizon)
        state = HistoryState(history=cut(history, month), earlier=self.ledger.merged)
        return RunInputs.of(state, self.settings, drivers, source)

    def workers(self, steps: Steps, months: int) -> AbstractContextManager[Cluster | None]:
        """The cluster of the settings; or this machine's cores, if they would gain by taking a month each."""
        count = min(cores(), MOST_WORKERS)
        if self.settings.cluster or count < 2 or months < WORTH_WORKERS or self.history.series.nunique() > FEW_SERIES:
            return steps.connect_cluster()
        return LocalCluster.started(self.store, self.settings, count)

    def drafts(self, steps: Steps, months: Sequence[str]) -> Generator[Draft]:
        """Each month's run, made here. The caller publishes each before asking for the next, which scores it."""
        for month in months:
            inputs = self.inputs(month).packed()
            yield steps.produce(inputs, steps.retrain(inputs), self.like(month))

    def like(self, month: str) -> list[Run | None]:
        """The runs that are likeliest to have that month's counterfactuals."""
        made = self.store.ledger().vintages("reconstructed")
        return [self.current, made.get(max((one for one in made if one < month), default=""))]

    def drafts_on(self, cluster: Cluster, months: Sequence[str]) -> Generator[Draft]:
        """The same from workers. A report scores the forecasts of earlier months, so those are all made first."""
        files = {"ledger": self.ledger.model_dump_json().encode(), "months": as_json(months)}
        cluster.scratch.put(
            "backfill", files | ({} if self.drivers is None else {"drivers": self.drivers.to_parquet()})
        )
        for count, month in enumerate(cluster.map(forecast_month, months), 1):
            log.info("Forecast as of %s (%d of %d).", month, count, len(months))
        for month in cluster.map(report_month, months):
            files = cluster.scratch.take(f"run {month}")
            rest = json.loads(files.pop("draft"))
            yield Draft(self.inputs(month), files, **rest)


def forecast_month(scratch: Scratch, settings: Settings, month: str) -> None:
    """On a worker: leave a month's model and its forecast table."""
    steps, inputs = Steps(settings, scratch.store), _backfill_in(scratch, settings).inputs(month)
    model = steps.retrain(inputs)
    table = report.forecast_table(report.Contents(inputs.settings, inputs.history, steps.forecast(inputs, model)))
    put_model(scratch, f"model {month}", model)
    scratch.put(f"forecast {month}", {"table": table.to_parquet(index=False)})


def report_month(scratch: Scratch, settings: Settings, month: str) -> None:
    """On a worker: leave a month's whole run, with the other months' forecasts in its track record."""

    def table(month: str) -> pd.DataFrame:
        return pd.read_parquet(BytesIO(scratch.get(f"forecast {month}")["table"]))

    past, model = _backfill_in(scratch, settings), get_model(scratch, f"model {month}", settings)
    inputs, months = past.inputs(month), json.loads(scratch.get("backfill")["months"])
    tables = dict(PreviousForecasts.of(past.store).tables)
    tables.update({(one, inputs.kind): partial(table, one) for one in months})
    draft = Steps(settings, past.store).produce(inputs, model, past.like(month), PreviousForecasts(tables))
    rest = {"facts": draft.facts, "artifacts": draft.artifacts, "worse": draft.worse}
    scratch.put(f"run {month}", draft.files | {"draft": as_json(rest)})


def _backfill_in(scratch: Scratch, settings: Settings) -> Backfill:
    files = scratch.get("backfill")
    drivers = pd.read_parquet(BytesIO(files["drivers"])) if "drivers" in files else None
    return Backfill.of(scratch.store, Ledger.model_validate_json(files["ledger"]), settings, drivers)


def _extended(drivers: pd.DataFrame, month: str, horizon: int) -> pd.DataFrame | None:
    """What was expected of the drivers then is not recorded, so each is taken to repeat its last twelve months."""
    if drivers.empty:
        return None
    known = drivers.pivot(index="month", columns="series", values="value")
    year = pd.date_range(end=month, periods=12, freq="MS", unit="us")
    ahead = pd.date_range(month, periods=max(horizon, 12) + 1, freq="MS", unit="us", name="month")[1:]
    last = known.reindex(known.index.union(year)).ffill().bfill().loc[year]
    repeated = last.iloc[[step % 12 for step in range(len(ahead))]].set_axis(ahead)
    return pd.concat([drivers, repeated.melt(ignore_index=False).reset_index()], ignore_index=True)
