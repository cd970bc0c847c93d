"""statsmodels' MixedLM, with our search as its optimiser.

statsmodels' own searches often stop short of the optimum, or wander off a singular one. At the optimum, it works out
the fixed effects, σ and the likelihood from the rows, with none of our code. That is the check on our solver.

With several groupings it needs a dense column for each level. Where those are many, SciPy's sparse solver stands in.
"""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.base.model import LikelihoodModel
from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMParams, VCSpec
from statsmodels.tools.sm_exceptions import ModelWarning

from pybiomass.stats.design import Groups
from pybiomass.stats.mixed.fit import SINGULAR, MixedFit
from pybiomass.stats.mixed.inference import LEAST_CURVATURE
from pybiomass.stats.mixed.problem import dense_z, sparse_z
from pybiomass.stats.mixed.sparse_equations import SparseEquations
from pybiomass.stats.results import agrees

_OPTIMISER = "profiled_newton"
_MOST_DENSE_CELLS = 100_000  # rows × random effects
_MOST_DENSE_CELLS_WITH_PRIOR = 2_000_000
_LIKELIHOOD_TOLERANCE = 1e-3
_LIKELIHOOD_TOLERANCE_PER_ROW = 1e-7  # raising a variance of zero to SINGULAR² costs up to a tenth of this


class _WithOwnOptimiser(LikelihoodModel):
    """MixedLM.fit does not pass `extra_fit_funcs` on to its base class, so this one stands between them, and does."""

    def fit(self, *arguments: Any, **options: Any) -> Any:
        return super().fit(*arguments, extra_fit_funcs={_OPTIMISER: self.optimise}, **options)


class ProfiledMixedLM(MixedLM, _WithOwnOptimiser):
    """The mixed model of a `MixedFit`.

    Its predictors are in the formula's own units or, if `standardized`, in the solver's. MixedLM takes no case weights,
    so each row is scaled by the root of its own.
    """

    def __init__(self, ours: MixedFit, standardized: bool = False) -> None:
        self.ours = ours
        self.standardized = standardized
        observations = ours.observations
        root = np.sqrt(observations.case_weights)[:, None]
        rows = ours.problem.rows if standardized else observations.matrices
        y = pd.Series(ours.response.values * root[:, 0], name=observations.formula.response.label)
        x = pd.DataFrame(rows.x * root, columns=observations.design.fixed_names, copy=False)
        if len(rows.groups) == 1:
            grouping = ours.problem.groupings[0]
            z = pd.DataFrame(rows.groups[0].z * root, columns=grouping.terms, copy=False)
            labels = np.array(grouping.levels, object)[rows.groups[0].codes]
            super().__init__(y, x, labels, exog_re=z)
        else:
            super().__init__(y, x, np.zeros(len(y), int), exog_vc=self._variance_components(root))

    def _variance_components(self, root_weights: np.ndarray) -> VCSpec:
        """Several groupings, as statsmodels takes them: variance components of one group that holds every row.

        Those are independent, so correlated effects go in along their principal axes.
        """
        problem = self.ours.problem
        names = []
        level_names = []
        matrices = []
        for grouping, groups, factor in zip(problem.groupings, problem.rows.groups, self.ours.factors, strict=True):
            axes = np.linalg.svd(factor[0]).U.T
            for number, axis in enumerate(axes, start=1):
                names.append(grouping.name if len(axes) == 1 else f"{grouping.name} axis {number}")
                level_names.append([grouping.levels])
                along_axis = groups._replace(z=groups.z @ axis[:, None] * root_weights)
                matrices.append([self._z_matrix(along_axis, len(grouping.levels))])
        return VCSpec(names, level_names, matrices)

    def _z_matrix(self, groups: Groups, levels: int) -> Any:
        return dense_z(groups, levels)

    def fit(self) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ModelWarning)  # of any small variance; `diagnose` reports a singular fit
            return super().fit(reml=self.ours.structure.reml, method=_OPTIMISER)

    def optimise(self, *_: Any, **__: Any) -> tuple[np.ndarray, dict[str, bool]]:
        """Our search's optimum. statsmodels takes it as the roots of the variances."""
        self.optimum = self.ours.optimum
        factors = [_away_from_singular(factor) for factor in self.ours.structure.factors(self.optimum.theta)]
        if self.k_vc:
            roots = np.sqrt(self._variance_parameters(factors)[0])
        else:
            lower = np.linalg.qr((self._z_basis @ factors[0][0]).T).R.T
            roots = lower[np.tril_indices(self.k_re)]
        return roots, {"converged": bool(self.optimum.converged[0])}

    def get_fe_params(self, cov_re: np.ndarray, vcomp: np.ndarray, tol: float = 0.0) -> Any:
        """statsmodels' default `tol` takes a variance under 1e-10 for an infinite one, in any unit."""
        return super().get_fe_params(cov_re, vcomp, tol)

    def loglike(self, params: Any, profile_fe: bool = True) -> float:
        """statsmodels' likelihood, less the effect of scaling the rows by their case weights."""
        return self._scaled_loglike(params, profile_fe) + np.log(self.ours.observations.case_weights).sum() / 2

    def _scaled_loglike(self, params: Any, profile_fe: bool) -> float:
        return super().loglike(params, profile_fe)

    def hessian(self, params: Any) -> tuple[np.ndarray, bool]:
        """The Hessian at the optimum, and whether it is singular. `fit` inverts it for the standard errors.

        As in lme4, the fixed effects' are those at the fitted variances.
        """
        information = np.zeros((len(self.data.param_names),) * 2)
        fixed = slice(None, self.k_fe)
        variances = slice(self.k_fe, None)
        information[fixed, fixed] = np.linalg.inv(self._fixed_covariance)
        information[variances, variances] = np.linalg.inv(self._covariance_of_variances())
        return -information, False

    def agrees_with_ours(self, results: Any) -> bool:
        """Whether statsmodels converged to our fixed effects, residual variance and likelihood."""
        ours = self.ours
        n = ours.observations.n
        beta = np.linalg.solve(self._x_basis, ours.beta)

        # statsmodels sees imputed responses as real, so their own variance is taken out of ours.
        rss = ours.solution.rss - ours.response.imputed_ss
        log_lik = ours.log_lik - ours.structure.df / 2 * np.log(rss / ours.solution.rss)
        if ours.structure.reml:
            log_lik -= np.log(np.abs(np.diag(self._x_basis))).sum()

        return bool(
            results.converged
            and agrees(results.fe_params, results.bse_fe, beta, self._fixed_covariance)
            and np.isclose(results.scale, rss / ours.structure.df, rtol=1e-4, atol=0)
            and abs(results.llf - log_lik) < _LIKELIHOOD_TOLERANCE + n * _LIKELIHOOD_TOLERANCE_PER_ROW
        )

    @property
    def _x_basis(self) -> np.ndarray:
        """What turns this model's fixed effects into the formula's."""
        return self.ours.observations.basis if self.standardized else np.eye(self.k_fe)

    @property
    def _z_basis(self) -> np.ndarray:
        """What turns the solver's random effects into this model's."""
        return np.eye(self.k_re) if self.standardized else self.ours.problem.groupings[0].basis

    @property
    def _fixed_covariance(self) -> np.ndarray:
        return self.ours.standardized_covariance if self.standardized else self.ours.covariance

    def _variance_parameters(self, factors: list[np.ndarray]) -> np.ndarray:
        """statsmodels' parameters for a batch of L's: the variances and covariances, in units of σ²."""
        if self.k_vc:
            return np.concatenate([np.linalg.svd(factor, compute_uv=False) ** 2 for factor in factors], axis=1)
        root = self._z_basis @ factors[0]
        rows, columns = np.tril_indices(self.k_re)
        return (root @ root.mT)[:, rows, columns]

    def _covariance_of_variances(self) -> np.ndarray:
        """Of `_variance_parameters`, by the delta method from θ. One that is held at zero has next to no variance."""
        theta = self.optimum.theta[0]
        step = 1e-5
        points = np.concatenate([theta + step * np.eye(len(theta)), theta - step * np.eye(len(theta))])
        above, below = np.split(self._variance_parameters(self.ours.structure.factors(points)), 2)
        curvature, axes = np.linalg.eigh(self.optimum.hessian[0])
        slopes = axes.T @ (above - below) / (2 * step)
        covariance = 2 * slopes.T @ (slopes / np.maximum(curvature, LEAST_CURVATURE)[:, None])
        return covariance + np.diag(1e-8 * np.diag(covariance) + 1e-100)  # so that it can be inverted


