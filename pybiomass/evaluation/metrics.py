"""How good held-out predictions are, in the main paper's terms."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pybiomass.errors import (
    FitError,
    InputError,
    check_between,
    check_columns,
    column_list,
    quietly,
    warn,
    whole_number,
)
from pybiomass.evaluation.folds import held_out as predict_held_out
from pybiomass.evaluation.folds import make_folds
from pybiomass.io.text import as_text
from pybiomass.mass.fitting import fit
from pybiomass.mass.linear import LinearModel
from pybiomass.stats.expressions import numbers
from pybiomass.stats.scores import accuracy, concordance, resampled

By = str | Sequence[str] | None
_SCORES = ("mae", "rmse", "mape", "mdape", "r_squared_log", "total_bias", "coverage")


def metrics(
    held_out: pd.DataFrame, by: By = None, *, truth: str | None = None, draws: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """Score predictions against the weights.

    Parameters
    ----------
    held_out
        A table from `cross_validate`, or any with `pred_median` and the true values.
    by
        The columns to score by. By default there is one row.
    truth
        The column of true values: `observed`, or else `mass_mg`, by default.
    draws
        The number of bootstrap resamples behind each `_se` column. Rows that were split together are drawn together.
    seed
        The same seed gives the same errors.

    Returns
    -------
    A data frame with `n`, `n_no_estimate`, `mae`, `rmse`, `mape`, `mdape` and `r_squared_log` (all from `pred_median`),
    `total_bias` (from `pred_mean`) and `coverage`. Relative errors are fractions: 0.2 is 20%.
    """
    draws, seed, rows = whole_number("draws", draws, 0), whole_number("seed", seed, 0), []
    for keys, part in _groups(_pairs(held_out, truth), held_out, by):
        scored = part.dropna(subset="median")
        row = keys | {"n": len(scored), "n_no_estimate": len(part) - len(scored)}
        if len(scored):
            columns = [scored[name].to_numpy() for name in ("truth", "median", "mean", "covered")]
            row |= {name: float(value) for name, value in accuracy(*columns).items()}
            if draws > 1 and len(scored) > 1:
                again = pd.DataFrame(resampled(accuracy, columns, scored["unit"].to_numpy(), draws, seed))
                row |= again.replace([np.inf, -np.inf], np.nan).std().add_suffix("_se").to_dict()
        rows.append(row)
    names = [*column_list(held_out, by), "n", "n_no_estimate", *(name + end for name in _SCORES for end in ("", "_se"))]
    return pd.DataFrame(rows).reindex(columns=names)


def compare_groups(
    held_out: pd.DataFrame,
    by: By = "taxon",
    *,
    predicted_by: str | None = None,
    truth: str | None = None,
    level: float = 0.95,
    draws: int = 1000,
    seed: int = 0,
) -> pd.DataFrame:
    """Compare the predicted and the true masses of each group.

    The Kolmogorov-Smirnov test is given because the main paper gives it. The two samples are paired, so it has almost
    no power, and a large p-value is no evidence of agreement. `total_ratio` and its interval are what to go by.

    Parameters
    ----------
    held_out, truth, draws, seed
        As for `metrics`.
    by
        The columns that make the groups; none for a single row.
    predicted_by
        A column, such as "pred_taxon", that stands for the last of `by` on the predicted side. The KS test and the
        total then count misidentified animals where they were put (`n_predicted`), as the main paper's Figure 9 does.
        The correlations pair each animal of the true group with its own estimate, whatever it was taken for.
    level
        The coverage of the ratio's interval, from a paired bootstrap.

    Returns
    -------
    A data frame with the KS test, Pearson's r and Lin's concordance (both on logs), the ratio of the predicted to the
    true total, and a `message` that reads the ratio.
    """
    check_between("level", level, 0, 1)
    draws, seed = whole_number("draws", draws, 2), whole_number("seed", seed, 0)
    pairs, columns = _pairs(held_out, truth), column_list(held_out, by)
    pairs, table = pairs.assign(belongs=True, named=True), held_out
    if predicted_by is not None:
        pairs, table = _on_both_sides(pairs, held_out, columns, predicted_by)
    rows = [
        keys | _compared(part.dropna(subset="median"), level, draws, seed) for keys, part in _groups(pairs, table, by)
    ]
    names = ["n", *["n_predicted"] * (predicted_by is not None), "ks_statistic", "ks_p_value", "pearson_r"]
    names += ["pearson_p_value", "concordance", "total_ratio", "total_ratio_lower", "total_ratio_upper", "message"]
    return pd.DataFrame(rows).reindex(columns=[*columns, *names])


def _on_both_sides(
    pairs: pd.DataFrame, table: pd.DataFrame, by: list[str], predicted_by: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pairs and their groups, with a misidentified animal twice: where it belongs, and where it was put."""
    if not by:
        raise InputError("`predicted_by` needs `by`, the column of true groups.")
    check_columns(table, [predicted_by], "`held_out`")
    rows = table.iloc[pairs.index]
    true, named = as_text(rows[by[-1]]), as_text(rows[predicted_by])
    wrong = (true.fillna("") != named.fillna("")).to_numpy()
    both = pd.concat([pairs.assign(named=~wrong), pairs[wrong].assign(belongs=False)], ignore_index=True)
    return both, pd.concat([rows[by].assign(**{by[-1]: true}), rows[by].assign(**{by[-1]: named})[wrong]])


