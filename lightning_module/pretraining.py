"""Builds the shipped weights, from real and simulated panels."""

import json
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from joblib import cpu_count
from rich.console import Console
from rich.progress import track
from torch.utils.data import DataLoader, Dataset

from footfall.lightning_module.corpus import ROWS, RealPanel, draw
from footfall.lightning_module.examples import Examples
from footfall.lightning_module.inputs import Batch
from footfall.lightning_module.muon import Muon
from footfall.lightning_module.network import pair
from footfall.lightning_module.training import Learner, device, one_thread

ECHOES = (0, 61)  # steps after which examples are used again: making them costs more than learning from them


@dataclass(frozen=True)
class PretrainingRecipe:
    """Recorded in the weights' file. The size is what one core can train in half an hour."""

    seed: int = 0
    steps: int = 10_000
    windows: int = 1  # new ones in each step
    real_share: float = 0.4  # of the windows, given real panels; more did worse in calm years on held-out panels
    rate: float = 0.004
    decay: float = 0.05


def _joined(parts: Sequence[Examples]) -> Examples:
    inputs = Batch._make(map(torch.cat, zip(*(part.inputs for part in parts), strict=True)))
    return Examples(inputs, torch.cat([part.truth for part in parts]))


@dataclass(frozen=True)
class _Windows(Dataset[Examples]):
    """Each step's new examples. They have a seed of their own, so that any number of processes makes the same."""

    recipe: PretrainingRecipe
    real: Sequence[RealPanel]

    def __len__(self) -> int:
        return self.recipe.steps

    def __getitem__(self, step: int) -> Examples:
        rng, count = np.random.default_rng([self.recipe.seed, step]), self.recipe.windows
        parts = [draw(rng, self.real if rng.random() < self.recipe.real_share else ()) for _ in range(count)]
        for place, part in enumerate(parts):
            part.inputs.panel.add_((step * count + place) * ROWS)
        return _joined(parts)


def _batches(windows: _Windows, gpu: bool) -> Iterator[Examples]:
    """With data echoing (Choi et al., 2019). Only a GPU learns fast enough to need processes that feed it."""
    with one_thread():
        windows[0]  # compiles the filters, once for all processes
    recent: deque[Examples] = deque(maxlen=ECHOES[-1] + 1)
    for inputs, truth in DataLoader(windows, batch_size=None, num_workers=min(cpu_count() - 2, 14) if gpu else 0):
        where = "cuda" if gpu else "cpu"
        recent.appendleft(Examples(Batch._make(tensor.to(where) for tensor in inputs), truth.to(where)))
        yield _joined([recent[age] for age in ECHOES if age < len(recent)])


def pretrain(
    out: Path, recipe: PretrainingRecipe, real: Sequence[RealPanel], hashes: Mapping[str, str], accelerator: str
) -> None:
    """Write new weights, with the recipe and the `hashes` of the files that the real panels came from."""
    accelerator = "gpu" if accelerator == "auto" and torch.cuda.is_available() else device(accelerator)
    torch.manual_seed(recipe.seed)
    networks = pair()
    optimiser = Muon(networks, recipe.rate, recipe.decay)
    batches = _batches(_Windows(recipe, real), accelerator == "gpu")
    shown = track(batches, "Pretraining", recipe.steps, console=Console(stderr=True), transient=True)
    # Products are taken in bfloat16 where the processor has it. Lightning's set-up of a GPU fails under this flag.
    with torch.backends.mkldnn.flags(True, allow_tf32=None, fp32_precision="none" if accelerator == "gpu" else "bf16"):
        Learner(networks, optimiser, recipe.steps).learn(iter(shown), accelerator)
    record = json.dumps({**asdict(recipe), "data": hashes})
    out.write_bytes(safetensors.torch.save(networks.cpu().state_dict(), {"recipe": record}))
