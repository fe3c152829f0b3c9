"""The layers that read a window. Each turns batch x steps x inputs into batch x `width`."""

import torch
from torch import Tensor, nn


class Dense(nn.Sequential):
    """The hidden layer of a multilayer perceptron: the whole window into sigmoid units."""

    def __init__(self, window: int, inputs: int, units: int) -> None:
        super().__init__(nn.Flatten(), nn.Linear(window * inputs, units), nn.Sigmoid())
        self.width = units


class Lstm(nn.Module):
    def __init__(
        self, inputs: int, units: int, layers: int = 1, dropout: float = 0, bidirectional: bool = False
    ) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, units, layers, batch_first=True, dropout=dropout, bidirectional=bidirectional)
        self.dropout, self.directions, self.width = nn.Dropout(dropout), 1 + bidirectional, units * (1 + bidirectional)

    def forward(self, windows: Tensor) -> Tensor:
        _, (last, _) = self.lstm(windows)
        read: Tensor = self.dropout(last[-self.directions :].transpose(0, 1).flatten(1))
        return read


class OneStepLstm(nn.Module):
    """An LSTM given the whole window as one time step. It starts empty, so it has nothing to forget or feed back."""

    def __init__(self, window: int, inputs: int, units: int) -> None:
        super().__init__()
        self.gates, self.width = nn.Linear(window * inputs, 3 * units), units
        nn.init.zeros_(self.gates.bias)

    def forward(self, windows: Tensor) -> Tensor:
        input_gate, candidate, output_gate = self.gates(windows.flatten(1)).chunk(3, 1)
        return torch.sigmoid(output_gate) * torch.tanh(torch.sigmoid(input_gate) * torch.tanh(candidate))


class Janet(nn.Module):
    """An LSTM with a forget gate only: van der Westhuizen and Lasenby (2018), with their beta of 1."""

    def __init__(self, window: int, inputs: int, units: int) -> None:
        super().__init__()
        self.incoming, self.recurrent = nn.Linear(inputs, 2 * units), nn.Linear(units, 2 * units, bias=False)
        self.width = units
        with torch.no_grad():  # chrono initialisation (Tallec and Ollivier, 2018): memories of every length
            self.incoming.bias[:units].uniform_(1, window - 1).log_()

    def forward(self, windows: Tensor) -> Tensor:
        cell = windows.new_zeros(len(windows), self.width)
        for step in self.incoming(windows).unbind(1):
            forget, candidate = (step + self.recurrent(cell)).chunk(2, 1)
            cell = torch.sigmoid(forget) * cell + torch.sigmoid(1 - forget) * torch.tanh(candidate)
        return cell


class IndRnn(nn.Module):
    """An independently recurrent network (Li et al., 2018): each unit feeds back to itself alone."""

    def __init__(self, window: int, inputs: int, units: int) -> None:
        super().__init__()
        self.incoming, self.recurrent = nn.Linear(inputs, units), nn.Parameter(torch.rand(units))
        self.width, self.limit = units, 2 ** (1 / window)  # no state can more than double over the window

    def forward(self, windows: Tensor) -> Tensor:
        state, recurrent = windows.new_zeros(len(windows), self.width), self.recurrent.clamp(-self.limit, self.limit)
        for step in self.incoming(windows).unbind(1):
            state = torch.relu(torch.addcmul(step, recurrent, state))
        return state
