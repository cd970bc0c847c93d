"""The mass models: the default one, a formula, published equations, and a recalibrated one.

`fitting.py` turns the arguments of `fit` into a specification, which is fitted to a table and gives a `Model`.
"""
