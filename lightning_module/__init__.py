"""The forecaster: a small LSTM over a bank of Kalman filters, pretrained on real and simulated panels."""

from importlib.resources import files

WEIGHTS = files(__name__) / "weights.safetensors"
