"""`footfall compare`."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated, Any

import typer

from footfall.cli.options import READING, REPORT, File, Json, SettingsOptions, print_json, records, with_settings
from footfall.errors import SettingsError
from footfall.languages import catalogue
from footfall.settings.comparing import Comparing

if TYPE_CHECKING:
    from footfall.comparing import Comparison

OWN = ("horizon", "origins", "step", "until", "seeds", "rank_by", "level", "series", "known", "observed", "future")


def _list(asked: bool) -> None:
    if asked:
        from footfall.methods import NAMES

        print("\n".join(f"{name:20}{catalogue('en').get(f'methods.{name}', '')}" for name in NAMES))
        raise typer.Exit


@with_settings(*OWN, "seed", *READING, *REPORT, group=Comparing)
def compare(
    options: SettingsOptions,
    file: File,
    methods: Annotated[
        list[str] | None,
        typer.Option("--methods", "--method", metavar="NAME,...", help="Names, all, or quick (the default)."),
    ] = None,
    _: Annotated[bool, typer.Option("--list", callback=_list, is_eager=True, help="List the methods.")] = False,
    out: Annotated[Path, typer.Option(help="The folder for the page and the tables.")] = Path("footfall-compare"),
    json: Json = False,
) -> None:
    """Backtest methods side by side, on monthly, daily, hourly or finer figures."""
    from footfall.report import comparison

    own = {name: value for name, value in options.flags.items() if name in OWN}
    others = {name: value for name, value in options.flags.items() if name not in OWN}
    monthly = SettingsOptions(options.config, others).settings()
    # The monthly run's horizon is in months, whatever this file's steps are.
    settings = monthly.model_dump(include=set(Comparing.model_fields) - set(OWN), exclude_unset=True) | own
    names = methods or (["quick"] if monthly.model == "default" else ["quick", monthly.model])
    if out.is_file():
        raise SettingsError(f"{out} is a file. Give --out the name of a folder.")
    # A folder that cannot be written is found before the training.
    TemporaryFile(dir=next(folder for folder in (out, *out.absolute().parents) if folder.exists())).close()
    result = comparison.compare(file, names, **settings)
    page = result.save(out)
    if json:
        print_json({"page": str(page)} | _plain(result))
    else:
        print(f"{result!r}\n\nPage: {page}")


def _plain(result: "Comparison") -> dict[str, Any]:
    return {
        "best": result.best,
        "ranked_by": result.ranked_by,
        "leads": list(map(asdict, result.leads.values())),
        "series": list(result.pasts),
        "horizon": result.plan.horizon,
        "origins": [origin.isoformat() for origin in result.plan.origins],
        "notes": list(result.notes),
    } | {name: records(getattr(result, name), date_unit="s") for name in ("table", "failures", "forecast")}
