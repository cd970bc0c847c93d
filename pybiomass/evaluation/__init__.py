"""How good a model is on what it has not seen: cross-validation, learning curves, metrics and comparisons."""
