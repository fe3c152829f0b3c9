"""The forecaster: a small LSTM over a bank of filters, pretrained on simulated series."""
