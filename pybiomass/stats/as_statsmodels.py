"""A fitted regression as statsmodels' own result object."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError
from pybiomass.stats.regression import Regression

_RIDGE = 1e-8  # statsmodels cannot hold a singular covariance


def as_statsmodels(fit: Regression) -> Any:
    """`OLS` results, or `MixedLM` results built at our optimum, which statsmodels' own search often misses."""
    from statsmodels.regression.linear_model import OLS
    from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMParams, VCSpec

    if fit.robust or not fit.exact:
        raise InputError("statsmodels has no counterpart of a robust fit, or of one to batched or censored weights.")
    y, x = pd.Series(fit.observed, name=fit.formula.response.label), pd.DataFrame(fit.x, columns=fit.design.fixed_names)
    if not fit.mixed:
        return OLS(y, x).fit()
    parts, basis = fit.problem.rows.groups, fit.problem.z_bases[0]
    factors = [factor[0] for factor in fit.factors]
    if len(parts) == 1:
        z = pd.DataFrame(parts[0].z @ np.linalg.inv(basis), columns=fit.design.effect_names[0])
        model = MixedLM(y, x, np.array(parts[0].names)[parts[0].codes], exog_re=z)
        cov = basis @ (factors[0] @ factors[0].T + _RIDGE * np.eye(len(basis))) @ basis.T
        start = MixedLMParams.from_components(fit.beta, cov_re=cov)
    else:
        # Crossed groups go in as variance components of one all-embracing group. Those are independent, so
        # correlated effects go in along their principal axes.
        names, columns, matrices, variances = [], [], [], []
        for part, factor, index in zip(parts, factors, fit.problem.order, strict=True):
            axes, sizes, _ = np.linalg.svd(factor)
            levels, name = fit.design.group_levels[index], fit.formula.groupings[index].name
            for number, (axis, size) in enumerate(zip(axes.T, sizes, strict=True), 1):
                names.append(name if len(sizes) == 1 else f"{name} axis {number}")
                columns.append([levels])
                matrices.append([(part.codes[:, None] == np.arange(len(levels))) * (part.z @ axis)[:, None]])
                variances.append(size**2 + _RIDGE)
        model = MixedLM(y, x, np.zeros(len(y)), exog_vc=VCSpec(names, columns, matrices))
        start = MixedLMParams.from_components(fit.beta, cov_re=np.zeros((0, 0)), vcomp=np.array(variances))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it takes no step, and so complains that it has not converged
        result = model.fit(start, reml=fit.structure.reml, method="bfgs", maxiter=0)
    result._results.converged = True
    return result
