"""The forecaster: a small LSTM over a bank of filters, pretrained on simulated series."""

from importlib.resources import files

WEIGHTS = files(__name__) / "weights.safetensors"
