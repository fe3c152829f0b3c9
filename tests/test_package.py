"""The package as a whole: what it loads and holds, and how it is installed. `make lint` checks its layers."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
FOLDERS = {"src/footfall": "", **{name: f"{name}/" for name in ("flows", "tasks", "expectations", "lightning_module")}}


def sources():
    """Each file, with its path inside the package."""
    for folder, inside in FOLDERS.items():
        for path in (ROOT / folder).rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                yield path, inside + path.relative_to(ROOT / folder).as_posix()


def test_the_package_and_its_command_line_load_nothing_heavy():
    code = "import sys, footfall, footfall.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert "footfall.cli" in loaded
    assert {"torch", "prefect", "great_expectations", "pandas"}.isdisjoint(loaded)


def test_the_wheel_holds_every_file_under_one_package(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", tmp_path], check=True)
    held = zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))).namelist()
    assert {name for name in held if ".dist-info" not in name} == {f"footfall/{inside}" for _, inside in sources()}


def test_the_lock_pins_every_library_within_its_range_and_names_no_address():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    pins = [Requirement(line) for line in lines]
    assert all(not pin.url and [one.operator for one in pin.specifier] == ["=="] for pin in pins)
    locked = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    for wanted in map(Requirement, [*project["dependencies"], *extras]):
        if wanted.name != "footfall":
            assert wanted.name in locked and locked[wanted.name] in wanted.specifier, f"{wanted}: run `make lock`"


def test_the_image_is_sent_every_file_that_it_copies():
    lines = (ROOT / "deployments/Dockerfile").read_text().splitlines()
    copied = {name for line in lines if line.startswith("COPY") for name in line.split()[1:-1]}
    sent = {line[1:] for line in (ROOT / "deployments/Dockerfile.dockerignore").read_text().split() if line[0] == "!"}
    assert copied == sent > {"constraints.txt", *(folder.partition("/")[0] for folder in FOLDERS)}
    assert all((ROOT / name).exists() for name in copied)


def test_one_service_builds_the_image_and_the_workers_own_folder_is_a_volume():
    services = yaml.safe_load((ROOT / "deployments/compose.yaml").read_text())["services"]
    assert [name for name, service in services.items() if "build" in service] == ["prefect"]
    worker = services["worker"]
    assert f"worker:{worker['environment']['FOOTFALL_PREFECT_HOME']}" in worker["volumes"]


def test_with_nowhere_to_keep_compiled_code_it_still_runs_and_says_what_to_set(tmp_path):
    (tmp_path / "__pycache__").touch()  # not even root can make a folder where a file lies
    (tmp_path / "loops.py").write_text(
        "from footfall.distribution.compiling import compiled\n"
        "@compiled\ndef double(x): return 2 * x\n"
        "@compiled\ndef halve(x): return x / 2\n"
        "print(double(21))"
    )
    done = subprocess.run(
        [sys.executable, tmp_path / "loops.py"], env={"HOME": os.devnull}, capture_output=True, text=True, check=True
    )
    assert (done.stdout, done.stderr.count("NUMBA_CACHE_DIR")) == ("42\n", 1)


@pytest.mark.slow
def test_after_an_install_a_run_leaves_all_compiling_to_the_background(tmp_path):
    code = """
import os, sys, numba.core.event, footfall.cli
from footfall.run.warm_up import compile_in_background
compile_in_background()
os.wait()
with numba.core.event.install_recorder("numba:compile") as compiles:
    try: footfall.cli.main()
    finally: print([event.data['dispatcher'] for _, event in compiles.buffer])
"""
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "HOME": str(tmp_path)}
    command = [sys.executable, "-c", code, "demo", "--sites"]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=True)
    assert (done.stdout.splitlines()[-1], "Compiling" in done.stderr) == ("[]", False)


def test_of_two_processes_one_compiles_and_the_other_waits_for_its_work(tmp_path):
    (tmp_path / "loops.py").write_text(
        "import sys\nfrom footfall.distribution.compiling import compiled\n"
        "@compiled\ndef double(x): return 2 * x\n"
        "print(flush=True); sys.stdin.read(); print(double(21), len(double.stats.cache_misses))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    both = [subprocess.Popen([sys.executable, tmp_path / "loops.py"], **pipes) for _ in range(2)]
    for process in both:
        process.stdout.readline()
    for process in both:
        process.stdin.close()
    assert sorted((process.stdout.read(), process.wait()) for process in both) == [("42 0\n", 0), ("42 1\n", 0)]


def test_reading_loads_no_model_and_forecasting_no_gate_or_report():
    code = """
import sys, footfall, importlib.resources
history = footfall.read(importlib.resources.files("footfall.demo") / "q_city.csv")
print(*sys.modules)
footfall.forecast(history, retrain=False)
print(*sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)
    read, forecast = (set(line.split()) for line in done.stdout.splitlines())
    assert not read & {"scipy", "numba", "torch"}
    assert not forecast & {"prefect", "great_expectations", "footfall.report", "sklearn"}


def test_a_user_with_no_home_and_no_account_name_can_load_prefect():
    code = "import pwd; pwd.getpwuid = {}.__getitem__; import footfall.tasks, prefect.settings"
    subprocess.run([sys.executable, "-c", code], env={"PREFECT_HOME": os.devnull}, check=True, capture_output=True)
