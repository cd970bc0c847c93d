"""How good identifications are."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns
from pybiomass.io.text import as_text


def _counts(held_out: pd.DataFrame, truth: str) -> pd.DataFrame:
    check_columns(held_out, [truth, "pred_taxon"], "`held_out`")
    pairs = pd.DataFrame({"taxon": as_text(held_out[truth]).array, "pred_taxon": as_text(held_out["pred_taxon"]).array})
    if (pairs := pairs.dropna()).empty:
        raise InputError(f"No row of `held_out` has both '{truth}' and 'pred_taxon'.")
    names = sorted({*pairs["taxon"], *pairs["pred_taxon"]})
    return pd.crosstab(pairs["taxon"], pairs["pred_taxon"]).reindex(index=names, columns=names, fill_value=0)


def confusion_matrix(held_out: pd.DataFrame, truth: str = "taxon") -> pd.DataFrame:
    """Count each true taxon by what it was identified as.

    Parameters
    ----------
    held_out
        A table from `cross_validate_classifier`, or any with `pred_taxon` and the true taxon.
    truth
        The column of true taxa.

    Returns
    -------
    A data frame with a row for each `taxon` and `pred_taxon`: their count `n`, and its `share` of the true taxon.
    """
    table = _counts(held_out, truth).stack().rename("n").reset_index()
    return table.assign(share=table["n"] / table.groupby("taxon")["n"].transform("sum"))


def classification_metrics(held_out: pd.DataFrame, truth: str = "taxon") -> pd.DataFrame:
    """Accuracy, and each taxon's precision, recall and F1.

    Parameters
    ----------
    held_out, truth
        As for `confusion_matrix`.

    Returns
    -------
    A data frame whose first row, "(all)", has the accuracy, its standard error, and the plain means of the taxa's
    scores. A taxon that was never predicted has no precision, and counts as 0 in that mean.
    """
    counts = _counts(held_out, truth)
    right, true, named = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    each = pd.DataFrame({"precision": right / named, "recall": right / true, "f1": 2 * right / (true + named)})
    accuracy = right.sum() / true.sum()
    overall = {"taxon": "(all)", "n": true.sum(), "accuracy": accuracy}
    overall |= {"accuracy_se": np.sqrt(accuracy * (1 - accuracy) / true.sum()), **each.fillna(0).mean()}
    return pd.concat([pd.DataFrame([overall]), each.assign(taxon=each.index, n=true)], ignore_index=True)
