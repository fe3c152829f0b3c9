"""Whatever a page names exists: links, anchors, commands, flags, scripts and functions. Nothing is run."""

import ast
import inspect
import pkgutil
import re
import shlex
import subprocess
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest
from typer.main import get_command

from footfall.cli import app

ROOT = Path(__file__).parents[2]


def flags_in(words):
    return {word.partition("=")[0] for word in words if word.startswith("--")}


def flags_of(command):
    return {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)} | {"--help"}


def footfall(words):
    """Prose may name a command without its file, so only what is written is checked."""
    command = get_command(app)
    if words and not words[0].startswith("-"):
        assert words[0] in command.commands
        command, words = command.commands[words[0]], words[1:]
    assert flags_in(words) <= flags_of(command)
    _, left_over, _ = command.make_parser(command.context_class(command)).parse_args(words)
    assert not left_over


def dask(words):
    from distributed.cli import dask_scheduler, dask_worker

    if words:  # alone, it is the extra's name
        assert flags_in(words) <= flags_of({"scheduler": dask_scheduler, "worker": dask_worker}[words[0]].main)


def make(words):
    assert subprocess.run(["make", "--dry-run", *words], cwd=ROOT, capture_output=True).returncode == 0


def python(words):
    if words[0] == "-m":
        assert find_spec(words[1])
        return
    script = ROOT / words[0]
    sources = list(script.glob("*.py")) if script.is_dir() else [script]
    assert sources
    assert all(any(f'"{flag}"' in source.read_text() for source in sources) for flag in flags_in(words))


def pip(words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for word in words:
        assert not word.startswith("footfall"), "footfall is not on PyPI"
        assert not word.endswith(".txt") or (ROOT / word).is_file()
        for extras in re.findall(r"^\.\[(.*)]", word):
            assert set(extras.split(",")) <= set(project["optional-dependencies"])


CHECKS = {check.__name__: check for check in (footfall, dask, make, python, pip)}


def check(words):
    while words and "=" in words[0]:
        words = words[1:]
    if words and (known := CHECKS.get(Path(words[0]).name)):
        known(words[1:])


def test_commands_in_blocks_name_what_exists(page):
    for block in page.blocks:
        for words in block.commands:
            check(words)


def test_commands_in_prose_name_what_exists(page):
    for span in page.spans:
        if re.match(rf"(\w+=\S+ )*(\S*/)?({'|'.join(CHECKS)}) ", span):
            check(shlex.split(re.sub(r"(?<= )\[([^]]*)]", r"\1", span)))  # [what is optional] is checked too


@pytest.mark.parametrize(
    "line",
    [
        "footfall forecast visitors.xlsx",
        "footfall run visitors.xlsx --dryrun",
        "footfall inspect one.xlsx two.xlsx",
        "dask worker --workers 2",
        "make report",
        "python benchmarks/speed DATA backfill --since 2020",
        "pip install .[gpu]",
        "pip install footfall[dask]",
    ],
)
def test_a_wrong_command_is_noticed(line):
    with pytest.raises(AssertionError):
        check(line.split())


def test_functions_in_prose_exist_and_take_those_keywords(page):
    for span in page.spans:
        if (found := re.fullmatch(r"(footfall(?:\.\w+)+)(\(.*\))?", span)) and span not in (
            "footfall.toml",
            "footfall.NAME",
        ):
            named = pkgutil.resolve_name(found[1])
            if found[2]:
                keywords = {one.arg: None for one in ast.parse(span, mode="eval").body.keywords}
                inspect.signature(named).bind_partial(**keywords)


def test_links_lead_to_files_and_headings(page, pages):
    broken = []
    for link in page.links:
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = (page.path.parent / name).resolve() if name else page.path
            if not target.exists() or (anchor and anchor not in pages[target].anchors):
                broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page(pages):
    linked = {ROOT / link for link in pages[ROOT / "README.md"].links}
    assert set(ROOT.glob("docs/*.md")) <= linked
