"""A job's health, from its store and the clock. Light to import, so that `footfall status` answers at once."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from footfall.errors import FootfallError
from footfall.intake import lateness
from footfall.run.mount_check import require_mounted
from footfall.settings.operation import Operation
from footfall.store import Ledger, Receipt, Store, digest
from footfall.store.ledger import EMPTY, Failure

HealthState = Literal["healthy", "waiting", "late", "failing"]
EXIT_STATUS: dict[HealthState, int] = {"healthy": 0, "failing": 1, "waiting": 3, "late": 4}
REPORT = "latest/report.html"
LISTED = 3  # waiting files that a sentence names


@dataclass(frozen=True)
class WaitingFile:
    """A refused delivery that nothing has resolved."""

    name: str
    sha256: str
    refused: str  # the office's date
    page: str  # the address of the reasons
    acceptable: bool

    @property
    def id(self) -> str:
        return self.sha256[:12]


@dataclass(frozen=True)
class Health:
    state: HealthState
    problems: tuple[str, ...]  # a sentence for each, worst first
    as_of: str | None
    published: str | None  # the office's date when the current forecast was
    due: str | None  # the last day on which the next figures are in time
    overdue: str | None  # the first month that is late
    waiting: tuple[WaitingFile, ...]
    report: str | None

    @classmethod
    def of(cls, ledger: Ledger, settings: Operation, now: datetime | None = None) -> Self:
        """The worst state that applies: failing, waiting on a refusal, late, or else healthy."""

        def day(timestamp: str) -> str:
            return str(lateness.today(datetime.fromisoformat(timestamp), settings))

        run, failure = ledger.current, _noted_failure(ledger, settings) or ledger.failure
        waiting = tuple(
            WaitingFile(one.name, one.sha256, day(one.received), link(settings, one.reasons or ""), one.acceptable)
            for one in ledger.waiting
        )
        overdue = lateness.overdue(run.as_of, now or datetime.now(UTC), settings) if run else None
        problems: list[tuple[HealthState, str]] = []
        if failure:
            problems.append(("failing", f"Failing since {day(failure.since)}: {failure.message}"))
        if waiting:
            names = ", ".join(f"{one.name} (refused on {one.refused})" for one in waiting[:LISTED])
            more = f" and {len(waiting) - LISTED} more" if len(waiting) > LISTED else ""
            problems.append(("waiting", f"Waiting on {names}{more}."))
        if overdue:
            problems.append(("late", late_sentence(ledger, settings, overdue)))
        if not (run or problems):
            problems.append(("late", f"No figures have reached the store {settings.store} yet."))
        return cls(
            state=problems[0][0] if problems else "healthy",
            problems=tuple(sentence for _, sentence in problems),
            as_of=ledger.as_of,
            published=day(run.published) if run else None,
            due=str(lateness.due(run.as_of, settings)) if run else None,
            overdue=overdue,
            waiting=waiting,
            report=link(settings, REPORT) if run else None,
        )

    @classmethod
    def read(cls, settings: Operation) -> Self:
        """From the store. One that cannot be read is a failing job."""
        try:
            store = Store(settings.store)
            if (ledger := store.ledger()).run is None:
                require_mounted(store, settings)
        except FootfallError as error:
            return cls.unreadable(error)
        return cls.of(ledger, settings)

    @classmethod
    def unreadable(cls, error: FootfallError) -> Self:
        return cls("failing", (f"Failing: {error}",), None, None, None, None, (), None)

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.state]

    @property
    def last_published(self) -> str:
        if self.as_of:
            return f"The last forecast, as of {self.as_of}, was published on {self.published}."
        return "No published forecast was found."

    @property
    def title(self) -> str:
        """A few words, which name a run in the UI."""
        state = f"waiting on {self.waiting[0].name}" if self.state == "waiting" else self.state
        return f"{state} · " + (f"as of {self.as_of}, published {self.published}" if self.as_of else "no forecast")

    @property
    def label(self) -> str:
        if self.state == "late" and not self.as_of:
            return "without figures"
        return "waiting on a refusal" if self.state == "waiting" else self.state

    @property
    def message(self) -> str:
        return " ".join([*(self.problems or ["Healthy."]), self.last_published])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"message": self.message}


def late_sentence(ledger: Ledger, settings: Operation, month: str) -> str:
    """The sender is not to be chased for figures that came and were refused."""
    due = lateness.due(ledger.as_of or "", settings)
    if refused := next((one for one in ledger.waiting if _brought(one, month)), None):
        return f"The figures for {month} were due by {due}. They arrived in {refused.name}, which was refused."
    place = f" in {settings.inbox}" if settings.inbox else ""
    return f"The figures for {month} are late: they were due{place} by {due}."


def _brought(refused: Receipt, month: str) -> bool:
    return refused.awaits is None or (refused.awaits.month or month) >= month


def link(settings: Operation, key: str) -> str:
    """Where a person opens one of the store's files: on `footfall serve` if that is known, or else in the store."""
    return f"{settings.url}/store/{key}" if settings.url else f"{settings.store.rstrip('/')}/{key}"


def overview(settings: Operation) -> str | None:
    """The address of the page of the job's health, where a refused file is accepted or dismissed."""
    return f"{settings.url}/footfall/" if settings.url else None


def record_failure(settings: Operation, message: str) -> Health:
    """Note that the job is failing: in the store, or on this machine if the store is what failed."""
    ledger = EMPTY
    try:
        store = Store(settings.store, settings.single_writer)
        ledger = store.ledger()
        require_mounted(store, settings)
        ledger = store.amend(lambda now: now.failed(message))
        forget_noted_failure(settings)
    except FootfallError:
        noted = _noted_failure(ledger, settings)
        if settings.inbox and not (noted and noted.message == message):  # a job with no inbox keeps no folder
            with suppress(OSError):
                _note(settings).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                _note(settings).write_text(message, encoding="utf-8")
    return Health.of(ledger.failed(message), settings)


def forget_noted_failure(settings: Operation) -> None:
    with suppress(OSError):
        _note(settings).unlink()


def _noted_failure(ledger: Ledger, settings: Operation) -> Failure | None:
    """A failure that the store could not take, unless a forecast has been published since."""
    try:
        since = f"{datetime.fromtimestamp(_note(settings).stat().st_mtime, UTC):%Y-%m-%dT%H:%M:%SZ}"
        message = _note(settings).read_text(encoding="utf-8", errors="replace") or "The disk is full."
    except OSError:
        return None
    return None if ledger.current and ledger.current.published > since else Failure(message=message, since=since)


def _note(settings: Operation) -> Path:
    return Path(settings.prefect_home, f"failure-{digest(settings.store.rstrip('/').encode())[:16]}")
