"""The LSTM, and the loss that it learns from."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from footfall.distribution.quantiles import FADING, MIDDLE, SCORES, STEP
from footfall.lightning_module.inputs import CANDIDATES, HORIZON_FEATURES, PAST_FEATURES, TERMS, Batch

MEMORY, WIDTH = 64, 128  # of the LSTM and of the layers after it; the time that retraining takes limits them
HEADS, KEY, VALUE = 2, 8, 16


def _norm(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])


class Linear(nn.Linear):
    """On a processor it works as a 1 x 1 convolution, for which PyTorch has kernels that are up to twice as fast.

    A bias is the weights' last column, so that every parameter is a matrix, as the Muon optimiser needs.
    """

    def __init__(self, inputs: int, outputs: int, bias: bool = False) -> None:
        super().__init__(inputs + bias, outputs, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        inputs = input.shape[-1]
        weight, bias = self.weight[:, :inputs], self.weight[:, inputs] if inputs < self.in_features else None
        if not input.is_cpu:
            return functional.linear(input, weight, bias)
        image = input.flatten(1, -2)[:, None].permute(0, 3, 1, 2)
        return functional.conv2d(image, weight[..., None, None], bias).permute(0, 2, 3, 1).view(*input.shape[:-1], -1)


class PanelAttention(nn.Module):
    """Each series reads the same query of the others in its panel, matched by state and by past errors."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.match = Linear(width, HEADS * (2 * KEY + 1))
        self.value, self.out = Linear(width, HEADS * VALUE), Linear(HEADS * VALUE, width)

    def forward(self, state: Tensor, x: Tensor, batch: Batch) -> Tensor:
        """`state` is series x origins x width, and `x` has the queries of each origin as a third axis."""
        query, key, gain = self.match(_norm(state)).unflatten(2, (HEADS, -1)).split([KEY, KEY, 1], 3)
        signature = batch.signature[:, :, None].expand(-1, -1, HEADS, -1)
        query, key = torch.cat([query / KEY, 3 * gain * signature], 3), torch.cat([key, signature], 3)
        scores = torch.einsum("iohk,johk->ohij", query, key)
        weights = scores.masked_fill(batch.panel[:, None] != batch.panel, -torch.inf).softmax(3)
        values = self.value(_norm(x)).unflatten(3, (HEADS, -1))
        read: Tensor = self.out(torch.einsum("ohij,joqhv->ioqhv", weights, values).flatten(3))
        return read


