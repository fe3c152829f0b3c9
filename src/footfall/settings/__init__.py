"""Settings come from flags, then FOOTFALL_* variables, then footfall.toml."""

from footfall.settings.events import Events
from footfall.settings.gate import Gate
from footfall.settings.operation import Operation
from footfall.settings.presentation import Presentation, Sharing
from footfall.settings.reading import Reading


class Settings(Reading, Gate, Events, Presentation, Sharing, Operation):
    """Every group at once, so that a function that needs one group can be given all."""
