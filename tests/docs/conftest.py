"""The manual as it stands. A test that takes `page` is run for the README and for each page under docs/."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Page:
    path: Path

    @property
    def tokens(self):
        found = MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))
        return [token for parent in found for token in (parent, *(parent.children or ()))]

    @property
    def blocks(self):
        return [
            Block(token.info, token.content, self, token.map[0] + 1) for token in self.tokens if token.type == "fence"
        ]

    @property
    def spans(self):
        """The code in its prose and tables."""
        return [token.content for token in self.tokens if token.type == "code_inline"]

    @property
    def links(self):
        return [link for token in self.tokens if (link := token.attrGet("href") or token.attrGet("src"))]

    @property
    def anchors(self):
        """As GitHub makes them."""
        tokens = self.tokens
        headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    page: Page
    line: int

    @property
    def commands(self):
        """The words of each command in a shell block."""
        lines = self.text.replace("\\\n", " ").splitlines() if self.language == "sh" else []
        commands = [[]]
        for line in lines:
            for word in [*shlex.split(line, comments=True), ";"]:
                if word in ("&&", "&", "|", ";"):
                    commands.append([])
                else:
                    commands[-1].append(word)
        return [command for command in commands if command]


PAGES = [Page(path) for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))]


def pytest_generate_tests(metafunc):
    if "page" in metafunc.fixturenames:
        metafunc.parametrize("page", PAGES, ids=lambda page: page.path.name)


@pytest.fixture(scope="session")
def pages():
    return {page.path: page for page in PAGES}
