"""Fitting a mass model."""

from __future__ import annotations

from typing import Any

import pandas as pd

from pybiomass.io.files import PathLike
from pybiomass.mass.coding import Subset
from pybiomass.mass.model import Model
from pybiomass.mass.options import MAX_FRAMES, CaseWeights, Insist, Options
from pybiomass.mass.specifying import specify
from pybiomass.mass.taxa import TaxonArgument
from pybiomass.stats.contrasts import ContrastsArgument


def fit(
    data: pd.DataFrame,
    formula: str | None = None,
    *,
    method: str | None = None,
    by: str | None = None,
    speed: bool | None = None,
    reml: bool = True,
    robust: bool = False,
    batch: str | None = None,
    censored: str | None = None,
    mass_type: str | None = None,
    ethanol_pct: float | None = None,
    frames: pd.DataFrame | None = None,
    encoder: str | None = None,
    max_frames: int = MAX_FRAMES,
    split: str | None = None,
    seed: int = 0,
    device: str = "auto",
    encoder_dir: PathLike | None = None,
    taxon: TaxonArgument = None,
    weights: CaseWeights = None,
    size: str | None = None,
    insist: Insist = False,
    subset: Subset = None,
    contrasts: ContrastsArgument = None,
    **training: Any,
) -> Model:
    """Fit a mass model to the weighed rows of a table.

    With no formula, log mass is fitted to log size and, where the speed is known or bounded, to log speed. Each taxon
    has its own line and scatter, pooled with the others'; each sample and site has an effect; and the line may bend,
    which shows as a random effect of the one group `all`. A formula is fitted exactly as lme4 or lm would fit it. An
    argument that does not apply to the model that you ask for is an error.

    Parameters
    ----------
    data
        A specimens table: `area_px` and `mass_mg`, with the speed, the taxon, its higher ranks, the `sample` and the
        `site` where they are known. With `formula`, any table that has the formula's columns. Rows with missing values
        are counted and left out.
    formula
        A formula in lme4's notation, such as "log(mass_mg) ~ log(length_mm) + (log(length_mm) | taxon)".
    method
        "mixed" is the default model, and "ols" a plain least-squares line. "deep" corrects the default model from the
        images, with a pretrained network. "cnn" trains a network of "Computer vision-based estimation of invertebrate
        biomass", and needs the `train` extra.
    by
        A column of groups, in place of the taxon: each gets a line under "ols", and random effects under "mixed".
    speed
        Whether the default model uses the sinking speed. By default it does if enough weighed animals have one.
    reml
        Whether a mixed model is fitted by REML, or by maximum likelihood.
    robust
        Whether to limit the pull of outliers, by Huber's method.
    batch
        A column that names the batch of rows weighed together; their response holds the batch's total. The batches
        that `summarize` gives, with their `batch_mass_mg`, are used without it.
    censored
        A true-or-false column that marks the rows whose response is an upper limit. A specimens table's limits are
        used without it.
    mass_type
        "dry", "ash-free" or "wet". It is recorded, and rows whose `mass_type` differs are flagged.
    ethanol_pct
        The strength of the ethanol. It is recorded, and rows whose `ethanol_pct` differs are flagged.
    frames
        For "deep" and "cnn": the frames table, with `specimen` and `path`.
    encoder
        For "deep": "efficientnet_b0" (the default), "resnet18" or "dinov2_small". For "cnn": any of timm's networks,
        "resnet18" by default.
    max_frames
        For "deep" and "cnn": how many frames of each specimen the network sees, evenly spaced within each camera.
    split
        A column whose rows stay together whenever animals are held out, such as the individual. The report's accuracy
        and `compare_models` follow it, as do "deep" and "cnn" while they are fitted.
    seed
        For "deep" and "cnn": the same seed holds out the same specimens.
    device
        For "deep" and "cnn": "auto", "cpu" or "cuda".
    encoder_dir
        For "deep" and "cnn": a folder that holds the encoder's weights, as resnet18.safetensors and so on. By default
        they are downloaded from Hugging Face, once.
    taxon
        The column of taxa, or False if there is none. By default it is the one named taxon, or else taxa,
        morphospecies, species, genus, family or order, in any letter case; among a formula's groups, if it has such a
        one. Each taxon gets its own scatter in `pred_mean` and the intervals.
    weights
        Case weights, as in lm and lmer: a column's name, or a number for each row. A row's residual variance is
        inversely proportional to its weight. A row with a weight of zero, or none, is not fitted.
    size
        The column of sizes for the default model, such as "length_mm". By default it is `area_px`, unless a measure of
        the body predicts clearly better; the area then still serves for animals that lack it. Rows with different
        `px_per_mm` are fitted in millimetres. A table with no area must have only one measure of size.
    insist
        The names of specimens whose weights you have checked, or True for all. Otherwise a weight that cannot be
        right, such as one in another unit, is named in a warning, and the default model leaves it out.
    subset
        The rows to fit: true or false for each row, a column that says so, or a condition such as "length_mm > 2".
    contrasts
        How the formula's factors are coded: one name, such as "contr.sum", for all that are not ordered; or a dict with
        a name or a matrix for each factor. By default it is "contr.treatment", and "contr.poly" for ordered factors.
    **training
        For "cnn". `network`: "metadata", "single" or "multi". `loss`: "log_l1", "log_l2", "log_percentage", "l1", "l2"
        or "percentage". `augmentation`: "flips", "rotation", "photometric" or "none". `head_layers`: 1 or 2. `side`
        (128), `epochs` (30), `batch_size` (32), `learning_rate` (0.0003), `validation_share` (0.2) and `pretrained`.
        `start_from`: a model, or its file, to fine-tune; `freeze` trains only the head. `checkpoint`: a folder, from
        which the same call resumes after an interruption. `target`: a frames table from another device, whose features
        are drawn towards these by an MMD loss of weight `mmd_weight` (1).

    Returns
    -------
    A model. A fit that fails is an error; a singular one is usable, and `glance()` says that it is singular.

    Notes
    -----
    A model holds for the device, camera distance and kinds of animal that it was fitted to. Its R² describes the
    animals that it has seen; `cross_validate` shows how far off it is for others. Rows are taken to be separate
    animals, so where one was measured several times, give it a random effect, and name it in `split`.

    Examples
    --------
    >>> specimens = pb.summarize(pb.read_frames("export"), "export/weights.csv")
    >>> pb.fit(specimens).glance()[["method", "taxon"]]
      method  taxon
    0  mixed  taxon
    >>> own = pb.fit(specimens, "log(mass_mg) ~ log(area_px) + (1 | taxon)")
    >>> own.tidy()["term"].tolist()
    ['(Intercept)', 'log(area_px)']
    """
    options = Options(
        formula=formula,
        method=method,
        taxon=taxon,
        by=by,
        size=size,
        speed=speed,
        reml=reml,
        robust=robust,
        weights=weights,
        insist=insist,
        subset=subset,
        contrasts=contrasts,
        batch=batch,
        censored=censored,
        mass_type=mass_type,
        ethanol_pct=ethanol_pct,
        split=split,
        frames=frames,
        encoder=encoder,
        max_frames=max_frames,
        seed=seed,
        device=device,
        encoder_dir=encoder_dir,
        training=training,
    )
    specification, table = specify(data, options)
    return specification.fit(table)
