"""What the report says, section by section."""

from __future__ import annotations

import pandas as pd

from pybiomass.evaluation.metrics import compare_groups, metrics
from pybiomass.io.text import as_text
from pybiomass.mass.model import Model
from pybiomass.plots import results
from pybiomass.reporting.blocks import (
    Block,
    Columns,
    Section,
    bullets,
    count,
    figures,
    number,
    p_value,
    percent,
    span,
    table,
    text,
    words,
)

_FIT: Columns = {
    "n_obs": ("rows", count),
    "n_held_out": ("held out", count),
    "sigma": ("residual SD", number),
    "sigma_linear": ("of the linear model", number),
    "r_squared": ("R²", number),
    "r_squared_marginal": ("marginal R²", number),
    "icc": ("ICC", number),
    "log_lik": ("log-likelihood", "{:,.2f}".format),
    "aic": ("AIC", "{:,.1f}".format),
    "provider": ("run on", str),
}
_COEFFICIENTS: Columns = {
    "estimate": ("estimate", lambda value: number(value, 4)),
    "std_error": ("SE", number),
    "span": ("95% interval", format),
    "df": ("df", "{:.1f}".format),
    "p_value": ("p", p_value),
}
_CHECKS: Columns = {
    "statistic": ("statistic", number),
    "p_value": ("p", p_value),
    "verdict": ("verdict", str),
    "message": ("meaning", str),
}
_SCORES: Columns = {
    "mdape": ("MdAPE", percent),
    "mape": ("MAPE", percent),
    "mae": ("MAE{}", number),
    "rmse": ("RMSE{}", number),
    "r_squared_log": ("R² on logs", "{:.2f}".format),
    "total_bias": ("bias of total", percent),
    "coverage": ("coverage", percent),
}
_AGREEMENT: Columns = {
    "n": ("n", count),
    "total_ratio": ("predicted ÷ true total", number),
    "span": ("95% interval", format),
    "pearson_r": ("Pearson r", number),
    "concordance": ("Lin's concordance", number),
    "ks_statistic": ("KS D", number),
    "ks_p_value": ("KS p", p_value),
}


def _unit(model: Model) -> str:
    return f" {model.unit}" if model.unit else f" units of {model.response}"


def totals_table(totals: pd.DataFrame, caption: str, model: Model) -> Block:
    keys = totals.columns[: totals.columns.get_loc("n")]
    columns = words(*keys)
    columns |= {"n": ("animals", count), "n_weighed": ("weighed", count)}
    columns |= {"n_no_estimate": ("no estimate", count)} if totals["n_no_estimate"].any() else {}
    rows = totals.assign(**{key: as_text(totals[key]).fillna("(unknown)") for key in keys})
    for lower in totals.filter(regex="^biomass_lower").columns:
        unit = (model.unit or "") + "/m²" * lower.endswith("m2")
        title = "whole sample" if "whole" in lower else "density" if lower.endswith("m2") else "biomass"
        rows[lower] = span(totals, lower, lower.replace("lower", "upper"))
        columns |= {
            lower.replace("_lower", ""): (f"{title} ({unit})" if unit else title, number),
            lower: ("95% interval", format),
        }
    return table(rows, caption, columns)


def answer(model: Model, overall: pd.Series, by: dict[tuple[str, ...], pd.DataFrame]) -> Section:
    total, lower, upper = overall.filter(regex="^biomass").iloc[:3]
    n, weighed, lacking = (int(overall[name]) for name in ("n", "n_weighed", "n_no_estimate"))
    kind = model.conditions.get("mass_type")
    if pd.isna(total):
        lead = f"None of the {n:,} animals has an estimate."
    else:
        interval = "" if pd.isna(lower) or lower == upper else f" (95% interval {number(lower)} to {number(upper)})"
        lead = (
            f"The {n - lacking:,} animals come to "
            f"{number(total)}{_unit(model)}{f' {kind} mass' if kind else ''}{interval}."
        )
    how = (
        f"Of the {n:,} animals, {weighed:,} were weighed and count at their weight, "
        f"and {n - weighed - lacking:,} are estimated."
    )
    blocks = [{"kind": "lead", "text": lead}, text(how)]
    blocks += [totals_table(rows, f"Totals by {' and '.join(keys)}.", model) for keys, rows in by.items()]
    return Section("The answer", blocks)


