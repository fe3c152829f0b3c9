"""Figures to try footfall on: Q city's visitors, 2016 to 2020, in tens of thousands; or several made-up sites."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from footfall.demo import sites
from footfall.errors import SettingsError
from footfall.settings.writing import template

HEADER = "# Written by `footfall demo`.\n"
SETTINGS = {
    "store": "demo-store",
    "title": "Visitors to Q city",
    "unit_size": 10_000,
    "events": [{"name": "COVID-19", "start": "2020-01"}],
}


def set_up(folder: Path, several: bool = False) -> tuple[list[Path], Path]:
    """Put a demo's files in a folder, and return its deliveries, in order, and its settings.

    The demo of `several` sites has a folder of its own inside. Edits made since an earlier demo are kept.
    """
    if several:
        return _written(folder / "sites", sites.deliveries(), sites.SETTINGS)
    return _written(folder, {"q_city.csv": (files(__name__) / "q_city.csv").read_bytes()}, SETTINGS)


def _written(folder: Path, deliveries: Mapping[str, bytes], settings: Mapping[str, Any]) -> tuple[list[Path], Path]:
    paths, config = [folder.absolute() / name for name in deliveries], folder.absolute() / "footfall.toml"
    if config.exists() and not config.read_bytes().startswith(HEADER.strip().encode()):
        raise SettingsError(
            f"{config} is not the demo's, and its store must not get these figures. Name another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    if not config.exists():
        config.write_text(HEADER + template(settings), encoding="utf-8")
    for path in paths:
        if not path.exists():
            path.write_bytes(deliveries[path.name])
    return paths, config
