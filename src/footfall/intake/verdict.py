"""What the gate decided about a delivery, and why. Light to import: no Great Expectations, no pandas."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from footfall.languages import Message

Severity = Literal["error", "warning"]
SHOWN = 6  # lines of a repr


@dataclass(frozen=True)
class Finding:
    """One thing that a rule found."""

    rule: str
    severity: Severity
    cause: str
    remedy: str
    series: str | None = None
    month: str | None = None  # YYYY-MM
    row: str | None = None  # the place in the user's own file
    numbers: dict[str, Any] = field(default_factory=dict)  # what `cause` was worded from
    acceptable: bool = True  # False for a fault of shape, which no reason can overrule

    @classmethod
    def of(cls, rule: str, severity: Severity, /, **numbers: str) -> Self:
        """One about a whole file, worded by the catalogue."""
        cause, remedy = (str(Message(f"{part}.{rule}", **numbers)) for part in ("cause", "remedy"))
        return cls(rule, severity, cause, remedy, numbers=numbers)

    def __str__(self) -> str:
        where = ", ".join(filter(None, (self.row, self.series, self.month)))
        return ": ".join(filter(None, (where, f"{self.cause} {self.remedy}")))


@dataclass(frozen=True)
class Verdict:
    """The findings on one delivery, errors first."""

    findings: tuple[Finding, ...] = ()
    accepted: str | None = None  # the reason, where a person overruled the errors
    unlisted: dict[str, int] = field(default_factory=dict)  # by rule, findings beyond those listed
    results: list[dict[str, Any]] = field(default_factory=list, repr=False)  # Great Expectations', one a suite
    confirmed: list[tuple[str, str, float]] = field(default_factory=list)  # doubted figures that a person vouched for

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def acceptable(self) -> bool:
        """Whether a person's reason could let the delivery in."""
        return all(finding.acceptable for finding in self.errors)

    @property
    def passed(self) -> bool:
        return not self.errors or self.accepted is not None

    def with_findings(self, findings: Sequence[Finding], accept: str | None) -> Self:
        """With findings from outside the gate's suites, whose errors the same reason overrules."""
        ordered = sorted((*self.findings, *findings), key=lambda finding: finding.severity != "error")
        verdict = replace(self, findings=tuple(ordered))
        return (
            replace(verdict, accepted=accept.strip()) if accept and verdict.errors and verdict.acceptable else verdict
        )

    def __str__(self) -> str:
        outcome = "Refused." if not self.passed else f"Accepted: {self.accepted}" if self.accepted else "Passed."
        lines = [f"{finding.severity} [{finding.rule}] {finding}" for finding in self.findings]
        return "\n".join([outcome, *lines, *(f"[{rule}] {count:,} more" for rule, count in self.unlisted.items())])

    def __repr__(self) -> str:
        """As it prints, but for the findings after the first few."""
        lines = str(self).splitlines()
        return "\n".join([*lines[:SHOWN], "… print() gives them all."] if len(lines) > SHOWN else lines)

    def to_dict(self) -> dict[str, Any]:
        """As validation.json holds it."""
        return {"passed": self.passed, **asdict(self)}

    @classmethod
    def from_dict(cls, kept: dict[str, Any]) -> Self:
        findings = tuple(Finding(**finding) for finding in kept["findings"])
        confirmed = list(map(tuple, kept.get("confirmed", ())))  # release 0.1 kept none
        return cls(findings, kept["accepted"], kept["unlisted"], kept["results"], confirmed)