def _compared(part: pd.DataFrame, level: float, draws: int, seed: int) -> dict[str, Any]:
    own, named = part[part["belongs"]], part[part["named"]]
    row: dict[str, Any] = {"n": len(own), "n_predicted": len(named), "message": "Too few animals to judge the total."}
    if own.empty:
        return row
    truth, median = own["truth"].to_numpy(), own["median"].to_numpy()
    if len(named):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # it falls back on the large-sample p-value, and says so
            row["ks_statistic"], row["ks_p_value"] = stats.ks_2samp(named["median"], truth)[:2]
    row["total_ratio"] = named["mean"].to_numpy().sum() / truth.sum()
    if len(own) > 2 and min(truth.min(), median.min()) > 0 and np.ptp(truth) and np.ptp(median):
        row["pearson_r"], row["pearson_p_value"] = stats.pearsonr(np.log(truth), np.log(median))
        row["concordance"] = concordance(np.log(truth), np.log(median))
    if own["unit"].nunique() >= 5:
        sides = [(part["mean"] * part["named"]).to_numpy(), (part["truth"] * part["belongs"]).to_numpy()]
        sums = resampled(lambda a, b: {"a": a.sum(-1), "b": b.sum(-1)}, sides, part["unit"].to_numpy(), draws, seed)
        drawn = sums["b"] != 0
        low, high = np.quantile(sums["a"][drawn] / sums["b"][drawn], [(1 - level) / 2, (1 + level) / 2])
        verdict = "too high" if low > 1 else "too low" if high < 1 else "off"
        message = f"The predicted total is {verdict} by {low - 1:+.0%} to {high - 1:+.0%}."
        row |= {"total_ratio_lower": low, "total_ratio_upper": high, "message": message}
    return row


def _pairs(table: pd.DataFrame, truth: str | None) -> pd.DataFrame:
    check_columns(table, ["pred_median"], "`held_out`")
    truth = truth or ("observed" if "observed" in table or "mass_mg" not in table else "mass_mg")
    check_columns(table, [truth], "`held_out`")
    true, median = numbers(table, truth), numbers(table, "pred_median")
    lower, upper = (numbers(table, name) if name in table else median * np.nan for name in ("pred_lower", "pred_upper"))
    covered = np.where(np.isnan(lower + upper), np.nan, (lower <= true) & (true <= upper))
    unit = (
        pd.factorize(table["split_unit"], use_na_sentinel=False)[0] if "split_unit" in table else np.arange(len(table))
    )
    mean = numbers(table, "pred_mean") if "pred_mean" in table else median
    if np.isnan(true).all():
        raise InputError(f"No row of `held_out` has a true value in '{truth}'.")
    return pd.DataFrame({"truth": true, "median": median, "mean": mean, "covered": covered, "unit": unit}).dropna(
        subset="truth"
    )


def _groups(pairs: pd.DataFrame, table: pd.DataFrame, by: By) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    names = column_list(table, by)
    if not names:
        yield {}, pairs
        return
    keys = table[names].reset_index(drop=True).loc[pairs.index]
    for values, part in pairs.groupby([keys[name] for name in names], dropna=False):
        yield dict(zip(names, values, strict=True)), part


def evaluate(
    specimens: pd.DataFrame,
    frames: pd.DataFrame | None = None,
    *,
    by: str = "taxon",
    folds: int = 5,
    seed: int = 0,
    split: str | None = None,
    draws: int = 1000,
) -> pd.DataFrame:
    """Compare the standard models on the same folds, as the main paper's Tables 3 to 5 do.

    Parameters
    ----------
    specimens
        A specimens table with weights.
    frames
        The frames table. With it, the paper's own estimator (the median over frames) is scored too.
    by
        The column of taxa.
    folds, seed, split
        As for `cross_validate`.
    draws
        As for `metrics`.

    Returns
    -------
    The table of `metrics` for each `scheme` (random folds, or each taxon left out), `model` and taxon. Rows for all
    taxa together have "(all)" as their taxon.
    """
    check_columns(specimens, [], "`specimens`")
    grouped = by in specimens and specimens[by].nunique() > 1
    kinds: dict[str, dict[str, Any]] = {"pooled OLS": {"method": "ols"}}
    if grouped:
        kinds |= {f"OLS by {by}": {"method": "ols", "by": by}, "mixed": {"method": "mixed", "by": by}}
    with quietly():
        base = fit(specimens, method="ols")
    assert isinstance(base, LinearModel)
    schemes = {f"{folds}-fold": make_folds(base, specimens, folds, seed, split, by if grouped else None)}
    if grouped:
        schemes[f"{by} left out"] = make_folds(base, specimens, folds, seed, split, leave_out=by)
    speeds = [False, True] if "speed" in base.main[0].formula.text else [False]
    trials: list[tuple[str, dict[str, Any], pd.DataFrame | None]] = [
        (f"{kind}, {'area+speed' if speed else 'area'}", options | {"speed": speed}, None)
        for kind, options in kinds.items()
        for speed in speeds
    ]
    if frames is not None:
        trials += [(f"{name}, median frame", options, frames) for name, options, _ in trials[: len(speeds)]]
    tables = []
    for scheme, fold in schemes.items():
        for name, options, each_frame in trials:
            if scheme.endswith("left out") and name.startswith("OLS by"):
                continue  # a taxon that is left out has no line of its own
            try:
                with quietly():
                    predicted = predict_held_out(fit(specimens, **options), specimens, fold, frames=each_frame)
            except FitError as error:
                warn(f"'{name}' is left out of the {scheme} comparison. {error}")
                continue
            parts = [metrics(predicted, draws=draws, seed=seed).assign(**{by: "(all)"})]
            parts += [metrics(predicted, by, draws=draws, seed=seed)] if grouped else []
            tables.append(pd.concat(parts).assign(scheme=scheme, model=name))
    if not tables:
        raise FitError("Too few rows: no model could be cross-validated.")
    table = pd.concat(tables, ignore_index=True).astype({by: "str"})
    return table[list(dict.fromkeys(["scheme", "model", by, *table.columns]))]
