"""The LSTM, and the loss that it learns from."""

import torch
from scipy.special import ndtr
from torch import Tensor, nn

from footfall.distribution.quantiles import FADING, MIDDLE, SCORES, STEP
from footfall.lightning_module.bank import FILTERS
from footfall.lightning_module.inputs import ASKED, PAST, TERMS, Batch

WIDTH, HEAD, TOLD = 64, 128, 16


def _with_one(features: Tensor) -> Tensor:
    """A constant input stands in for biases, so that every weight is a matrix, as the Muon optimiser needs."""
    return nn.functional.pad(features, (0, 1), value=1.0)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(PAST + 1, WIDTH, bias=False), nn.SiLU())
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True, bias=False)
        self.tell = nn.Linear(2 * WIDTH, TOLD, bias=False)
        self.recall = nn.Linear(2 * WIDTH + TOLD, HEAD, bias=False)
        self.ask = nn.Linear(ASKED + 1, HEAD, bias=False)
        self.head = nn.Sequential(nn.SiLU(), nn.Linear(HEAD, HEAD, bias=False), nn.SiLU())
        self.out = nn.Linear(HEAD, FILTERS + TERMS + 2 * MIDDLE + 2, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """For each series and question: quantiles in logs, and the share of the error that persists."""
        embedded = self.embed(_with_one(batch.past))
        memory = torch.cat([embedded, self.lstm(embedded)[0]], dim=2).index_select(1, batch.origins)
        told = torch.einsum("ij,jtk->itk", batch.crowd, self.tell(memory))
        recalled = self.recall(torch.cat([memory, told], dim=2))
        asked = self.ask(_with_one(batch.asked)).unflatten(1, (len(batch.origins), -1))
        out = self.out(self.head((asked + recalled[:, :, None]).flatten(1, 2))).float()

        weights, terms, shift, steps, persistence = out.split([FILTERS, TERMS, 1, 2 * MIDDLE, 1], dim=2)
        unit = batch.unit[..., None]
        blend = (weights.softmax(2) * batch.candidates).sum(2, True) + 0.5 * (terms * batch.terms).sum(2, True)
        # Quantiles are built from positive steps, so they cannot cross.
        ladder = nn.functional.pad((steps.clamp(max=4) - 0.5).exp().cumsum(2), (1, 0))
        spread = (0.3 * shift + ladder - ladder[..., MIDDLE, None]) * unit
        return batch.anchor[..., None] + blend + spread, persistence[..., 0].sigmoid()


def pooled(one: Tensor, other: Tensor) -> Tensor:
    """The quantiles of an even mixture of two forecasts: the more they disagree, the wider it is."""
    values, scores = torch.cat([one, other], 2).sort().values, one.new_tensor(SCORES).expand_as(one)
    chance = sum(torch.special.ndtr(_along(values, knots, scores)) for knots in (one, other)) / 2
    return _along(scores, torch.special.ndtri(chance), values)


def _along(x: Tensor, xs: Tensor, ys: Tensor) -> Tensor:
    """Straight lines through rising points, and on beyond both ends."""
    below = (torch.searchsorted(xs, x.contiguous()) - 1).clamp(0, xs.shape[2] - 2)
    slope = ys.diff() / xs.diff().clamp(min=1e-9)
    return ys.gather(2, below) + (x - xs.gather(2, below)) * slope.gather(2, below)


def loss(quantiles: Tensor, persistence: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The quantiles' pinball loss, and the Gaussian copula's loss over each pair of questions."""
    scored = ~batch.truth.isnan()
    truth, anchor = batch.truth.nan_to_num()[..., None], batch.anchor[..., None]
    typical, unit = 8 * batch.typical[..., None], 3 * batch.unit[..., None]

    def eased(logs: Tensor) -> Tensor:
        """Mostly in units, as people count errors. Any rising function leaves the best quantiles where they are."""
        a, b = (logs.clamp(max=9).exp() - anchor.exp()) / typical, (logs - anchor) / unit
        return 3 * a.sign() * a.abs().log1p() + 0.5 * b.sign() * b.abs().log1p() + 1e-3 * b

    miss = eased(truth) - eased(quantiles)
    pinball = (miss * (quantiles.new_tensor(ndtr(SCORES)) - (miss < 0).float())).mean(2)

    knots = quantiles.detach()
    score = ((truth - knots[..., :-1]) / (knots.diff() + 1e-6)).clamp(0, 1).sum(2) * STEP + SCORES[0]
    a, b, near, far = score[:, ::2], score[:, 1::2], batch.ahead[::2], batch.ahead[1::2]
    r = 0.98 * (persistence[:, ::2] * persistence[:, 1::2] + 1e-9).sqrt() * (near / far) ** FADING
    joint = (1 - r**2).log() + (r**2 * (a**2 + b**2) - 2 * r * a * b) / (1 - r**2)
    paired, total = scored[:, ::2] & scored[:, 1::2] & (far > near), scored.sum().clamp(min=1)
    return (pinball * scored).sum() / total, (joint * paired).sum() / total
