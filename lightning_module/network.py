"""The LSTM, and how it learns."""

import os
import torch
from pytorch_lightning import LightningModule
from scipy.special import ndtr
from torch import Tensor, nn

from footfall.forecasting.distribution import FADING, MIDDLE, SCORES, STEP
from footfall.lightning_module.bank import FILTERS
from footfall.lightning_module.inputs import Batch

QUANTILES = ndtr(SCORES)
PAST, ASKED, TERMS = 3 * FILTERS + 41, FILTERS + 29, 10


def _layers(*sizes: int) -> list[nn.Module]:
    return [part for pair in zip(sizes, sizes[1:]) for part in (nn.Linear(*pair, bias=False), nn.SiLU())]


def _with_one(*parts: Tensor) -> Tensor:
    return torch.cat([*parts, torch.ones_like(parts[0][..., :1])], dim=-1)


class Network(nn.Module):
    def __init__(self, width: int = 64, head: int = 128, crowd: int = 16) -> None:
        super().__init__()
        self.embed = nn.Sequential(*_layers(PAST + 1, width))
        self.lstm = nn.LSTM(width, width, batch_first=True, bias=False)
        self.tell = nn.Linear(2 * width, crowd, bias=False)
        self.recall = nn.Linear(2 * width + crowd, head, bias=False)
        self.ask = nn.Linear(ASKED + 1, head, bias=False)
        self.head = nn.Sequential(nn.SiLU(), *_layers(head, head))
        self.out = nn.Linear(head, FILTERS + TERMS + len(QUANTILES) + 1, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with torch.autocast("cpu", enabled=False):
            embedded = self.embed(_with_one(batch.past))
            memory = torch.cat([embedded, self.lstm(embedded)[0]], dim=2)
            memory = memory.index_select(1, batch.origins)
            told = torch.einsum("ij,jtk->itk", batch.crowd, self.tell(memory))
            recalled = self.recall(torch.cat([memory, told], dim=2))
            asked = self.ask(_with_one(batch.asked)).unflatten(1, (len(batch.origins), -1))
            out = self.out(self.head((asked + recalled[:, :, None]).flatten(1, 2))).float()
        weights, terms, shift, steps, persistence = out.split([FILTERS, TERMS, 1, 2 * MIDDLE, 1], dim=2)
        unit = batch.unit[..., None]
        median = (weights.softmax(2) * batch.candidates).sum(2, True) + 0.5 * (terms * batch.terms).sum(2, True)
        steps = (steps.clamp(max=4) - 0.5).exp() * unit
        ladder = torch.ones(MIDDLE, MIDDLE, device=out.device)
        ladder = torch.block_diag(-ladder.tril(), ladder.new_zeros(0, 1), ladder.triu())
        return batch.anchor[..., None] + median + 0.3 * shift * unit + steps @ ladder, persistence[..., 0].sigmoid()


def loss(quantiles: Tensor, persistence: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    scored = ~batch.truth.isnan()
    truth, anchor = batch.truth.nan_to_num()[..., None], batch.anchor[..., None]
    levels = quantiles.new_tensor(QUANTILES)
    typical, unit = 8 * batch.typical[..., None], 3 * batch.unit[..., None]

    def eased(logs: Tensor) -> Tensor:
        a, b = (logs.clamp(max=9).exp() - anchor.exp()) / typical, (logs - anchor) / unit
        return 3 * a.sign() * a.abs().log1p() + 0.5 * b.sign() * b.abs().log1p() + 1e-3 * b

    miss = eased(truth) - eased(quantiles)
    pinball = (miss * (levels - (miss.detach() < 0).float())).mean(2)
    with torch.no_grad():
        score = ((truth - quantiles[..., :-1]) / (quantiles.diff() + 1e-6)).clamp(0, 1).sum(2) * STEP + SCORES[0]
        a, b = score[:, ::2], score[:, 1::2]
        near, far = batch.ahead[::2], batch.ahead[1::2]
        paired = scored[:, ::2] & scored[:, 1::2] & (far > near)
    r = 0.98 * (persistence[:, ::2] * persistence[:, 1::2]).sqrt() * (near / far) ** FADING
    joint = (1 - r**2).log() + (r**2 * (a**2 + b**2) - 2 * r * a * b) / (1 - r**2)
    total = scored.sum().clamp(min=1)
    return (pinball * scored).sum() / total, (joint * paired).sum() / total
