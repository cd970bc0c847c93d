"""A methods paragraph that can go into a paper, and what it should cite."""

from __future__ import annotations

import platform
from importlib.metadata import version

import pandas as pd

from pybiomass import __version__
from pybiomass.identification.classifier import Classifier
from pybiomass.mass.images.model import ImageModel
from pybiomass.mass.model import Model
from pybiomass.mass.recalibrated import Recalibrated
from pybiomass.reporting.blocks import Section, bullets, text

_WORKS = {
    "Ärje et al. 2020": (
        "Automatic image-based identification and biomass estimation of invertebrates. "
        "Methods in Ecology and Evolution 11: 922–931."
    ),
    "Bates et al. 2015": "Fitting linear mixed-effects models using lme4. Journal of Statistical Software 67(1).",
    "Kuznetsova et al. 2017": (
        "lmerTest package: tests in linear mixed effects models. Journal of Statistical Software 82(13)."
    ),
    "Seabold and Perktold 2010": (
        "Statsmodels: econometric and statistical modeling with Python. "
        "Proceedings of the 9th Python in Science Conference."
    ),
    "van der Walt et al. 2014": "scikit-image: image processing in Python. PeerJ 2: e453.",
}


def methods(
    model: Model, specimens: pd.DataFrame, classifier: Classifier | None, validated: bool, with_samples: bool
) -> Section:
    sources = set(specimens["area_source"].dropna()) if "area_source" in specimens else set()
    timed = "speed_px_s" in specimens and specimens["speed_px_s"].notna().any()
    said = [f"Masses were estimated with pybiomass {__version__} (Python {platform.python_version()})."]
    said += ["Animals were imaged as they sank through ethanol in a BIODISCOVER device (Ärje et al. 2020)."] * bool(
        timed
    )
    if "measured" in sources:
        tools = f"scikit-image {version('scikit-image')} (van der Walt et al. 2014) and OpenCV"
        said.append(f"Each image was segmented by its colour difference from a fitted background, with {tools}.")
    said += ["Areas were those recorded by the device."] * ("device" in sources)
    said += [
        "An animal's area was the mean, over its runs and cameras, of the 10% trimmed mean of their frames."
    ] * bool(sources)
    said += ["Its sinking speed was the slope of position against time, after removing stray points."] * bool(timed)
    said += _classifier(classifier.glance().iloc[0]) if classifier else []
    said += _account(model)
    said.append(
        "Totals are the weights of the weighed animals plus the others' estimates, "
        "corrected for the log transform where "
        "there is one. Their 95% intervals come from 2,000 draws in which all animals share the model's errors."
    )
    said += [
        "Densities were scaled by the fraction imaged and the area sampled, "
        "and their intervals include subsampling error."
    ] * with_samples
    said += [f"Accuracy was assessed from {model.validation}."] * validated
    paragraph = " ".join(said)
    return Section(
        "Methods",
        [text(paragraph), bullets([f"{work}. {title}" for work, title in _WORKS.items() if work in paragraph])],
    )


def _account(model: Model) -> list[str]:
    glance = model.glance().iloc[0]
    if isinstance(model, Recalibrated):
        return [*_account(model.base), f"It was recalibrated on {glance['n_obs']} animals weighed on another device."]
    return _account(model.base) + _network(glance) if isinstance(model, ImageModel) else _model(glance)


def _classifier(glance: pd.Series) -> list[str]:
    how = {
        "frozen": f"a ridge classifier on frozen {glance['encoder']} features of {glance['n_obs']:,} labelled animals",
        "cnn": f"{glance['encoder']}, trained on {glance['n_obs']:,} labelled animals",
        "onnx": f"the network {glance['encoder']}",
    }[glance["method"]]
    combined = "summed scores" if glance["combine"] == "sum" else "majority vote"
    return [f"Unlabelled animals were identified by {how}, from the {combined} of up to {glance['max_frames']} frames."]


def _network(glance: pd.Series) -> list[str]:
    shown = f"up to {glance['max_frames']} frames of each animal, run on ONNX Runtime ({glance['provider']})"
    if glance["method"] == "deep":
        return [
            f"Its log estimates were corrected by ridge regression on frozen {glance['encoder']} features of {shown}.",
            f"Cross-validation set the correction's weight to {glance['trust']:.2f}, and calibrated the intervals.",
            "Images unlike the training images got less correction or none.",
        ]
    return [
        f"A network ('{glance['network']}', on {glance['encoder']}) was trained for {glance['epochs']} epochs with the "
        f"{glance['loss']} loss, '{glance['augmentation']}' augmentation and AdamW, "
        f"and epoch {glance['best_epoch']} was kept.",
        f"It estimated mass from {shown}; the linear model served for images unlike the training images.",
    ]


def _model(glance: pd.Series) -> list[str]:
    if glance["method"] == "equations":
        return [
            "Each animal's mass was calculated from the published equation for its taxon; "
            "cite those equations' sources."
        ]
    if glance["method"] == "onnx":
        return ["Each animal's mass was the median of a given network's estimates for its frames; cite its source."]
    fitted = f"The model {glance['formula']} was fitted to {glance['n_obs']:,} weighed animals"
    tools = f"statsmodels {version('statsmodels')} (Seabold and Perktold 2010)"
    if "|" in glance["formula"]:
        how = "restricted maximum likelihood" if glance["reml"] else "maximum likelihood"
        said = [
            f"{fitted} by {how} (Bates et al. 2015), "
            f"with {tools} and Satterthwaite's degrees of freedom (Kuznetsova et al. 2017).",
            "Predictions used each group's own effects, and its own residual variance shrunk towards the common one.",
        ]
    else:
        said = [
            f"{fitted} by least squares{f', separately for each {glance.by}' if pd.notna(glance.by) else ''}, "
            f"with {tools}."
        ]
    said += ["The fit was singular."] * bool(glance["singular"])
    said += ["Outliers were down-weighted by Huber's method."] * bool(glance["robust"])
    for name, how in (
        ("n_batched", "weighed in batches entered through their totals"),
        ("n_censored", "below the balance's limit were treated as censored"),
    ):
        said += [f"The {glance[name]:,} animals {how}."] * bool(glance[name])
    if "speed_px_s" in glance["formula"] and "sign of it" in glance["reason"]:
        said.append(
            "Speeds from short sequences were combined with the relation of speed to area, "
            "and animals with no sign of their "
            "speed were estimated from area alone."
        )
    return said + ([f"The ethanol was {glance['ethanol_pct']:g}%."] if pd.notna(glance["ethanol_pct"]) else [])
