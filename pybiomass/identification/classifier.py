"""A finished classifier, which names each specimen's taxon from its frames."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.network import Network
from pybiomass.deep.novelty import Familiar
from pybiomass.deep.ridge import Head
from pybiomass.extras import optional
from pybiomass.identification.areas import log_areas
from pybiomass.identification.decisions import ViewOutputs, decide, head_scores, specimen_scores, split_outputs
from pybiomass.identification.origin import Origin
from pybiomass.identification.scores import classification_metrics
from pybiomass.identification.sizes import SizeTerm, logits_with_size
from pybiomass.io.factors import with_levels
from pybiomass.io.files import PathLike
from pybiomass.steps import Step
from pybiomass.storage.classifier import ClassifierFields
from pybiomass.storage.networks import Variants
from pybiomass.storage.stored import Stored


@dataclass(frozen=True, eq=False, repr=False)
class Classifier(Stored):
    """Names each specimen's taxon from its frames. `fit_classifier`, `adapt`, `from_onnx` and `load` make one."""

    kind = "classifier"

    network: Network
    classes: list[str]  # the taxa that it knows, in the order of its scores
    combine: str  # how a specimen's frames decide: "sum" or "vote"
    max_frames: int
    origin: Origin
    variants: Variants = "plain"  # the copies of a frame that it may be shown
    head: Head | None = None  # on frozen features. Without one, the network's first outputs are the scores.
    gives_probabilities: bool = False  # whether those outputs are probabilities, and not logits
    sharpness: float | None = None  # calibrates the confidence; None where that is the network's own
    familiar: Familiar | None = None  # what the training specimens looked like; None for a user's own network
    validation: pd.DataFrame | None = None  # what `held_out` gives
    size: SizeTerm | None = None  # where the animals' true size was known, and helped

    def predict(self, frames: pd.DataFrame) -> pd.DataFrame:
        """Identify each specimen.

        Parameters
        ----------
        frames
            A table with a row for each image, with `path` and `specimen`. A classifier that uses size reads
            `px_per_mm` or `area_mm2`, at any scale. Without them it goes by the images alone, with a warning.

        Returns
        -------
        A data frame with a row for each `specimen`, in order of first appearance. `pred_taxon` is the best of the known
        taxa, and `confidence` the chance that it is right if the animal is one of them. `novelty` is over 1, and
        `flag_unknown_taxon` is raised, for one that looks like none. `flag_no_image` marks one with no image that can
        be read, which has no `pred_taxon`. `provider` says what ran the network.
        """
        images = views.image_table(frames)
        names = images["specimen"].drop_duplicates(ignore_index=True)
        chosen = views.choose_views(names, images, self.max_frames, self.variants)

        taxon = np.full(len(names), None)
        confidence = np.full(len(names), np.nan)
        novelty = np.full(len(names), np.nan)
        for shown, outputs in views.shown(self.network, chosen):
            view_scores, view_features = self.scores_and_features(outputs)
            owners, features = views.specimen_means(shown, view_features)
            scores = specimen_scores(shown, view_scores, self.combine)
            with_size = None
            if self.size is not None:
                with_size = logits_with_size(self.size, scores, log_areas(shown), self.classes, names[owners])
            decisions = decide(scores, self.classes, self.sharpness, with_size)
            taxon[owners] = decisions.taxon
            confidence[owners] = decisions.confidence
            if self.familiar is not None:
                novelty[owners] = self.familiar.novelty(features)

        return pd.DataFrame(
            {
                "specimen": with_levels(names, frames.get("specimen")),
                "pred_taxon": pd.array(taxon, dtype="str"),
                "confidence": confidence,
                "novelty": novelty,
                "provider": self.network.session.provider,
                "flag_unknown_taxon": novelty > 1,
                "flag_no_image": np.isnan(confidence),
            }
        )

    def scores_and_features(self, outputs: np.ndarray) -> ViewOutputs:
        """Each frame's score for each class, and its features, from a row of the network's outputs for each frame."""
        if self.head is not None:
            return ViewOutputs(head_scores(self.head, outputs), outputs)
        return split_outputs(outputs, len(self.classes), self.gives_probabilities)

    def held_out(self) -> pd.DataFrame | None:
        """The labelled specimens that checked the fit, each identified by a fit without it.

        Returns
        -------
        A data frame with `specimen`, its true `taxon`, `pred_taxon` and `confidence`, in order of name. It has every
        labelled specimen for method "frozen", and those that were set aside for "cnn". There is none for a classifier
        from `adapt` or `from_onnx`.

        Notes
        -----
        The same specimens chose the penalty or the epoch, so they flatter the classifier a little.
        `cross_validate_classifier` does not.
        """
        if self.validation is None:
            return None
        return self.validation.copy()

    def tidy(self) -> pd.DataFrame:
        """Each taxon's held-out precision, recall and F1.

        Returns
        -------
        A data frame with a row for each `taxon`: `n`, `precision`, `recall` and `f1`. A first row, "(all)", also has
        `accuracy` and `accuracy_se`. Where no specimen was held out, there is only the column `taxon`.
        """
        if self.validation is None:
            return pd.DataFrame({"taxon": self.classes})
        return classification_metrics(self.validation)

    def glance(self) -> pd.DataFrame:
        """One row that says what this classifier is, and how accurate it was on held-out specimens.

        Returns
        -------
        A data frame with `method`, `encoder`, `n_obs` (the labelled specimens), `n_taxa`, `combine`, `max_frames` and
        `accuracy`, which is missing where no specimen was held out. One from `fit_classifier` also has `label` and
        `provider`, a trained one the settings of its training and `best_epoch`, and one from `adapt` has `n_adapted`.
        One that uses the animals' true size has `size_weight`, from 0 to 1, which is how much that counts.
        """
        accuracy = np.nan
        if self.validation is not None:
            accuracy = (self.validation["pred_taxon"] == self.validation["taxon"]).mean()
        row = {
            **self.origin.columns(),
            "n_taxa": len(self.classes),
            "combine": self.combine,
            "max_frames": self.max_frames,
            "accuracy": accuracy,
        }
        if self.size is not None:
            row["size_weight"] = self.size.weight
        return pd.DataFrame([row])

    def steps(self) -> list[Step]:
        """How `identify` names unlabelled animals with this classifier, for the report's Methods paragraph.

        Returns
        -------
        The sentences, in order, each with the works that it cites.
        """
        runtime = f"ONNX Runtime {optional('onnxruntime', 'cpu').__version__}"
        combined = "summed scores" if self.combine == "sum" else "majority vote"
        frames = "one frame from each camera" if self.max_frames == 1 else f"up to {self.max_frames} frames"
        steps = [
            Step(f"Unlabelled animals were identified by {self.origin.description()}."),
            *self.origin.steps(),
            Step(f"The network was run on {runtime}, and each animal was named from the {combined} of {frames}."),
        ]
        if self.size is not None:
            steps.append(Step("The scores were weighted by the likelihood of the animal's true area in each taxon."))
        if self.familiar is not None:
            steps.append(Step("An animal that looked unlike all that the classifier had seen was given no taxon."))
        return steps

    def on_device(self, device: str, encoder_dir: PathLike | None) -> Classifier:
        """The same classifier, with its network to run on `device`, from the pretrained weights in `encoder_dir`."""
        return replace(self, network=replace(self.network, device=device, encoder_dir=encoder_dir))

    def to_fields(self) -> ClassifierFields:
        """The fields of its file."""
        return {
            "network": self.network.to_fields(),
            "classes": self.classes,
            "combine": self.combine,
            "max_frames": self.max_frames,
            "origin": self.origin.to_fields(),
            "variants": self.variants,
            "head": None if self.head is None else self.head.to_fields(),
            "gives_probabilities": self.gives_probabilities,
            "sharpness": self.sharpness,
            "familiar": None if self.familiar is None else self.familiar.to_fields(),
            "validation": self.validation,
            "size": None if self.size is None else self.size.to_fields(),
        }

    @classmethod
    def from_fields(cls, fields: ClassifierFields) -> Classifier:
        """The classifier whose file has these fields."""
        head = fields["head"]
        familiar = fields["familiar"]
        size = fields.get("size")
        return cls(
            network=Network.from_fields(fields["network"]),
            classes=fields["classes"],
            combine=fields["combine"],
            max_frames=fields["max_frames"],
            origin=Origin.from_fields(fields["origin"]),
            variants=fields["variants"],
            head=None if head is None else Head.from_fields(head),
            gives_probabilities=fields["gives_probabilities"],
            sharpness=fields["sharpness"],
            familiar=None if familiar is None else Familiar.from_fields(familiar),
            validation=fields["validation"],
            size=None if size is None else SizeTerm.from_fields(size),
        )

    def __repr__(self) -> str:
        table = self.tidy().to_string(index=False, float_format="{:.2f}".format, na_rep="", max_rows=30)
        return f"pybiomass classifier ({self.origin.method}, {self.origin.encoder})\n{table}"
