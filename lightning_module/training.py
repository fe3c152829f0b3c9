"""Training on Lightning: one module and one trainer, for pretraining and for the monthly retraining."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import LambdaCallback
from torch import nn

from footfall.errors import FootfallError, SettingsError
from footfall.lightning_module.examples import Examples
from footfall.lightning_module.network import copula_loss, pinball_loss
from footfall.parallel import one_blas_thread

COPULA_WEIGHT = 0.02  # small, so that the quantiles decide what the shared layers learn
_SETTING_UP = threading.Lock()  # Lightning patches PyTorch's DataLoader class until a fit's first step


class Learner(LightningModule):
    """Trains networks in place and side by side, at a rate that warms up and then falls in a straight line to 0."""

    def __init__(self, networks: nn.ModuleList, optimiser: torch.optim.Optimizer, steps: int) -> None:
        super().__init__()
        self.networks, self.optimiser, self.steps = networks, optimiser, steps
        self.losses: list[float] = []

    def training_step(self, batch: Examples) -> torch.Tensor:
        inputs, truth = batch
        answers = [network(inputs) for network in self.networks]
        scored = (~truth.isnan()).sum().clamp(min=1) * len(answers)
        pinball = sum(pinball_loss(quantiles, truth, inputs).sum() for quantiles, _ in answers) / scored
        copula = sum(copula_loss(quantiles, lasting, truth, inputs).sum() for quantiles, lasting in answers) / scored
        self.losses.append(pinball.item())
        return pinball + COPULA_WEIGHT * copula

    def configure_optimizers(self) -> Any:
        warm = min(self.steps / 8, 100)
        schedule = torch.optim.lr_scheduler.LambdaLR(self.optimiser, lambda s: min((s + 1) / warm, 1 - s / self.steps))
        return {"optimizer": self.optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def learn(self, batches: Iterator[Examples], accelerator: str) -> None:
        fit(self, batches, self.steps, accelerator, clip=0.3)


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
        with one_blas_thread():
            yield
    finally:
        torch.set_num_threads(threads)


def fit(
    module: LightningModule, batches: Iterator[Any], steps: int, accelerator: str, clip: float | None = None
) -> None:
    """Train in place, in this process, writing and printing nothing."""
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    with one_thread(), warnings.catch_warnings(), ExitStack() as setting_up:
        setting_up.enter_context(_SETTING_UP)
        warnings.filterwarnings("ignore", module="pytorch_lightning")
        trainer = Trainer(
            accelerator=device(accelerator),
            devices=1,
            plugins=[LightningEnvironment()],  # or it takes a SLURM job's tasks for its own processes
            callbacks=[LambdaCallback(on_train_start=lambda *_: setting_up.close()), *_keeping_sigterm_handler()],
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


def _keeping_sigterm_handler() -> list[Callback]:
    """Lightning wraps the caller's handler in its own. Prefect would then take a cancelled run for a crashed one."""
    handler = signal.getsignal(signal.SIGTERM)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        return []
    return [LambdaCallback(on_train_start=lambda *_: signal.signal(signal.SIGTERM, handler))]
