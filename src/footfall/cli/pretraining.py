"""`footfall pretrain`."""

from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from footfall.errors import DataError, SettingsError
from footfall.settings.forecasting import Forecasting

if TYPE_CHECKING:
    import pandas as pd


LEAST_MONTHS = 24  # of a panel for `pretrain`: a year to see the seasons, and a year to forecast


def pretrain(
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Real panels to learn from too, a file each.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the weights.")] = Path(
        "weights.safetensors"
    ),
    steps: Annotated[
        int | None, typer.Option(min=1, help="Training steps; by default, as the shipped weights.")
    ] = None,
    accelerator: Annotated[str, typer.Option(metavar="VALUE", help="auto, cpu or gpu.")] = "auto",
) -> None:
    """Train new weights, on simulated panels and on your own."""
    checked = Forecasting.of(accelerator=accelerator)
    if out.is_dir():
        raise SettingsError(f"{out} is a folder. Give --out the name of a file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=out.parent).close()  # a folder that cannot be written is found before the training
    grids = {path: _panel(path) for path in _files_in(data)} if data else {}
    from footfall.lightning_module import corpus, pretraining

    real = [corpus.RealPanel(grid.to_numpy(), grid.columns[0].to_period("M").ordinal) for grid in grids.values()]
    hashes = {path.name: sha256(path.read_bytes()).hexdigest() for path in grids}
    recipe = pretraining.PretrainingRecipe(steps=steps) if steps else pretraining.PretrainingRecipe()
    pretraining.pretrain(out, recipe, real, hashes, checked.accelerator)
    print(f"Wrote {out}.")


def _files_in(folder: Path) -> list[Path]:
    remedy = "Give --data a folder with a file of monthly figures for each panel."
    if not folder.is_dir():
        raise SettingsError(f"{folder} is not a folder. {remedy}")
    paths = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$")))
    if not paths:
        raise SettingsError(f"{folder} has no files. {remedy}")
    return paths


def _panel(path: Path) -> "pd.DataFrame":
    """A file's figures, as series by months."""
    from footfall.history import tidy
    from footfall.history.table import grid
    from footfall.reading import read

    try:
        figures = grid(tidy(read(path)))
    except DataError as error:
        cause = str(error).removeprefix(f"{path.name}: ")
        raise DataError(f"{path.name}: {cause} Or take the file out of the folder.") from None
    if (figures > 0).sum(axis=1).max() < LEAST_MONTHS:
        raise DataError(
            f"{path.name} has no series with visitors in {LEAST_MONTHS} months, which is too little to learn from. "
            "Put all of a panel's years in one file, or take the file out of the folder."
        )
    return figures
