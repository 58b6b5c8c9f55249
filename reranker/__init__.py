"""Signals, models, training, metrics and evaluation. Internal: use `askalike`."""
