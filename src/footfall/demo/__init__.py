"""Q city's monthly visitors, 2016 to 2020, in tens of thousands."""

from importlib.resources import files
from pathlib import Path

from footfall.errors import SettingsError
from footfall.settings.writing import template

HEADER = "# Written by `footfall demo`.\n"
SETTINGS = {
    "store": "demo-store",
    "title": "Visitors to Q city",
    "unit_size": 10_000,
    "events": [{"name": "COVID-19", "start": "2020-01"}],
}


def set_up(folder: Path) -> tuple[Path, Path]:
    """Put the figures and their settings in a folder, and return both. Edits made since an earlier demo are kept."""
    figures, config = folder.absolute() / "q_city.csv", folder.absolute() / "footfall.toml"
    if config.exists() and not config.read_bytes().startswith(HEADER.strip().encode()):
        raise SettingsError(
            f"{config} is not the demo's, and its store must not get these figures. Name another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    if not config.exists():
        config.write_text(HEADER + template(SETTINGS), encoding="utf-8")
    if not figures.exists():
        figures.write_bytes((files(__name__) / figures.name).read_bytes())
    return figures, config
