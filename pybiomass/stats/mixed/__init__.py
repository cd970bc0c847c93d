"""Linear mixed models, fitted as lme4 fits them.

`problem.py` lays out the matrices, and `structure.py` finds where they are sparse. `elimination.py` factors them,
`deviance.py` is the likelihood, and `optimise.py` searches it. `fit.py` holds what was found, with the effects of
`solution.py`. `statsmodels_model.py` checks it, and `regression.py` offers it as a `Regression`.
"""
