"""statsmodels' results of a mixed model, as users get them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import patsy
from statsmodels.regression.mixed_linear_model import MixedLMResultsWrapper
from statsmodels.stats.contrast import ContrastResults

from pybiomass.errors import InputError, listed
from pybiomass.stats.mixed import inference
from pybiomass.stats.mixed.fit import MixedFit
from pybiomass.stats.mixed.sparse_equations import SparseEquations
from pybiomass.stats.results import PredictsFromTables


class MixedResults(PredictsFromTables, MixedLMResultsWrapper):
    """statsmodels' MixedLM results, with the tests of `tidy`: Student's t on Satterthwaite's degrees of freedom.

    As always in statsmodels, `predict` gives the fixed part alone, on the formula's scale.
    """

    @property
    def _ours(self) -> MixedFit:
        return self.model.ours

    def predict(self, exog: Any = None, **options: Any) -> Any:
        """The fixed part, for a table of the formula's columns."""
        return self._results.predict(self.fixed_matrix(exog), **options)

    @property
    def fittedvalues(self) -> pd.Series:
        return pd.Series(self._results.fittedvalues / np.sqrt(self.observations.case_weights))

    @property
    def resid(self) -> pd.Series:
        return self.observations.observed - self.fittedvalues

    @property
    def aic(self) -> float:
        return 2 * self._n_parameters - 2 * self.llf

    @property
    def bic(self) -> float:
        return np.log(self.nobs) * self._n_parameters - 2 * self.llf

    @property
    def _n_parameters(self) -> int:
        return self.k_fe + len(self._ours.theta) + 1

    def _fixed_tests(self, alpha: float = 0.05) -> pd.DataFrame:
        return inference.t_tests(self._ours, np.eye(self.k_fe), 1 - alpha).set_axis(self.fe_params.index)

    @property
    def pvalues(self) -> pd.Series:
        """Missing for the variances, for which a Wald test is not valid."""
        return self._fixed_tests()["p_value"].reindex(self.params.index).rename(None)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        limits = self._fixed_tests(alpha)[["conf_low", "conf_high"]]
        return limits.reindex(self.params.index).set_axis([0, 1], axis=1)

    def t_test(self, r_matrix: Any) -> ContrastResults:
        """Test contrasts of the fixed effects: a matrix, or text such as "log(area_px) = 1.5"."""
        contrasts, null = self._hypothesis(r_matrix)
        tests = inference.t_tests(self._ours, contrasts, 0.95)
        effect = tests["estimate"].to_numpy()
        error = tests["std_error"].to_numpy()
        return ContrastResults(effect=effect, sd=error, t=(effect - null) / error, df_denom=tests["df"].to_numpy())

    def f_test(self, r_matrix: Any) -> ContrastResults:
        """Test several contrasts of the fixed effects together."""
        contrasts, null = self._hypothesis(r_matrix)
        if np.linalg.matrix_rank(contrasts) < len(contrasts):
            raise InputError("Some of these contrasts follow from the others. Leave those out.")
        test = inference.f_test(self._ours, contrasts, null)
        return ContrastResults(F=test.statistic, df_num=test.num_df, df_denom=test.den_df)

    def _hypothesis(self, r_matrix: Any) -> tuple[np.ndarray, np.ndarray]:
        """The contrasts of the fixed effects, and the values that they are tested against."""
        names = list(self.fe_params.index)
        if isinstance(r_matrix, np.ndarray) and not r_matrix[..., len(names) :].any():
            r_matrix = r_matrix[..., : len(names)]  # columns of zeros for the variances
        try:
            constraint = patsy.DesignInfo(names).linear_constraint(r_matrix)
        except (patsy.PatsyError, ValueError) as error:
            raise InputError(f"The contrast cannot be read. It may name the terms {listed(names)}. {error}") from error
        return constraint.coefs, constraint.constants[:, 0]

    def summary(self, *arguments: Any, alpha: float = 0.05, **options: Any) -> Any:
        summary = self._results.summary(*arguments, alpha=alpha, **options)
        table = summary.tables[1].rename(columns={"z": "t", "P>|z|": "P>|t|"})
        tests = self._fixed_tests(alpha)[["p_value", "conf_low", "conf_high"]]
        table.iloc[: self.k_fe, 3:] = tests.map("{:.3f}".format).to_numpy()
        summary.tables[1] = table
        summary.add_text("The tests and intervals use Satterthwaite's degrees of freedom.")
        return summary


class SparseMixedResults(MixedResults):
    """Those of a `SparseMixedLM`. statsmodels' own methods for the random effects need dense matrices."""

    @property
    def _equations(self) -> SparseEquations:
        return self.model.equations(self._results.params_object.vcomp)

    @property
    def _effects(self) -> np.ndarray:
        return self._equations.random_effects(self._results.fe_params)

    @property
    def random_effects(self) -> dict[Any, pd.Series]:
        [group] = self.model.group_labels
        return {group: pd.Series(self._effects, self._results._expand_re_names(0))}

    @property
    def random_effects_cov(self) -> dict[Any, pd.DataFrame]:
        [group] = self.model.group_labels
        names = self._results._expand_re_names(0)
        return {group: pd.DataFrame(self.scale * self._equations.effects_covariance(), names, names)}

    @property
    def fittedvalues(self) -> pd.Series:
        scaled = self.model.exog @ self._results.fe_params + self.model._aex_r[0] @ self._effects
        return pd.Series(scaled / np.sqrt(self.observations.case_weights))
