"""The Muon optimiser (Jordan et al., 2024). PyTorch's own works in bfloat16, which most processors only emulate."""

from typing import Any

import torch

MOMENTUM = 0.95
NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # the paper's coefficients


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    x: torch.Tensor = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x


class Muon(torch.optim.Optimizer):
    """With weight decay, and steps as large as AdamW's at the same rate (Liu et al., 2025)."""

    def __init__(self, network: torch.nn.Module, rate: float, decay: float) -> None:
        super().__init__(network.parameters(), {"lr": rate, "weight_decay": decay})

    def step(self, closure: Any = None) -> Any:
        loss, (group,) = closure(), self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            direction = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            update = 0.2 * max(weight.shape) ** 0.5 * _orthogonalised(direction) + group["weight_decay"] * weight.data
            weight.data -= group["lr"] * update
        return loss
