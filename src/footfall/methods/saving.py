"""A fitted method as a safetensors file: arrays and a line of JSON, so that loading one runs no code."""

import json
from inspect import signature
from pathlib import Path
from typing import cast

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from footfall.errors import DataError, FootfallError, SettingsError
from footfall.methods.method import Method, State
from footfall.methods.presets import PRESETS, make

FORMAT, LABEL = 1, "footfall method"
KINDS = {type(method).__name__: type(method) for method in PRESETS.values()}


def _arrays(method: Method) -> State:
    if not isinstance(method, Method) or method.state is None:
        raise SettingsError("The method has not been fitted. Save what its fit() returns.")
    state = {str(name): np.array(array, order="C") for name, array in method.state.items()}
    if odd := [name for name, array in state.items() if array.dtype.kind not in "biuf"]:
        raise SettingsError(f"{odd[0]!r} cannot be saved. Have learn() return arrays of numbers only.")
    label = {"format": FORMAT, "name": method.name, "seed": int(method.seed), "fitted_on": method.fitted_on}
    if type(method) in KINDS.values():  # with its recipe, so that the file outlives a change to a preset
        recipe = {name: getattr(method, name) for name in signature(type(method)).parameters}
        label |= {"kind": type(method).__name__, "recipe": recipe}
    return state | {LABEL: np.frombuffer(json.dumps(label).encode(), np.uint8)}


def _rebuilt(state: State, own: Method | None = None) -> Method:
    label = json.loads(state.pop(LABEL).tobytes())
    if label["format"] > FORMAT:
        raise DataError("The method was saved by a later footfall. Upgrade, or fit it again.")
    if own is None and "kind" not in label:
        raise SettingsError("The file holds a method of your own. Give one to fill: load(path, MyMethod()).")
    method = make(KINDS[label["kind"]](**label["recipe"]) if "kind" in label else cast(Method, own), label["seed"])
    method.name, method.state, method.fitted_on = label["name"], state, label["fitted_on"]
    method.require()
    return method


def save(method: Method, path: str | Path) -> None:
    """Save a fitted method.

    Args:
        method: What `fit` returned. Its state must hold arrays of numbers only.
        path: The safetensors file to write.
    """
    try:
        Path(path).write_bytes(safetensors.numpy.save(_arrays(method)))
    except OSError as error:
        raise FootfallError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def load(path: str | Path, own: Method | None = None) -> Method:
    """Load a fitted method.

    Args:
        path: A file that `save` wrote.
        own: For a method of your own, an unfitted instance of it.

    Returns:
        The method, ready to `forecast`.
    """
    try:
        return _rebuilt(safetensors.numpy.load(Path(path).read_bytes()), own)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (SafetensorError, KeyError, json.JSONDecodeError):
        raise DataError(f"{path} is not a saved method. Give a file that footfall.methods.save wrote.") from None
