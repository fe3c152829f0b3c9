"""How a run ended, in one shape for the terminal, scripts, the Prefect UI and the webhook."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from footfall.errors import DataError

RunStatus = Literal["refused", "published", "dry run", "data late", "nothing new"]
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

    @property
    def status(self) -> RunStatus:
        if self.refused:
            return "refused"
        if self.dry_run:
            return "dry run"
        if self.published or self.reconstructed:
            return "published"
        return "data late" if self.late else "nothing new"

    @property
    def exit_status(self) -> int:
        return DataError.exit_status if self.refused else 0

    @property
    def headline(self) -> str:
        said = [f"Refused {refused.name}." for refused in self.refused]
        if count := len(self.reconstructed):
            said.append(f"Reconstructed {count} months." if count > 1 else "Reconstructed 1 month.")
        if self.dry_run:
            said.append("A dry run: nothing was published.")
        elif self.published:
            said.append(f"Published the forecast as of {self.as_of}.")
        elif not self.refused:
            said.append(self.late or "Nothing new.")
        if self.worse_than_seasonal_naive:
            said.append(WORSE)
        return " ".join(said)

    def __str__(self) -> str:
        shown = self.report and (self.summary or not self.refused)
        ending = self.headline + (f"\nReport: {self.report}" if shown else "")
        return "\n\n".join(filter(None, [self.summary.strip(), *map(str, self.refused), ending]))

    def to_dict(self) -> dict[str, Any]:
        return {"status": self.status, **asdict(self)}
