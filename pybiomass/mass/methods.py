"""What a linear model says of itself in a Methods paragraph."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pybiomass import __version__
from pybiomass.mass.regressions import RegressionSet
from pybiomass.mass.size_choice import LEAST_GAIN, LEAST_STANDARD_ERRORS, LEAST_WEIGHINGS
from pybiomass.stats.gross_errors import FACTOR_FROM_ALL, FACTOR_FROM_TAXON, SDS_FROM_TAXON
from pybiomass.stats.regression import Regression
from pybiomass.stats.weighings import Weighings
from pybiomass.steps import LME4, STATSMODELS, Step, Work, with_version
from pybiomass.storage.linear import SoftwareFields

LMERTEST = Work(
    "Kuznetsova et al. 2017",
    "lmerTest package: tests in linear mixed effects models. Journal of Statistical Software 82(13).",
)


class Software(NamedTuple):
    """What fitted a model. A model that was saved keeps the versions of that day."""

    pybiomass: str  # its version
    statsmodels: str | None  # its name and version; None if it had no part in the estimates

    @classmethod
    def installed(cls) -> Software:
        return cls(__version__, with_version("statsmodels"))

    def to_fields(self) -> SoftwareFields:
        return {"pybiomass": self.pybiomass, "statsmodels": self.statsmodels}

    @classmethod
    def from_fields(cls, fields: SoftwareFields) -> Software:
        return cls(fields["pybiomass"], fields["statsmodels"])


def regression_steps(regressions: RegressionSet, software: Software, estimated: Weighings) -> list[Step]:
    """How the regressions were fitted. `estimated` are the weighings of the table that they are applied to."""
    fits = list(regressions.reported.values())
    fitted_weights = np.concatenate([fit.observations.weighings.value for fit in fits])
    animals = f"{len(fitted_weights):,} weighed animals"
    if not np.isin(fitted_weights.round(9), estimated.value.round(9)).all():
        animals += " of another data set"
    fitted = f"The model {regressions.formula.text} was fitted to {animals}"

    if regressions.pooled.learns_scatter:
        steps = _default_steps(fitted, regressions, software)
    elif regressions.pooled.mixed:
        steps = _mixed_steps(fitted, regressions, software)
    else:
        steps = _line_steps(fitted, regressions, software)
    if regressions.rows.settings.weights is not None:
        steps.append(Step("Each row's residual variance was taken to be inversely proportional to its case weight."))
    return steps + _weighing_steps(fits)


def impossible_step(count: int) -> Step:
    weights = "One weight was" if count == 1 else f"{count:,} weights were"
    return Step(
        f"{weights} left out as a gross error: over {FACTOR_FROM_TAXON} times and {SDS_FROM_TAXON} robust SDs from the "
        f"line of the taxon, or about {FACTOR_FROM_ALL} times or more from that of all animals."
    )


def size_choice_step(size: str, area: str, others: tuple[str, ...]) -> Step:
    return Step(
        f"Its measure of size, {size}, was chosen from {area}, {', '.join(others)}: the area was kept unless, over "
        f"{LEAST_WEIGHINGS} or more weighings, one of the rest lowered the mean absolute leave-one-out error of a "
        f"log-log line by {LEAST_GAIN:.0%} and by {LEAST_STANDARD_ERRORS} standard errors. Cross-validation made that "
        "choice again in each fold."
    )


def _default_steps(fitted: str, regressions: RegressionSet, software: Software) -> list[Step]:
    fit = regressions.pooled
    likelihood = "restricted likelihood" if fit.reml else "likelihood"
    priors = "weakly informative log-normal priors on the SDs of the random effects"
    goes_by = (
        "the expected mass" if regressions.scatter_by is None else f"the {regressions.scatter_by} and the expected mass"
    )
    steps = [
        Step(f"{fitted}, by pybiomass {software.pybiomass}."),
        Step(f"It maximised the {likelihood} of {LME4.citation}, with {priors}.", (LME4,)),
        Step(f"The residual variance was estimated as a function of {goes_by}, and weighted the fit."),
        *_confirmation(fit, software),
    ]
    if fit.robust:
        steps.append(Step("Outliers were down-weighted by Huber's method."))
    return steps


def _confirmation(fit: Regression, software: Software) -> list[Step]:
    if not software.statsmodels or not fit.is_confirmed:
        return []
    checked = "the fixed effects and the likelihood at that optimum"
    return [Step(f"{software.statsmodels} ({STATSMODELS.citation}) confirmed {checked}.", (STATSMODELS,))]


def _mixed_steps(fitted: str, regressions: RegressionSet, software: Software) -> list[Step]:
    fit = regressions.pooled
    likelihood = "restricted maximum likelihood" if fit.reml else "maximum likelihood"
    steps = [
        Step(f"{fitted} by {likelihood}."),
        Step(f"pybiomass {software.pybiomass} minimised the profiled deviance of {LME4.citation}.", (LME4,)),
        *_confirmation(fit, software),
    ]
    if fit.singular:
        steps.append(Step("The fit was singular."))
    if fit.robust:
        steps.append(Step("Outliers were down-weighted by Huber's method."))
    tests = f"The coefficients were tested on Satterthwaite's degrees of freedom ({LMERTEST.citation})."
    steps.append(Step(tests, (LMERTEST,)))
    if regressions.scatter_by is None:
        steps.append(Step("Estimates used each group's own effects, and one residual variance."))
    else:
        scatter = f"a residual variance for each {regressions.scatter_by}, shrunk towards the common one"
        steps.append(Step(f"Estimates used each group's own effects, and {scatter}."))
    return steps


def _line_steps(fitted: str, regressions: RegressionSet, software: Software) -> list[Step]:
    fit = regressions.pooled
    if fit.robust:
        how = "Huber's robust regression"
    elif fit.observations.weighted:
        how = "weighted least squares"
    else:
        how = "least squares"
    group = regressions.rows.roles.group
    if regressions.lines:
        how += f", separately for each {group}"
    if software.statsmodels:
        steps = [Step(f"{fitted} by {how}, with {software.statsmodels} ({STATSMODELS.citation}).", (STATSMODELS,))]
    else:
        steps = [Step(f"{fitted} by {how}, with pybiomass {software.pybiomass}.")]
    if regressions.lines and len(regressions.lines) < len(regressions.known_groups):
        steps.append(Step(f"A line through all of them served for each {group} that had too few for its own."))
    return steps


def _weighing_steps(fits: list[Regression]) -> list[Step]:
    batched = sum(fit.observations.weighings.batched.sum() for fit in fits)
    censored = sum(fit.observations.weighings.censored.sum() for fit in fits)
    steps = []
    if batched:
        steps.append(Step(f"The {batched:,} animals weighed in batches entered through their totals, by EM."))
    if censored:
        steps.append(Step(f"The {censored:,} animals below the balance's limit were treated as censored, by EM."))
    return steps
