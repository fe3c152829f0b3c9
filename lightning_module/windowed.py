"""The Lightning module of every named network: a window in, the next values out."""

from collections.abc import Iterator, Mapping
from math import ceil

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from footfall.lightning_module import cells
from footfall.lightning_module.training import fit, one_thread
from footfall.lightning_module.windowed_config import WindowedConfig


def _encoder(config: WindowedConfig, window: int, inputs: int) -> nn.Module:
    if config.cell in ("lstm", "bilstm"):
        return cells.Lstm(inputs, config.units, config.layers, config.dropout, bidirectional=config.cell == "bilstm")
    kinds = {"dense": cells.Dense, "one-step": cells.OneStepLstm, "janet": cells.Janet, "indrnn": cells.IndRnn}
    reader: nn.Module = kinds[config.cell](window, inputs, config.units)
    return reader


class Windowed(LightningModule):
    def __init__(self, config: WindowedConfig, window: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.config, self.reader = config, _encoder(config, window, inputs)
        self.head = nn.Linear(self.reader.width, outputs)  # type: ignore[arg-type]
        self.losses: list[float] = []
        for weights in self.parameters():
            if weights.ndim == 2:
                nn.init.xavier_uniform_(weights)  # as in Keras
        nn.init.constant_(self.head.bias, 0.5 * config.relu)  # a ReLU that starts below zero would never learn

    def forward(self, windows: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.reader(windows))
        return outputs.relu() if self.config.relu else outputs

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        known = ~batch[1].isnan()
        made, wanted = self(batch[0])[known], batch[1][known]
        loss = nn.functional.mse_loss(*((made.log1p(), wanted.log1p()) if self.config.logarithmic else (made, wanted)))
        self.losses.append(loss.item())
        self.trainer.should_stop |= self.losses[-1] <= self.config.goal
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        if self.config.momentum:
            return torch.optim.SGD(self.parameters(), self.config.rate, self.config.momentum, fused=True)
        return torch.optim.Adam(self.parameters(), self.config.rate, fused=True)


def _batches(windows: np.ndarray, targets: np.ndarray, size: int, seed: int) -> Iterator[tuple[Tensor, Tensor]]:
    rng = np.random.default_rng(seed)
    while True:
        for rows in np.array_split(rng.permutation(len(windows)), ceil(len(windows) / size)):
            yield torch.from_numpy(windows[rows]), torch.from_numpy(targets[rows])


def train(
    config: WindowedConfig, windows: np.ndarray, targets: np.ndarray, seed: int
) -> tuple[dict[str, np.ndarray], list[float]]:
    """The weights, and the loss at each step. A target that is NaN is left out of the loss."""
    fewest, most = config.updates
    afforded = most * (config.window / windows.shape[1]) ** 0.5  # a window stretched to the horizon costs more
    steps = int(max(fewest, min(config.epochs * ceil(len(windows) / config.batch), afforded)))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        module = Windowed(config, windows.shape[1], windows.shape[2], targets.shape[1])
        fit(module, _batches(windows, targets, config.batch, seed), steps, "cpu")  # too small for a GPU
    return {name: weights.numpy() for name, weights in module.state_dict().items()}, module.losses


def restored(config: WindowedConfig, weights: Mapping[str, np.ndarray], window: int, inputs: int) -> Windowed:
    with torch.random.fork_rng(devices=[]):
        module = Windowed(config, window, inputs, len(weights["head.bias"]))
    module.load_state_dict({name: torch.tensor(weights[name]) for name in module.state_dict()})
    return module.eval()


def predict_window(module: Windowed, window: np.ndarray) -> np.ndarray:
    with one_thread(), torch.no_grad():
        return np.asarray(module(torch.tensor(window[None], dtype=torch.float32))[0].numpy(), float)