class SparseMixedLM(ProfiledMixedLM):
    """One with several groupings and many levels, whose matrices are never made dense."""

    _last_solved: tuple[np.ndarray, SparseEquations] | None = None

    def _z_matrix(self, groups: Groups, levels: int) -> Any:
        return sparse_z(groups, levels)

    def equations(self, vcomp: np.ndarray) -> SparseEquations:
        """At these variance components, in units of σ². `fit` asks for the same ones several times."""
        if self._last_solved is None or not np.array_equal(vcomp, self._last_solved[0]):
            variances = self._expand_vcomp(vcomp, 0)
            self._last_solved = vcomp.copy(), SparseEquations(self.exog, self.endog, self._aex_r[0], variances)
        return self._last_solved[1]

    def get_fe_params(self, cov_re: np.ndarray, vcomp: np.ndarray, tol: float = 0.0) -> Any:
        return self.equations(vcomp).fixed_effects(), False

    def get_scale(self, fe_params: np.ndarray, cov_re: np.ndarray, vcomp: np.ndarray) -> float:
        return self.equations(vcomp).scale(fe_params, self.reml)

    def _scaled_loglike(self, params: Any, profile_fe: bool) -> float:
        if not isinstance(params, MixedLMParams):
            params = MixedLMParams.from_packed(params, self.k_fe, self.k_re, self.use_sqrt, has_fe=False)
        equations = self.equations(params.vcomp)
        return equations.log_lik(equations.fixed_effects() if profile_fe else params.fe_params, self.reml)


def _away_from_singular(factor: np.ndarray) -> np.ndarray:
    """A root of the same covariance, with no SD under lme4's tolerance for zero. statsmodels has to invert it."""
    axes, sds, _ = np.linalg.svd(factor)
    return axes * np.maximum(sds, SINGULAR)[:, None, :]


def suits_statsmodels(fit: MixedFit) -> bool:
    """Whether statsmodels' own arithmetic is quick enough. The default model is slower to fit, so it allows more."""
    groupings = fit.problem.groupings
    cells = fit.observations.n * sum(grouping.size for grouping in groupings)
    most_cells = _MOST_DENSE_CELLS if fit.structure.prior is None else _MOST_DENSE_CELLS_WITH_PRIOR
    return len(groupings) == 1 or cells <= most_cells


def checked_results(fit: MixedFit, standardized: bool = False) -> Any | None:
    """statsmodels' results at our optimum; None if they do not agree with ours."""
    model = (ProfiledMixedLM if suits_statsmodels(fit) else SparseMixedLM)(fit, standardized)
    try:
        with np.errstate(all="ignore"):
            results = model.fit()
            return results if model.agrees_with_ours(results) else None
    except np.linalg.LinAlgError:
        return None
