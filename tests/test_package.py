"""The package as a whole: what it loads, and what the wheel holds. `make lint` checks its layers."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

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
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", tmp_path], check=True)
    held = zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))).namelist()
    assert {name for name in held if ".dist-info" not in name} == {f"footfall/{inside}" for _, inside in sources()}
