"""What `fit_classifier` was asked for, whichever its method."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

import pandas as pd

from pybiomass.deep import views
from pybiomass.deep.framing import Survey
from pybiomass.identification.classifier import Classifier
from pybiomass.identification.labels import check_enough, units_of
from pybiomass.specification import Specification
from pybiomass.stats.folds import Units


@dataclass(frozen=True, eq=False)
class ClassifierSpecification(Specification[Classifier]):
    """The checked arguments of `fit_classifier`, as `fitting.specify_classifier` makes them.

    It is fitted to a table of labelled specimens (see labels.py), and finds their images in `frames`. Each method is a
    subclass: `FrozenSpecification` in frozen.py, and `TrainedSpecification` in trained.py.
    """

    frames: pd.DataFrame  # from `views.image_table`
    label: str  # the user's name for the column that is learnt
    combine: str
    max_frames: int

    def units(self, table: pd.DataFrame) -> Units:
        return units_of(table)

    def fit(self, table: pd.DataFrame) -> Classifier:
        """A classifier, from those specimens of `table` that have a label and an image."""
        # In order of name, so that the order of the rows changes nothing.
        labelled = table.dropna(subset="taxon").sort_values(["specimen", "taxon"])
        labelled = labelled.drop_duplicates("specimen", ignore_index=True)

        first_views = views.choose_views(labelled["specimen"], self.frames, 1)
        pictured = labelled.iloc[first_views["owner"].unique()].reset_index(drop=True)
        check_enough(pictured, self.label)
        return self._fit_pictured(pictured, views.survey_views(first_views))

    @abstractmethod
    def _fit_pictured(self, specimens: pd.DataFrame, survey: Survey) -> Classifier:
        """A classifier, from distinct labelled `specimens` that have images, which `survey` describes."""