class Network(nn.Module):
    """An LSTM reads the past. Two residual blocks, with attention between them, then answer each query."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = Linear(PAST_FEATURES, MEMORY, bias=True)
        self.lstm = nn.LSTM(MEMORY, MEMORY, batch_first=True, bias=False)
        self.state = Linear(PAST_FEATURES + MEMORY, WIDTH)
        self.horizon = Linear(HORIZON_FEATURES, WIDTH, bias=True)
        self.blocks = nn.ModuleList(
            nn.Sequential(Linear(WIDTH, WIDTH), nn.SiLU(inplace=True), Linear(WIDTH, WIDTH)) for _ in range(2)
        )
        self.attention = PanelAttention(WIDTH)
        self.out = Linear(WIDTH, CANDIDATES + TERMS + 2 * MIDDLE + 2)
        nn.init.zeros_(self.out.weight)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self.answer(self.read(batch.past), batch)

    def read(self, past: Tensor) -> Tensor:
        """The LSTM's memory after each month."""
        memory: Tensor = self.lstm(functional.silu(self.embed(past)))[0]
        return memory

    def answer(self, memory: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """For each series and query: quantiles in logs, and the share of the error that persists."""
        at_origins = [t.gather(1, batch.origins[..., None].expand(-1, -1, t.shape[2])) for t in (batch.past, memory)]
        state = self.state(torch.cat(at_origins, 2))
        x = self.horizon(batch.horizon_features).unflatten(1, (state.shape[1], -1)) + state[:, :, None]
        x = self.blocks[0](_norm(x)).add_(x)
        x = self.attention(state, x, batch).add_(x)
        x = self.blocks[1](_norm(x)).add_(x)
        out = 0.5 * self.out(_norm(x)).flatten(1, 2)

        weights, terms, shift, steps, persistence = out.split([CANDIDATES, TERMS, 1, 2 * MIDDLE, 1], dim=2)
        blend = (weights.softmax(2) * batch.candidates).sum(2, True) + 0.5 * (terms * batch.terms).sum(2, True)
        # Quantiles are built from positive steps, so they cannot cross.
        ladder = functional.pad((steps.clamp(max=4) - 0.5).exp().cumsum(2), (1, 0))
        spread = (0.3 * shift + ladder - ladder[..., MIDDLE, None]) * batch.log_scale[..., None]
        return batch.anchor[..., None] + blend + spread, persistence[..., 0].sigmoid()


def pair() -> nn.ModuleList:
    """Two networks from different random starts. They err differently, so their pool is better than either."""
    return nn.ModuleList([Network(), Network()])


def pooled(one: Tensor, other: Tensor) -> Tensor:
    """The quantiles of a linear opinion pool, an even mixture of two forecasts: it widens where they disagree."""
    values, scores = torch.cat([one, other], 2).sort().values, one.new_tensor(SCORES).expand_as(one)
    chance = sum(torch.special.ndtr(_interpolate(values, knots, scores)) for knots in (one, other)) / 2
    return _interpolate(scores, torch.special.ndtri(chance), values)


def _interpolate(x: Tensor, xs: Tensor, ys: Tensor) -> Tensor:
    """Straight lines through rising points, and on beyond both ends."""
    below = (torch.searchsorted(xs, x.contiguous()) - 1).clamp(0, xs.shape[2] - 2)
    slope = ys.diff() / xs.diff().clamp(min=1e-9)
    return ys.gather(2, below) + (x - xs.gather(2, below)) * slope.gather(2, below)


def pinball_loss(quantiles: Tensor, truth: Tensor, batch: Batch) -> Tensor:
    """For each series and query, 0 where it is not scored."""
    anchor, unit_scale, log_scale = (
        batch.anchor[..., None],
        8 * batch.unit_scale[..., None],
        3 * batch.log_scale[..., None],
    )

    def compressed(logs: Tensor) -> Tensor:
        """Mostly in units, as people count errors. Any rising function leaves the best quantiles where they are."""
        a, b = (logs.clamp(max=9).exp() - anchor.exp()) / unit_scale, (logs - anchor) / log_scale
        return 3 * a.sign() * a.abs().log1p() + 0.5 * b.sign() * b.abs().log1p() + 1e-3 * b

    scores = STEP * torch.arange(-MIDDLE, MIDDLE + 1, device=truth.device)
    miss = compressed(truth.nan_to_num()[..., None]) - compressed(quantiles)
    weight = (scores**2 / 8).exp()  # the outer quantiles are seldom passed, and would otherwise learn slowly
    chances: Tensor = torch.special.ndtr(scores)
    return (miss * (chances - (miss < 0).float()) * weight).mean(2) * ~truth.isnan()


def copula_loss(quantiles: Tensor, persistence: Tensor, truth: Tensor, batch: Batch) -> Tensor:
    """The Gaussian copula's deviance for each series and pair of queries, 0 where it is not scored."""
    knots = quantiles.detach()
    score = ((truth.nan_to_num()[..., None] - knots[..., :-1]) / (knots.diff() + 1e-6)).clamp(0, 1).sum(2)
    score = STEP * (score - MIDDLE)
    a, b, near, far = score[:, ::2], score[:, 1::2], batch.ahead[:, ::2], batch.ahead[:, 1::2]
    r = 0.98 * (persistence[:, ::2] * persistence[:, 1::2] + 1e-9).sqrt() * (near / far) ** FADING
    deviance = (1 - r**2).log() + (r**2 * (a**2 + b**2) - 2 * r * a * b) / (1 - r**2)
    return deviance * (~(truth[:, ::2] + truth[:, 1::2]).isnan() & (far > near))
