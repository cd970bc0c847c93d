"""Identification from images."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from pybiomass.deep import views
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import Head
from pybiomass.deep.scores import votes
from pybiomass.identification.scores import classification_metrics
from pybiomass.io.files import PathLike
from pybiomass.storage.stored import Stored


@dataclass(repr=False)
class Classifier(Stored):
    """Names each specimen's taxon from its frames."""

    kind = "classifier"

    network: Network
    classes: list[str]
    combine: str  # "sum" or "vote"
    max_frames: int
    about: dict[str, Any]  # for `glance`
    variants: int = 1  # of each frame, as for `choose_views`
    head: Head | None = None  # on frozen features. Without one, the network's first outputs are the scores.
    probabilities: bool = False  # whether those outputs are probabilities, and not logits
    sharpness: float | None = None  # None where the confidence is the network's own, not calibrated
    familiar: Familiar | None = None
    checked: pd.DataFrame | None = None

    def views_of(self, names: pd.Series, frames: pd.DataFrame) -> pd.DataFrame:
        return views.choose_views(names, frames, self.max_frames, self.variants)

    def combined(self, part: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
        """Each specimen's scores, from those of its frames."""
        return views.specimen_means(part, votes(scores) if self.combine == "vote" else scores)[1]

    def frame_scores(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores and the features in a network's outputs."""
        if self.head:
            return self.head(values, np.ones((len(values), 1))), values
        scores, features = np.split(values, [len(self.classes)], axis=1)
        return scores if self.probabilities else special.softmax(scores, axis=1), features

    def decided(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each specimen's best class, and the chance that it is right."""
        chances = scores if self.sharpness is None else special.softmax(self.sharpness * scores, axis=1)
        return np.array(self.classes, object)[scores.argmax(axis=1)], chances.max(axis=1).clip(0, 1)

    def predict(self, frames: pd.DataFrame) -> pd.DataFrame:
        """Identify each specimen.

        Parameters
        ----------
        frames
            A table with `path` and `specimen`.

        Returns
        -------
        A data frame with a row for each specimen, in order of first appearance. `pred_taxon` is the best of the known
        taxa, and `confidence` the chance that it is right if the animal is one of them. `flag_unknown_taxon` marks
        those that look like none.
        """
        frames = views.image_table(frames)
        names = frames["specimen"].drop_duplicates(ignore_index=True)
        taxon, (confidence, novelty) = np.full(len(names), None), np.full((2, len(names)), np.nan)
        for part, values in views.shown(self.network, self.views_of(names, frames)):
            scores, features = self.frame_scores(values)
            owners = part["owner"].unique()
            taxon[owners], confidence[owners] = self.decided(self.combined(part, scores))
            if self.familiar:
                novelty[owners] = self.familiar.novelty(views.specimen_means(part, features)[1])
        table = {"specimen": names, "pred_taxon": pd.array(taxon, "str"), "confidence": confidence, "novelty": novelty}
        flags = {"flag_unknown_taxon": novelty > 1, "flag_no_image": np.isnan(confidence)}
        return pd.DataFrame(table | {"provider": self.network.session.provider} | flags)

    def held_out(self) -> pd.DataFrame | None:
        """Labelled specimens, each identified without it; None if the classifier was made elsewhere."""
        return None if self.checked is None else self.checked.copy()

    def tidy(self) -> pd.DataFrame:
        """Each taxon's held-out precision, recall and F1."""
        return pd.DataFrame({"taxon": self.classes}) if self.checked is None else classification_metrics(self.checked)

    def glance(self) -> pd.DataFrame:
        """One row that says what this classifier is, and its held-out accuracy."""
        row = self.about | {"n_taxa": len(self.classes), "combine": self.combine, "max_frames": self.max_frames}
        return pd.DataFrame([row | {"accuracy": np.nan if self.checked is None else self.tidy()["accuracy"][0]}])

    def on_device(self, device: str, encoder_dir: PathLike | None) -> Classifier:
        return replace(self, network=replace(self.network, device=device, encoder_dir=encoder_dir))

    def to_fields(self) -> dict[str, Any]:
        return {"parts": vars(self) | {"network": self.network.to_fields()}}

    @classmethod
    def from_fields(cls, state: dict[str, Any]) -> Classifier:
        parts = state["parts"]
        typed = {name: kind(*parts[name]) for name, kind in (("head", Head), ("familiar", Familiar)) if parts[name]}
        return cls(**parts | typed | {"network": Network.from_fields(parts["network"])})

    def __repr__(self) -> str:
        table = self.tidy().to_string(index=False, float_format="{:.2f}".format, na_rep="", max_rows=30)
        return f"pybiomass classifier ({self.about['method']}, {self.about['encoder']})\n{table}"
