"""The index of vintages, and the links between a report, the one before and its data files.

A report lies both in its run's folder and in latest/, byte for byte, so it links only to the files beside it. Where
what it means lies elsewhere, each of the two folders has a small page of that name which leads on.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from footfall.report.templating import TEMPLATES
from footfall.report.wording import Words
from footfall.store import Ledger, Run

INDEX, PREVIOUS = "index.html", "previous.html"
LINKED = ("report.xlsx", "forecast.csv", "totals.csv", "impact.csv")  # every run has these, as had release 0.1's
LABELS = {PREVIOUS: "vintages.previous", INDEX: "vintages.title", "report.xlsx": "vintages.workbook"}


@dataclass(frozen=True)
class IndexRow:
    month: str
    standing: str  # a key under [standing]
    published: str
    folder: str
    deliveries: str


def links(words: Words, names: Iterable[str]) -> dict[str, str]:
    """A report's links by label, to those of the files beside it that a person would open."""
    names = list(names)
    pages = {words(key): name for name, key in LABELS.items() if name in names}
    return pages | {name: quote(name) for name in names if name.endswith(".csv")}


def signposts(words: Words, before: Run | None) -> dict[str, bytes]:
    """The pages of a run's folder that lead to the index, and to the report before if there is one."""
    targets = {INDEX: f"latest/{INDEX}"} | ({PREVIOUS: f"{before.path}/report.html"} if before else {})
    return {name: signpost(words, f"../../../{target}") for name, target in targets.items()}


def signpost(words: Words, target: str) -> bytes:
    """A page that leads straight on to another."""
    return TEMPLATES.get_template("signpost.html").render(words=words, target=quote(target)).encode()


def standing_runs(ledger: Ledger) -> list[Run]:
    """Each month's last live run and last reconstructed one: the newest month first, and its live run first.

    A run is left out once a later one has gone back to an earlier month, as after a month was withdrawn.
    """
    standing, earliest = dict[tuple[str, bool], Run](), ledger.as_of or ""
    for run in reversed(ledger.runs):
        if run.status != "withdrawn" and run.as_of <= earliest:
            standing.setdefault((run.as_of, run.status == "live"), run)
            earliest = run.as_of if run.status == "live" else earliest
    return [standing[vintage] for vintage in sorted(standing, reverse=True)]


def index(words: Words, title: str | None, ledger: Ledger, shared: Mapping[str, str], cut: Sequence[str]) -> bytes:
    """latest/index.html: each month's report, the newest first, then those that were replaced or withdrawn.

    `shared` has the audiences' pages by name, and `cut` the files of the tidy table that lack its oldest rows.
    """
    listed = standing_runs(ledger)
    months = {run.as_of for run in listed}

    def standing(run: Run) -> str:
        if run not in listed:
            return "replaced" if run.status != "withdrawn" and run.as_of in months else "withdrawn"
        return "current" if run.path == ledger.run else "doubted" if ledger.holds_withdrawn(run) else run.status

    def row(run: Run) -> IndexRow:
        names = list(dict.fromkeys(one.name for one in ledger.deliveries if one.run == run.path and not one.removes))
        month, day = datetime.strptime(run.as_of, "%Y-%m"), run.published[:16].replace("T", " ")
        return IndexRow(words.month(month), standing(run), day, f"../{run.path}/", words.names(names) if names else "")

    tables = {
        "vintages.standing": list(map(row, listed)),
        "vintages.former": [row(run) for run in reversed(ledger.runs) if run not in listed],
    }
    page = TEMPLATES.get_template("vintages.html")
    return page.render(words=words, title=title, tables=tables, linked=LINKED, shared=shared, cut=cut).encode()