def trust(
    model: Model, overall: pd.Series, scores: pd.DataFrame | None, checks: pd.DataFrame | None, more: list[str]
) -> Section:
    said = []
    if scores is None:
        said.append("The model's accuracy could not be checked on weighed animals, so it is not known.")
    else:
        row, bias = scores.iloc[0], scores["total_bias"][0]
        off = f"{percent(abs(bias))} too {'high' if bias > 0 else 'low'}"
        said.append(
            f"Tried on {row['n']:,.0f} weighed animals that it had not seen, the model was typically "
            f"{percent(row['mdape'])} off for one animal. Their total came out {off if abs(bias) > 0.001 else 'right'}."
        )
        doubt = (
            " That is too few: take the intervals as too narrow."
            if row["coverage"] + 2 * row["coverage_se"] < 0.92
            else ""
        )
        said.append(f"Its 95% intervals held {percent(row['coverage'])} of those weights.{doubt}")
        if row["n"] < 30:
            said.append("So few animals were weighed that these figures are themselves rough.")
    if overall["n_no_estimate"]:
        said.append(
            f"{overall['n_no_estimate']:,.0f} animals have no estimate and are missing from the totals, "
            "which are that much too low."
        )
    shares = {
        "share_new_taxon": "rests on taxa that the model was not fitted to. Weigh some of them",
        "share_extrapolated": "is from animals outside the range of size or speed that the model was fitted to",
        "share_mismatch": (
            "is from animals measured under other conditions than the model's (kind of mass, "
            "ethanol or source of areas)"
        ),
    }
    said += [
        f"{percent(overall[name])} of the biomass {meaning}."
        for name, meaning in shares.items()
        if overall[name] > 0.0005
    ]
    said += more
    if pd.isna(overall.filter(regex="^biomass_lower").iloc[0]) and overall["n"] > overall["n_no_estimate"]:
        said.append(
            "The model lacks a residual SD, so the totals have no interval and are not corrected for the log transform."
        )
    if checks is not None:
        failed = checks["check"][~checks["ok"].fillna(True) & (checks["check"] != "convergence")].unique()
        said.append(
            f"The checks below raise a doubt about: {', '.join(failed)}."
            if len(failed)
            else "The checks below raise no doubt."
        )
    said.append(
        "The intervals assume that the weighed animals are like the others. "
        "They do not cover variation between field samples."
    )
    return Section("How far to trust it", [bullets(said)])


def coefficients(model: Model) -> Section:
    glance, tidy = model.glance().iloc[0], model.tidy()
    blocks = [{"kind": "code", "text": glance["formula"]}, text(glance["reason"])]
    if "term" not in tidy:
        forms: Columns = {c: (c, number if tidy[c].dtype == float else str) for c in tidy.columns}
        return Section("The model", [*blocks, table(tidy, "As it was given.", forms)])
    caption = f"The fit{', by REML' if glance.get('reml') else ''}, on the formula's scale."
    if "n_held_out" in glance:
        caption = "The errors in log mass of held-out animals. The tables below are those of the linear model."
    blocks.append(table(glance.to_frame().T, caption, _FIT))
    columns = words(*tidy.loc[:, :"term"]) | _COEFFICIENTS
    blocks.append(table(tidy.assign(span=span(tidy, "conf_low", "conf_high")), "Coefficients.", columns))
    if len(parts := model.tidy("ran_pars")) > 1 and pd.isna(glance.get("by")):
        names = words("group", "term") | {"estimate": _COEFFICIENTS["estimate"]}
        readable = (
            parts["term"]
            .str.replace("sd__Observation", "SD")
            .str.replace("sd__", "SD of ")
            .str.replace("cor__", "correlation of ")
        )
        blocks.append(table(parts.assign(term=readable.str.replace(").", ") and ")), "Variance components.", names))
    return Section("The model", blocks)


def diagnostics(model: Model, checks: pd.DataFrame, section: Section) -> Section:
    """The checks and their figures. The figures of the fit itself are added to `section`."""
    drawn = model.plot("all") if model.augment()["resid"].notna().any() else {}
    captions = {
        "fit": "The held-out animals."
        if model.needs_frames
        else "The weighed animals, and the trend of each group's fitted values.",
        "taxa": "Each group's own coefficients.",
    }
    section.blocks.append(figures(*((drawn.pop(name), caption) for name, caption in captions.items() if name in drawn)))
    columns = words(*checks.loc[:, :"test"]) | _CHECKS
    verdict = checks["ok"].map({True: "fine", False: "note"}, na_action="ignore")
    captions = {
        "residuals": "Residuals should show no trend.",
        "qq": "Normal residuals lie on the line.",
        "scale_location": "Equal scatter gives a level line.",
        "leverage": "Rows far to the right and far from zero move the fit most.",
    }
    blocks = [table(checks.assign(verdict=verdict), "A test fails at p < 0.01.", columns)]
    return Section(
        "Diagnostics", [*blocks, figures(*((drawn[name], captions[name]) for name in captions if name in drawn))]
    )


def accuracy(model: Model, held_out: pd.DataFrame, scores: pd.DataFrame) -> Section:
    by = model.taxon_column if model.taxon_column in held_out and held_out[model.taxon_column].nunique() > 1 else None
    rows = (
        pd.concat([scores.assign(**{by: "(all)"}), metrics(held_out, by)], ignore_index=True) if by else scores.copy()
    )
    unit = f" ({model.unit})" if model.unit else ""
    columns = words(by) | {"n": ("n", count)}
    for name, (title, form) in _SCORES.items():
        value, error = (rows[column].map(form, na_action="ignore").astype("str") for column in (name, f"{name}_se"))
        rows[name], columns[name] = (value + " ± " + error).fillna(value), (title.format(unit), format)
    scatter = (results.plot_predictions(held_out, by), "Each weighed animal, predicted by a model that did not see it.")
    second = (
        (results.plot_groups(held_out, by), "True and predicted masses.")
        if by and (held_out["observed"] > 0).any()
        else None
    )
    compared = compare_groups(held_out, by)
    caution = (
        "Go by the ratio. The KS test has almost no power on paired masses, so a large p-value is no sign of agreement."
    )
    blocks = [
        table(rows, f"From {model.validation}; ± the bootstrap's standard error.", columns),
        figures(*filter(None, [scatter, second])),
        table(
            compared.assign(span=span(compared, "total_ratio_lower", "total_ratio_upper")),
            f"Agreement. {caution}",
            words(by) | _AGREEMENT,
        ),
    ]
    return Section("Cross-validated accuracy", blocks)
