"""From the images to a table of named animals."""

from __future__ import annotations

from dataclasses import asdict
from typing import NamedTuple

import pandas as pd

from pybiomass.errors import BiomassError, check_columns, warn
from pybiomass.identification import naming
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.fitting import fit_classifier
from pybiomass.identification.labels import labels_of
from pybiomass.io.exports.frames import frames_of
from pybiomass.io.text import as_text
from pybiomass.mass.impossible import with_insisted
from pybiomass.mass.taxa import find_taxon
from pybiomass.measuring.frames import read_frames
from pybiomass.measuring.specimens import summarize
from pybiomass.measuring.supplied import measure_the_rest
from pybiomass.pipeline.corrections import with_taxa_in
from pybiomass.pipeline.inputs import Inputs
from pybiomass.pipeline.request import Request
from pybiomass.sampling.places import with_sites

# Labelled animals of one taxon, for a classifier that `run` fits itself.
LEAST_EXAMPLES = 3
MOST_EXAMPLES = 100


class Animals(NamedTuple):
    frames: pd.DataFrame
    specimens: pd.DataFrame
    classifier: Classifier | None = None  # that identified some of them


def measured_frames(request: Request, inputs: Inputs) -> pd.DataFrame:
    if inputs.hand_measured is not None or request.is_of_trays:
        return inputs.listed_frames
    if not inputs.uses_device_areas:
        return measure_the_rest(inputs.listed_frames, inputs.has_supplied_size, request.workers, request.scale.of_all)
    warn(f"The areas are the device's own, {'as asked' if request.device_areas else 'because no images were found'}.")
    return read_frames(request.export, px_per_mm=request.scale.of_all)


def summarized(frames: pd.DataFrame, request: Request, inputs: Inputs) -> Animals:
    specimens = inputs.hand_measured
    if specimens is None:
        of_weights = {} if request.masses is None else asdict(request.sheet) | asdict(request.conversion)
        specimens = summarize(
            frames, request.masses, sample_from=request.sample_from, corrections=inputs.corrections, **of_weights
        )
    taxon = request.taxon if inputs.model is None else inputs.model.roles.taxon
    specimens = with_taxa_in(specimens, taxon, request.by)
    return Animals(frames, with_insisted(with_sites(specimens, inputs.sample_sheet), request.insist))


def named_for_equations(animals: Animals, request: Request) -> Animals:
    """Published equations go by the column `taxon`, so that gets the names in any other that the user chose."""
    specimens = animals.specimens
    if not isinstance(request.taxon, str) or request.taxon == find_taxon(specimens):
        return animals
    check_columns(specimens, [request.taxon], "`taxon` names a column, and the table of animals")
    if "taxon" in specimens and specimens["taxon"].notna().any():
        specimens = specimens.assign(taxon_given=specimens["taxon"])
    return animals._replace(specimens=specimens.assign(taxon=specimens[request.taxon]))


def identified(animals: Animals, taxon: str, request: Request, inputs: Inputs) -> Animals:
    """The animals, with the column `taxon` filled in where a classifier is at hand or can be fitted."""
    classifier = inputs.classifier
    if request.identify and classifier is None and inputs.hand_measured is None:
        classifier = _own_classifier(animals, taxon, request)
    if classifier is None:
        return animals
    specimens = naming.identify(classifier, animals.specimens, animals.frames, taxon=taxon)
    return animals._replace(specimens=specimens, classifier=classifier)


def _own_classifier(animals: Animals, taxon: str, request: Request) -> Classifier | None:
    """A classifier fitted to the labelled animals, if there are others that need it and it can be had."""
    specimens = animals.specimens
    frames = frames_of(specimens, animals.frames, ["path", "specimen"])
    with_images = specimens[specimens["specimen"].isin(frames["specimen"][frames["path"].notna()])]
    labels = labels_of(with_images, taxon).set_axis(as_text(with_images["specimen"]))
    if not labels.hasnans or (labels.value_counts() >= LEAST_EXAMPLES).sum() < 2:
        return None
    shuffled = labels.dropna().sort_index().sample(frac=1, random_state=0)
    examples = shuffled.groupby(shuffled).head(MOST_EXAMPLES)
    labelled = frames.assign(taxon=frames["specimen"].map(examples)).dropna(subset="taxon")
    try:
        return fit_classifier(labelled, device=request.device, encoder_dir=request.encoder_dir)
    except BiomassError as error:
        if request.device == "cuda" or request.encoder_dir is not None:  # the user asked for a network
            raise
        warn(f"{labels.isna().sum()} animals have no taxon, and are summed without one. {error}")
        return None
