"""Settings of the forecast."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from footfall.settings.section import Month, Section

DEFAULT = "default"


class Span(Section):
    """Some months of some series."""

    start: Month
    end: Month | None = Field(None, description="The last month. Without it, the span is the one month.")
    series: tuple[str, ...] = Field((), description="Names or patterns such as 'Tate *'. Without it, every series.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end and self.end < self.start:
            raise ValueError(f"it ends ({self.end}) before it starts ({self.start}); swap the two")
        return self


class Closures(Section):
    """The gate does not wait for a closed series, and the forecast does not learn from it."""

    closures: tuple[Span, ...] = Field(
        (),
        description="Planned closures, past or to come: forecast as zero, and not taken for a fall in demand.",
        examples=[[{"start": "2027-01", "end": "2027-03", "series": ["Tate Modern"]}]],
    )


class Forecasting(Closures):
    horizon: int = Field(12, ge=1, le=36, description="Months to forecast.")
    levels: tuple[Annotated[float, Field(gt=0, lt=100)], ...] = Field(
        (80, 95), description="Intervals to publish, in per cent."
    )
    year_starts: int = Field(1, ge=1, le=12, description="First month of your year: 4 for April to March.")
    groups: dict[str, tuple[str, ...]] = Field(
        {},
        description="Totals to add up, each from series, patterns or other groups.",
        examples=[{"London": ["British Museum", "Tate *"]}],
    )
    ignore: tuple[Span, ...] = Field(
        (),
        description="Past months that the model should not learn from.",
        examples=[[{"start": "2023-06", "end": "2023-08", "series": ["Tate Modern"]}]],
    )
    drivers: str | None = Field(
        None,
        description="A file with a column for each driver (flights, prices), future months included.",
        examples=["drivers.csv"],
    )
    model: str = Field(DEFAULT, description="footfall's own model, or a method that `footfall compare --list` names.")
    retrain: bool = Field(True, description="Retrain on your history. Otherwise the shipped weights are used.")
    seed: int = Field(0, ge=0, lt=2**32, description="The same history and seed give the same forecast.")
    accelerator: Literal["auto", "cpu", "gpu"] = Field(
        "auto", description="Where to train: cpu, gpu, or auto, which takes a GPU only where it proves faster."
    )
