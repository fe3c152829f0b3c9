"""Every forecaster behind one interface: the default model, the source studies' methods and the baselines."""

from footfall.history.past import Past
from footfall.methods.backtest import Walk, walk
from footfall.methods.method import Method, State
from footfall.methods.presets import NAMES, make
from footfall.methods.saving import load, save

__all__ = ["NAMES", "Method", "Past", "State", "Walk", "load", "make", "save", "walk"]
