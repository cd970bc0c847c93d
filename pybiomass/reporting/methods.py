"""A Methods paragraph that can go into a paper. Each step of the analysis supplies its own sentences."""

from __future__ import annotations

import platform

import pandas as pd

from pybiomass import __version__
from pybiomass.evaluation.fitted import HeldOut
from pybiomass.identification.classifier import Classifier
from pybiomass.io.corrections import Corrections
from pybiomass.mass.conditions import condition_steps
from pybiomass.mass.methods import impossible_step
from pybiomass.mass.model import Model
from pybiomass.measuring.flags import flag
from pybiomass.measuring.methods import measuring_steps
from pybiomass.reporting.blocks import Block, Section, bullets, text
from pybiomass.reporting.corrections import correction_steps
from pybiomass.sampling.methods import mean_steps, total_steps
from pybiomass.sampling.sums import Sums
from pybiomass.steps import Step


def mass_steps(
    model: Model,
    specimens: pd.DataFrame,
    classifier: Classifier | None,
    corrections: Corrections | None,
    sums: Sums,
    means: pd.DataFrame | None,
    held_out: HeldOut | None,
) -> list[Step]:
    steps = [software_step("Masses were estimated")]
    steps += measuring_steps(specimens, model.predictors(specimens))
    steps += correction_steps(specimens, corrections)
    steps += identification_steps(specimens, classifier)
    steps += model.steps(specimens)
    steps += condition_steps(model.conditions)
    steps += total_steps(sums)
    if means is not None:
        steps += mean_steps(means)
    if sums.score is not None:
        steps.append(Step(f"The model was checked against {sums.score.n:,} weights that had no part in making it."))
        if len(sums.score.left_out):
            steps.append(impossible_step(len(sums.score.left_out)))
    if held_out is not None:
        steps.append(
            Step(f"The model's accuracy was assessed on its own weighed animals, from {held_out.description}.")
        )
    return steps


def software_step(what_was_done: str) -> Step:
    return Step(f"{what_was_done} with pybiomass {__version__} (Python {platform.python_version()}).")


def identification_steps(specimens: pd.DataFrame, classifier: Classifier | None) -> list[Step]:
    if not flag(specimens, "flag_identified").any():
        return []
    if classifier is None:
        return [Step("Unlabelled animals were identified from their images by a classifier.")]
    return classifier.steps()


def methods(steps: list[Step]) -> Section:
    """The sentences as one paragraph, and the works that they cite."""
    blocks: list[Block] = [text(*(step.sentence for step in steps))]
    works = sorted({work for step in steps for work in step.works}, key=lambda work: work.citation.casefold())
    if works:
        blocks.append(bullets([f"{work.citation}. {work.reference}" for work in works]))
    return Section("Methods", blocks)
