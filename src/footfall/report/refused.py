"""Why a delivery was refused: each finding's place in the user's own file, and what to do."""

from dataclasses import dataclass

from footfall.errors import DataError
from footfall.intake.verdict import Verdict
from footfall.languages import translated
from footfall.report.blocks import Block, Heading
from footfall.report.notes import findings, line
from footfall.report.page import page
from footfall.report.text import as_markdown, as_text
from footfall.report.wording import Words
from footfall.settings.presentation import Presentation


@dataclass(frozen=True)
class Refusal:
    html: str
    markdown: str
    text: str


def refusal(problem: Verdict | DataError, name: str, settings: Presentation) -> Refusal:
    """For the file `name`, which the gate stopped or which could not be read."""
    words = Words(settings)
    title, outcome = words("refusal.title", name=name), words("refusal.unchanged")
    body: list[Block]
    if isinstance(problem, Verdict):
        closing = words.sentences(words("refusal.resend"), words("refusal.accept") if problem.acceptable else "")
        errors = findings(words, words("refusal.errors"), problem, problem.errors)
        warnings = findings(words, words("refusal.warnings"), problem, problem.warnings)
        body = [*errors, Heading(words("refusal.next")), closing, *warnings]
        lines: list[Block] = [line(words, finding) for finding in problem.errors]
        lines += [*(table.note for table in errors), closing]
    else:
        body = lines = [words("refusal.unreadable"), translated(problem, words.language)]
    return Refusal(
        page(words, title, settings.title or words("refusal.dateline"), body, notices=[outcome]),
        as_markdown([Heading(title), outcome, *body]),
        as_text([Heading(title), outcome, *lines]),
    )
