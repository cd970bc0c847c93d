"""Regression numerics: formulas, least squares, mixed models, intervals and folds. Nothing here knows of images.

`fitting.py` is the way in. It takes `Observations`, and gives a `Regression`: a `Line` or a `MixedRegression`.
"""
