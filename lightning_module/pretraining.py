"""Rebuilds the shipped weights, from simulated series alone."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import safetensors.torch
import torch
from rich.console import Console
from rich.progress import track

from footfall.lightning_module.inputs import Batch, describe, normalise, questions
from footfall.lightning_module.network import Network
from footfall.lightning_module.simulate import simulate
from footfall.lightning_module.standing import Standing
from footfall.lightning_module.training import Learner

TRIAL = 30  # steps on each device, to see which is faster


@dataclass(frozen=True)
class Recipe:
    """Recorded in the weights' file."""

    seed: int = 0
    steps: int = 18000
    months_per_step: int = 4000
    rate: float = 0.004
    decay: float = 0.03


def _lessons(recipe: Recipe) -> Iterator[Batch]:
    rng = np.random.default_rng(recipe.seed)
    while True:
        # Few lengths, because each new shape of batch costs a compilation.
        months, first = int(rng.choice([50, 100, 160])), int(rng.integers(700))
        count = recipe.months_per_step // months
        sizes = rng.choice([1, 3, 8, 20], count, p=[0.62, 0.14, 0.14, 0.1])
        panel = (sizes.cumsum() - sizes).repeat(sizes)[:count]
        values = normalise(simulate(rng, panel, first, months))[0]
        odds = np.where(np.arange(months - 1) < 20, 0.25, 1)
        origins = np.sort(rng.choice(months - 1, int(0.6 * months), replace=False, p=odds / odds.sum()))
        yield describe(Standing(values, first, origins, questions(rng, origins, months), panel))


def _trained(recipe: Recipe, lessons: Iterator[Batch], accelerator: str) -> Network:
    torch.manual_seed(recipe.seed)
    network = Network()
    optimiser = torch.optim.Muon(network.parameters(), recipe.rate, recipe.decay, adjust_lr_fn="match_rms_adamw")
    Learner(network, optimiser, recipe.steps).learn(lessons, accelerator, rough=True)
    return network.cpu()


def _seconds(recipe: Recipe, accelerator: str) -> float:
    """Of a short trial. It is run twice, since the first time also starts the device and compiles."""
    trial = replace(recipe, steps=min(recipe.steps, TRIAL))
    return min(repeat(lambda: _trained(trial, _lessons(trial), accelerator), repeat=2, number=1))


def pretrain(out: Path, steps: int | None = None, accelerator: str = "auto") -> None:
    recipe = replace(Recipe(), steps=steps or Recipe.steps)
    if accelerator == "auto" and torch.cuda.is_available():
        accelerator = min(("cpu", "gpu"), key=partial(_seconds, recipe))
    lessons = track(_lessons(recipe), "Pretraining", recipe.steps, console=Console(stderr=True), transient=True)
    weights = _trained(recipe, iter(lessons), accelerator).state_dict()
    out.write_bytes(safetensors.torch.save(weights, {"recipe": json.dumps(asdict(recipe))}))
