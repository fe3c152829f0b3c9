"""Runs the fenced blocks of each page, in order, in a folder that holds the files that the manual names."""

import json
import shlex
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import boto3
import numpy as np
import pandas as pd
import pytest

from footfall.methods import NAMES
from footfall.settings.sources import gather

# Shell blocks that are not run, by page and program. test_references.py checks their targets, files and flags.
NOT_RUN = {
    ("README.md", "make"): "it installs from the network and runs these tests; `footfall demo` is in tests/workflow",
    ("cluster.md", "dask"): "it needs port 8786 and a minute; tests/workflow/test_cluster.py starts such a cluster",
}
NO_EXAMPLES = {"CHANGELOG.md", "cluster.md", "install.md", "measurements.md", "model.md", "report.md", "speed.md"}
PROGRAMS = {"footfall", "mkdir", "cp", "export"}
PICTURES = {"mermaid", "text"}
MUSEUMS = {
    "British Museum": 400,
    "Tate Modern": 350,
    "Tate Britain": 100,
    "National Gallery": 300,
    "Railway Museum": 60,
}


def strangers(block):
    return {words[0] for words in block.commands} - PROGRAMS


def examples(page):
    return [block for block in page.blocks if block.language not in PICTURES and not strangers(block)]


@pytest.fixture(scope="module")
def spreadsheets(tmp_path_factory):
    """Q city to 2020, what might follow it, and the museums that the examples of settings name."""
    folder, random = tmp_path_factory.mktemp("office"), np.random.default_rng(0)
    city = pd.read_csv(files("footfall.demo") / "q_city.csv")
    later = pd.DataFrame({"Month": ["2021-01", "2021-02", "2021-03"], "Visitors": [40, 30, 128_000]})
    for name, table in {"visitors": city, "history": city, "next-month": later[:1], "march": later}.items():
        table.to_excel(folder / f"{name}.xlsx", sheet_name="Table 1", index=False)
    months = pd.date_range("2016-01", "2021-12", freq="MS")
    pd.DataFrame({"month": months, "flights": random.integers(90, 110, 72)}).to_csv(folder / "flights.csv", index=False)
    months = pd.date_range("2017-01", "2023-12", freq="MS", name="Month")
    usual = 1000 + 200 * np.sin(months.month.to_numpy() * np.pi / 6)
    visits = {name: size * usual * random.normal(1, 0.03, len(months)) for name, size in MUSEUMS.items()}
    museums = pd.DataFrame(visits, months).round()
    museums.assign(**{"All Tate": museums.filter(like="Tate").sum(axis=1)}).to_csv(folder / "museums.csv")
    return folder


@pytest.fixture
def shell(spreadsheets, prefect_api, bucket_on, webhook, forker, monkeypatch):
    """Bash, where `footfall` is the real command line with its imports done, and s3://bucket is on moto."""
    shutil.copytree(spreadsheets, Path.cwd(), dirs_exist_ok=True)
    bucket_on("moto", "bucket")
    monkeypatch.setenv("FOOTFALL_NAME", "manual")
    pipes = [forker.stdin.fileno(), forker.stdout.fileno()]
    terminal = [sys.executable, "-S", Path(__file__).with_name("terminal.py"), *pipes, webhook.url]
    start = f'footfall() {{ {shlex.join(map(str, terminal))} "$@"; }}\n'
    yield lambda script: subprocess.run(["bash", "-exo", "pipefail", "-c", start + script], pass_fds=pipes, check=True)
    boto3.Session().resource("s3").Bucket("bucket").objects.delete()
    for one in prefect_api.post("/deployments/filter", json={"deployments": {"tags": {"all_": ["manual"]}}}).json():
        prefect_api.delete(f"/deployments/{one['id']}").raise_for_status()


def publish(shell):
    """The store that a page takes for granted, in a folder and on S3."""
    shell("footfall run visitors.xlsx --no-retrain --set detect=false")
    bucket = boto3.Session().resource("s3").Bucket("bucket")
    for path in Path("footfall-store").rglob("*"):
        if path.is_file():
            bucket.put_object(Key=f"visitors/{path.relative_to('footfall-store').as_posix()}", Body=path.read_bytes())


def use(settings, shell):
    """A dry run with these settings, on figures that hold the series that they name."""
    Path("example.toml").write_text(settings, encoding="utf-8")
    figures = "museums.csv" if any(name.split()[0] in settings for name in MUSEUMS) else "visitors.xlsx"
    flags, loaded = "--store unused --dry-run --no-retrain --set detect=false", gather("example.toml")
    if loaded.events and loaded.model != "default":  # a network refitted for every check of an event takes 35 s
        assert loaded.model in NAMES
        flags += " --model seasonal-naive"
    shell(f"footfall run {figures} --config example.toml {flags}")


@pytest.mark.slow
def test_every_example_runs(page, request):
    if not (blocks := examples(page)) and page.path.name in NO_EXAMPLES:
        pytest.skip("it is listed as having no example")
    assert blocks, "The page has no example that can be run. Add one, or list the page in NO_EXAMPLES."
    shell, names = request.getfixturevalue("shell"), {"__name__": "manual"}
    if any("footfall.load(" in block.text or "--accept" in block.text for block in blocks):
        publish(shell)
    for block in blocks:
        print(f"{page.path.name}, line {block.line}")
        match block.language:
            case "python":  # padded, so that a traceback shows the page's own line
                exec(compile("\n" * block.line + block.text, page.path, "exec"), names)
            case "sh":
                shell(block.text)
            case "toml":
                use(block.text, shell)
            case "json":
                json.loads(block.text)
            case _:
                pytest.fail(f"A block must be marked python, sh, toml, json, or one of {PICTURES}.")


def test_a_page_has_an_example_to_run_unless_it_is_listed(pages):
    assert {path.name for path, page in pages.items() if not examples(page)} <= NO_EXAMPLES


def test_the_blocks_that_are_not_run_are_those_listed(pages):
    blocks = [block for page in pages.values() for block in page.blocks]
    assert {(block.page.path.name, name) for block in blocks for name in strangers(block)} == set(NOT_RUN)
