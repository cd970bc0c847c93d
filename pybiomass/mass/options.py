"""The arguments of `fit`, checked. Cross-validation and learning curves take the same ones."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_choice, check_not_given, listed
from pybiomass.io.files import PathLike
from pybiomass.mass.coding import Subset
from pybiomass.mass.taxa import TaxonArgument
from pybiomass.stats.contrasts import ContrastsArgument

IMAGE_METHODS = ("deep", "cnn")
METHODS = ("ols", "mixed", *IMAGE_METHODS)
MAX_FRAMES = 8

type CaseWeights = str | Sequence[float] | np.ndarray | pd.Series | None
type Insist = bool | str | Sequence[str]


@dataclass(frozen=True, eq=False)
class Options:
    """`fit` describes each. Making one refuses a bad value, and an argument that does not apply to the method."""

    formula: str | None = None
    method: str | None = None
    taxon: TaxonArgument = None
    by: str | None = None
    size: str | None = None
    speed: bool | None = None
    reml: bool = True
    robust: bool = False
    weights: CaseWeights = None
    subset: Subset = None
    contrasts: ContrastsArgument = None
    insist: Insist = False
    batch: str | None = None
    censored: str | None = None
    mass_type: str | None = None
    ethanol_pct: float | None = None
    split: str | None = None
    frames: pd.DataFrame | None = None
    encoder: str | None = None
    max_frames: int = MAX_FRAMES
    seed: int = 0
    device: str = "auto"
    encoder_dir: PathLike | None = None
    training: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: dict[str, Any]) -> Options:
        """From arguments by name. Those that `fit` does not list are for training."""
        names = {each.name for each in fields(cls)} - {"training"}
        listed_arguments = {name: value for name, value in given.items() if name in names}
        training = {name: value for name, value in given.items() if name not in names}
        return cls(**listed_arguments, training=training)

    @property
    def looks_at_images(self) -> bool:
        return self.method in IMAGE_METHODS

    def __post_init__(self) -> None:
        self._check_values()
        if self.training and self.method != "cnn":
            raise InputError(self._not_an_argument())
        check_not_given("with a formula, which names its own predictors", size=bool(self.size and self.formula))
        check_not_given("without a formula", contrasts=self.contrasts is not None and self.formula is None)
        if self.looks_at_images:
            check_not_given(f"to method='{self.method}', which goes by `area_px`", size=self.size is not None)
            if self.formula is not None:
                raise InputError(f"method='{self.method}' builds on the default model, and takes no formula.")
            if self.weights is not None:
                raise InputError(
                    f"`weights` are case weights, which do not apply to method='{self.method}'. "
                    "A folder of pretrained networks goes in `encoder_dir`."
                )
            return
        check_not_given(
            "without method='deep' or 'cnn', which look at the images",
            frames=self.frames is not None,
            encoder=self.encoder is not None,
            max_frames=self.max_frames != MAX_FRAMES,
            seed=self.seed != 0,
            device=self.device != "auto",
            encoder_dir=self.encoder_dir is not None,
        )
        check_not_given("to least squares", reml=self.method == "ols" and not self.reml)

    def _not_an_argument(self) -> str:
        unknown = sorted(self.training)
        near = difflib.get_close_matches(unknown[0].lower(), [each.name for each in fields(self)], 1, cutoff=0.8)
        hint = f"Did you mean `{near[0]}`?" if near else "Only method='cnn' takes further arguments."
        return f"{listed(unknown)} is not an argument of `fit`. {hint}"

    def _check_values(self) -> None:
        check_choice("method", self.method, [None, *METHODS])
        check_choice("speed", self.speed, [None, True, False])
        check_choice("reml", self.reml, [True, False])
        check_choice("robust", self.robust, [True, False])
        for name, column in self.named_columns.items():
            if not isinstance(column, str):
                raise InputError(f"`{name}` must be the name of one column, not {column!r}.")

    @property
    def named_columns(self) -> dict[str, str]:
        """The arguments that name a column, where they were given."""
        columns = {
            "by": self.by,
            "size": self.size,
            "batch": self.batch,
            "censored": self.censored,
            "split": self.split,
        }
        return {name: column for name, column in columns.items() if column is not None}
