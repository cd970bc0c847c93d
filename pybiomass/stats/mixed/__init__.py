"""Linear mixed models, fitted as lme4 fits them.

`problem.py` lays out the matrices, `deviance.py` is the likelihood, and `optimise.py` searches it. `fit.py` holds what
was found, `statsmodels_model.py` checks it, and `regression.py` offers it as a `Regression`.
"""
