"""How good identifications are."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pybiomass.errors import InputError, check_columns
from pybiomass.io.factors import with_levels, with_overall_level
from pybiomass.io.text import as_text


def confusion_matrix(held_out: pd.DataFrame, truth: str = "taxon") -> pd.DataFrame:
    """Count each true taxon by what it was identified as.

    Parameters
    ----------
    held_out
        A table from `cross_validate_classifier`, or any with `pred_taxon` and the true taxon. Rows that lack either are
        not counted.
    truth
        The column of true taxa.

    Returns
    -------
    A data frame with a row for each pair of `taxon` and `pred_taxon`: their count `n`, and its `share` of the true
    taxon. `plot_confusion` draws it.

    Examples
    --------
    >>> held_out = pd.DataFrame({"taxon": ["ant", "ant", "bee", "bee"], "pred_taxon": ["ant", "bee", "bee", "bee"]})
    >>> pb.confusion_matrix(held_out)
      taxon pred_taxon  n  share
    0   ant        ant  1    0.5
    1   ant        bee  1    0.5
    2   bee        ant  0    0.0
    3   bee        bee  2    1.0
    """
    pairs = _counts(held_out, truth).stack().rename("n").reset_index()
    n_of_taxon = pairs.groupby("taxon")["n"].transform("sum")
    for name in ("taxon", "pred_taxon"):
        pairs[name] = with_levels(pairs[name], held_out[truth])
    return pairs.assign(share=pairs["n"] / n_of_taxon)


def classification_metrics(held_out: pd.DataFrame, truth: str = "taxon") -> pd.DataFrame:
    """Accuracy, and each taxon's precision, recall and F1.

    Precision is the share of those identified as a taxon that are of it. Recall is the share of a taxon that is
    identified as it. F1 is their harmonic mean.

    Parameters
    ----------
    held_out
        A table from `cross_validate_classifier`, or any with `pred_taxon` and the true taxon. Rows that lack either are
        not counted.
    truth
        The column of true taxa.

    Returns
    -------
    A data frame with a row for each `taxon`: its true count `n`, `precision`, `recall` and `f1`. A first row, "(all)",
    has the `accuracy`, its standard error `accuracy_se`, and the plain means of the taxa's scores. A taxon that was
    never predicted has no precision, and counts as 0 in that mean.

    Notes
    -----
    Accuracy follows the commonest taxa, so read each taxon's recall too. The standard error takes the rows to be
    independent, and is too small if one individual has several.

    Examples
    --------
    >>> held_out = pd.DataFrame({"taxon": ["ant", "ant", "bee", "bee"], "pred_taxon": ["ant", "bee", "bee", "bee"]})
    >>> pb.classification_metrics(held_out).round(2)
       taxon  n  accuracy  accuracy_se  precision  recall    f1
    0  (all)  4      0.75         0.22       0.83    0.75  0.73
    1    ant  2       NaN          NaN       1.00    0.50  0.67
    2    bee  2       NaN          NaN       0.67    1.00  0.80
    """
    counts = _counts(held_out, truth)
    n_right = np.diag(counts)
    n_true = counts.sum(axis="columns")
    n_predicted = counts.sum(axis="index")
    scores = pd.DataFrame(
        {
            "precision": n_right / n_predicted,
            "recall": n_right / n_true,
            "f1": 2 * n_right / (n_true + n_predicted),
        }
    )

    n = n_true.sum()
    accuracy = n_right.sum() / n
    overall = {
        "taxon": "(all)",
        "n": n,
        "accuracy": accuracy,
        "accuracy_se": np.sqrt(accuracy * (1 - accuracy) / n),
        **scores.fillna(0).mean(),
    }
    by_taxon = scores.assign(taxon=scores.index, n=n_true)
    table = pd.concat([pd.DataFrame([overall]), by_taxon], ignore_index=True)
    return table.assign(taxon=with_overall_level(table["taxon"], held_out[truth], "(all)"))


def _counts(held_out: pd.DataFrame, truth: str) -> pd.DataFrame:
    """A square table of counts, with a row for each true taxon and a column for each predicted one."""
    check_columns(held_out, [truth, "pred_taxon"], "`held_out`")
    true = as_text(held_out[truth])
    predicted = as_text(held_out["pred_taxon"])
    pairs = pd.DataFrame({"taxon": true.array, "pred_taxon": predicted.array}).dropna()
    if pairs.empty:
        raise InputError(f"No row of `held_out` has both '{truth}' and 'pred_taxon'.")
    found = pd.Series(sorted({*pairs["taxon"], *pairs["pred_taxon"]}))
    names = with_levels(found, held_out[truth]).sort_values().tolist()
    return pd.crosstab(pairs["taxon"], pairs["pred_taxon"]).reindex(index=names, columns=names, fill_value=0)
