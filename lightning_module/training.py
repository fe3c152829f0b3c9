"""Training on Lightning: one module and one trainer, for pretraining and for the monthly retraining."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer

from footfall.errors import FootfallError, SettingsError
from footfall.lightning_module.inputs import Batch
from footfall.lightning_module.network import Network, loss


class Learner(LightningModule):
    def __init__(self, network: Network, optimiser: torch.optim.Optimizer, steps: int) -> None:
        super().__init__()
        self.network, self.optimiser, self.steps = network, optimiser, steps
        self.losses: list[float] = []

    def training_step(self, batch: Batch) -> torch.Tensor:
        quantiles, persistence = self.network(batch)
        pinball, joint = loss(quantiles, persistence, batch)
        self.losses.append(pinball.item())
        return pinball + 0.02 * joint

    def configure_optimizers(self) -> Any:
        warm = min(self.steps / 8, 50)
        schedule = torch.optim.lr_scheduler.LambdaLR(self.optimiser, lambda s: min((s + 1) / warm, 1 - s / self.steps))
        return {"optimizer": self.optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def learn(self, batches: Iterator[Batch], accelerator: str, rough: bool = False) -> None:
        fit(self, batches, self.steps, accelerator, clip=0.3, rough=rough)


def device(accelerator: str) -> str:
    """Where to train: "gpu" or "cpu". Retraining is over in about a second, too soon for "auto" to try a GPU."""
    if accelerator == "gpu" and not torch.cuda.is_available():
        raise SettingsError(
            'accelerator is "gpu", but PyTorch finds no CUDA device. Set accelerator = "auto" or "cpu".'
        )
    return "gpu" if accelerator == "gpu" else "cpu"


@contextmanager
def one_thread() -> Iterator[None]:
    """The network is too small to gain from more, and sums then come out the same on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def fit(
    module: LightningModule,
    batches: Iterator[Any],
    steps: int,
    accelerator: str,
    clip: float | None = None,
    rough: bool = False,
) -> None:
    """Train in place. Rough means 16-bit arithmetic, which is twice as fast where the processor has it."""
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    with one_thread(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning")
        trainer = Trainer(
            accelerator=device(accelerator),
            devices=1,
            precision="bf16-mixed" if rough else "32-true",
            max_steps=steps,
            gradient_clip_val=clip,
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=False,
        )
        try:
            trainer.fit(module, islice(batches, steps))
        except SystemExit as stop:  # Lightning answers SIGTERM by exiting as if all were well
            raise FootfallError("Training was stopped before it finished. Run it again.") from stop
