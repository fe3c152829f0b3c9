"""The architecture and the training schedule of a windowed network. Importing it does not load PyTorch."""

from dataclasses import dataclass
from typing import Literal


@dataclass
class WindowedConfig:
    cell: Literal["dense", "one-step", "lstm", "bilstm", "janet", "indrnn"]
    window: int  # past steps that it reads
    units: int
    layers: int = 1
    dropout: float = 0
    relu: bool = False  # on the output
    direct: bool = False  # the whole horizon at once; otherwise recursive: one step, fed back
    differenced: bool = False
    drivers: bool = True
    logarithmic: bool = False  # the mean squared error is that of logarithms
    rate: float = 0.001  # the learning rate
    momentum: float = 0  # of plain gradient descent; without it, Adam
    epochs: int = 10
    batch: int = 32
    updates: tuple[int, int] = (500, 3000)  # fewest and most: ten epochs teach a short series nothing
    goal: float = -1  # a training loss at which to stop
