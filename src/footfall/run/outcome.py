"""How a run ended, in one shape for the terminal, scripts and the Prefect UI."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from footfall.errors import DataError
from footfall.run.health import Health

RunStatus = Literal["refused", "published", "dry run", "still refused", "data late", "nothing new"]
WORSE = "Recent forecasts have done clearly worse than the seasonal naive."


@dataclass(frozen=True)
class RefusedFile:
    name: str
    sha256: str
    reasons: str
    page: str | None  # a dry run writes none

    def __str__(self) -> str:
        return self.reasons.strip() + (f"\nReasons: {self.page}" if self.page else "")


@dataclass
class RunOutcome:
    """What a run did. The pipeline fills it in as it goes."""

    as_of: str | None = None
    run: str | None = None  # the current one, afterwards
    report: str | None = None
    published: list[str] = field(default_factory=list)
    reconstructed: list[str] = field(default_factory=list)
    refused: list[RefusedFile] = field(default_factory=list)
    late: str | None = None  # what is overdue, in a sentence
    worse_than_seasonal_naive: bool = False
    dry_run: bool = False
    summary: str = ""
    health: Health | None = None  # the job's, afterwards; a dry run has none

    @property
    def uncorrected(self) -> list[RefusedFile]:
        """This run's refusals, less those that another of its files corrects."""
        waiting = {one.sha256 for one in self.health.waiting} if self.health else None
        return [one for one in self.refused if waiting is None or one.sha256 in waiting]

    @property
    def status(self) -> RunStatus:
        if self.uncorrected:
            return "refused"
        if self.dry_run:
            return "dry run"
        if self.published or self.reconstructed:
            return "published"
        if self.health and self.health.waiting:
            return "still refused"
        return "data late" if self.late else "nothing new"

    @property
    def exit_status(self) -> int:
        return DataError.exit_status if self.refused else 0

    @property
    def headline(self) -> str:
        """What this run did."""
        left = self.uncorrected
        said = [f"Refused {one.name}{'' if one in left else ', which another file corrects'}." for one in self.refused]
        if count := len(self.reconstructed):
            said.append(f"Reconstructed {count} months." if count > 1 else "Reconstructed 1 month.")
        if self.dry_run:
            said.append("A dry run: nothing was published.")
        elif self.published:
            said.append(f"Published the forecast as of {self.as_of}.")
        elif not self.refused:
            said.append("Nothing new.")
        if self.worse_than_seasonal_naive:
            said.append(WORSE)
        return " ".join(said)

    @property
    def message(self) -> str:
        """What this run did, and how the job is."""
        return f"{self.headline} {self.health.message}" if self.health else self.headline

    def __str__(self) -> str:
        shown = self.report and (self.summary or not self.refused)
        ending = [self.headline]
        if self.health and not self.refused and (self.health.waiting or self.late):
            ending.append(self.health.message)
        if shown:
            ending.append(f"Report: {self.report}")
        return "\n\n".join(filter(None, [self.summary.strip(), *map(str, self.refused), "\n".join(ending)]))

    def to_dict(self) -> dict[str, Any]:
        return {"status": self.status, **asdict(self)}
