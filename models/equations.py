"""Rebuild the equations that ship with pybiomass, from the public data in the folder that PYBIOMASS_TEST_DATA names.

Usage: python models/equations.py

It writes equations.csv and sources.csv in pybiomass/mass/equations/data, and prints what each rule left out. Every
equation becomes dry mass in mg = a × size^b, with the size in mm or mm². docs/equations.md gives the rules in words.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

from pybiomass.mass.equations.animals import ADULT, AREA, LARVA, LENGTH
from pybiomass.mass.equations.taxonomy import ANY_STAGE, DATA, Taxon, taxon_named

COLUMNS = ["taxon", "life_stage", "predictor", "a", "b", "size_min", "size_max", "residual_sd", "n"]
COLUMNS += ["mass_type", "preservation", "source", "assumed", "note"]

EXPONENTS = (1.5, 4.0)  # of length; a body that keeps its shape has 3
LEAST_ANIMALS = 5
MOST_FROM_OWN_MASSES = 3  # the factor between an equation and both ends of the masses that its study reports
MOST_FROM_RELATIVES = 4  # the factor between an equation and the median of other studies of its relatives
LEAST_OTHER_STUDIES = 2  # for that median
MOST_SOFT_DENSITY = 0.02  # mg/mm³ of shell length cubed; a study whose molluscs are heavier weighed their shells
MOST_RESIDUAL = 4  # robust SDs, for a weighed insect
LAND_SIZES = (2.0, 20.0)  # mm, assumed for the equations of land arthropods

BEEOMASS = "Baghooee et al. 2026"
# The compilation of 366 equations gives only each study's first author.
CITATIONS = {
    "Baumgartner": "Baumgärtner and Rothhaupt",
    "Dekanova": "Dekanová et al.",
    "Methot": "Méthot et al.",
    "Oliphant": "Oliphant and Hyslop",
    "Peterson": "Petersen",
}
SOLE_AUTHORS = ("Miserendino", "Tanaka", "Telles", "Wilda")
SOURCE_SPELLINGS = {"Baumgartner and Rothhaupt 2003": "Baumgärtner and Rothhaupt 2003", "Meyer": "Meyer 1989"}
OTHER_REFERENCES = {
    BEEOMASS: "BEEomass. doi:10.32942/X2Q687. The lines were fitted by pybiomass to 402 of its animals.",
    "Ganihar 1997": "Biomass estimates of terrestrial arthropods based on body length. Journal of Biosciences.",
    "Meyer 1989": "The relationship between body length parameters and dry mass in running water invertebrates. "
    "Archiv für Hydrobiologie.",
    "Rogers et al. 1977": "Length-weight relationships of shrub-steppe invertebrates. "
    "Annals of the Entomological Society of America.",
    "Sample et al. 1993": "Estimation of insect biomass by length and width. American Midland Naturalist. "
    "doi:10.2307/2426503.",
}
TAXON_SPELLINGS = {
    "Crangonyx gracilus": "Crangonyx gracilis",
    "Dicrotenclipes": "Dicrotendipes",
    "Dineutes": "Dineutus",
    "Gastropod": "Gastropoda",
    "Kempnyela genualis": "Kempnyella genualis",
    "Limnosida flontosa": "Limnosida frontosa",
    "Odontomiya": "Odontomyia",
    "Paraponyx": "Parapoynx",
    "Psostoia": "Prostoia",
    "Tricanthagyna septima": "Triacanthagyna septima",
    "Triops cancriformes": "Triops cancriformis",
    "Triplectedes": "Triplectides",
}
# The compilation calls these beetles nymphs. Their sizes and masses are those of adults.
ADULT_BEETLES = ("Dineutus", "Hydroporus", "Peltodytes sexmaculatus")
NOT_BODY_LENGTH = ("Decapoda", "Helicopsychidae")  # but that of the carapace, and the width of the case
STAND_INS = ("Planaria", "Valvatidae")  # which the second compilation gives other taxa's coefficients

# Neither compilation has adults of land. These are the intercepts and slopes of ln(mg) on ln(mm). Those of Diptera,
# Hymenoptera and Lepidoptera are as the R package pollimetry quotes them, and the rest as a public R script does.
LAND = {
    "Ganihar 1997": {
        "Araneae": (-3.2105, 2.4681),
        "Coleoptera": (-3.2689, 2.4625),
        "Diptera": (-3.4294, 2.5943),
        "Formicidae": (-3.1415, 2.3447),
        "Heteroptera": (-3.8893, 2.7642),
        "Homoptera": (-3.1984, 2.3487),
        "Hymenoptera": (-3.5917, 2.6429),
        "Lepidoptera": (-4.7915, 2.8585),
        "Orthoptera": (-3.5338, 2.4619),
    },
    "Rogers et al. 1977": {
        "Diptera": (-3.293, 2.366),
        "Formicidae": (-4.029, 2.572),
        "Hymenoptera": (-3.871, 2.407),
        "Lepidoptera": (-4.037, 2.903),
    },
    "Sample et al. 1993": {
        "Braconidae": (-3.854, 2.441),
        "Diptera": (-3.184, 2.23),
        "Formicidae": (-4.727, 2.919),
        "Geometridae": (-4.172, 2.628),
        "Hymenoptera": (-4.284, 2.696),
        "Ichneumonidae": (-4.149, 2.464),
        "Lepidoptera": (-5.036, 3.122),
        "Nematocera": (-3.675, 2.212),
        "Noctuidae": (-3.337, 2.499),
        "Vespidae": (-3.54, 2.782),
    },
}


def public(*path: str) -> pd.DataFrame:
    return pd.read_csv(Path(os.environ["PYBIOMASS_TEST_DATA"]).joinpath(*path), encoding_errors="replace")


def known(name: str) -> Taxon:
    taxon = taxon_named(TAXON_SPELLINGS.get(name.strip(), name))
    if taxon is None:
        raise SystemExit(f"'{name}' is not in taxa.csv.")
    return taxon


def is_within(table: pd.DataFrame, *names: str) -> pd.Series:
    within = [name for name in set(table["taxon"]) if any(taxon.name in names for taxon in known(name).lineage)]
    return table["taxon"].isin(within)


def log_mass(equations: pd.DataFrame, size: float | pd.Series) -> pd.Series:
    return np.log(equations["a"]) + equations["b"] * np.log(size)


def middle_size(equations: pd.DataFrame) -> pd.Series:
    return np.sqrt(equations["size_min"] * equations["size_max"])


def left_out(table: pd.DataFrame, rule: str, applies: pd.Series) -> pd.DataFrame:
    names = table["taxon"][applies] + " (" + table["source"][applies] + ")"
    print(f"{applies.sum()} left out, {rule}: {', '.join(names)}\n")
    return table[~applies]


# The first compilation, which gives each equation's range, stage and preservation


def references() -> pd.DataFrame:
    """The first compilation's studies, by their numbers."""
    table = public("equations", "reference_database.csv").set_index("reference_id")
    first = table["first_author"]
    authors = first.map(CITATIONS).fillna(first.where(first.isin(SOLE_AUTHORS), first + " et al."))
    doi = "doi:" + table["doi_url"].str.extract(r"(10\.\d{4,}/\S+)", expand=False)
    parts = pd.concat([table["title"], table["journal"], doi], axis=1)
    written = parts.apply(lambda row: ". ".join(row.dropna()) + ".", axis=1).str.replace("?.", "?")
    return pd.DataFrame({"source": authors + " " + table["year"].astype(str), "reference": written})


def first_compilation() -> pd.DataFrame:
    given = public("equations", "equation_database.csv")
    assert set(given["body_size_unit"]) == {"mm"} and set(given["dry_biomass_unit"]) == {"mg"}
    log_unit = np.log(given["log_base"])  # missing for the power form
    # A factor that corrects the back-transformation is exp(SD² / 2). One that is rounded to 1 says nothing.
    from_factor = np.sqrt(2 * np.log(given["lm_correction"].where(given["lm_correction"] > 1)))
    table = pd.DataFrame(
        {
            "taxon": [known(name).name for name in given["db_taxon"]],
            "life_stage": given["db_life_stage"].map({"larva": LARVA, "nymph": LARVA, "adult": ADULT}),
            "a": np.exp(given["a"] * log_unit).fillna(given["a"]) * given["dry_biomass_scale"],
            "b": given["b"],
            "size_min": given["body_size_min"],
            "size_max": given["body_size_max"],
            "residual_sd": (np.sqrt(given["RMS"]) * log_unit).fillna(from_factor),
            "n": given["n"].where(given["n"] > 0),
            "preservation": given["preservation"].replace({"none": "fresh", "formaldehyde": "formalin"}),
            "source": given["reference"].map(references()["source"]),
        }
    )
    table.loc[table["taxon"].isin(ADULT_BEETLES), "life_stage"] = ADULT

    lightest = log_mass(table, table["size_min"]) - np.log(given["dry_biomass_min"])
    heaviest = log_mass(table, table["size_max"]) - np.log(given["dry_biomass_max"])
    contradicted = np.minimum(lightest.abs(), heaviest.abs()) > np.log(MOST_FROM_OWN_MASSES)
    table = left_out(table, "far from their own study's masses", contradicted)
    return left_out(table, f"fitted to under {LEAST_ANIMALS} animals", table["n"] < LEAST_ANIMALS)


# The second compilation, which gives none of those, and whose rows are often means of the first one's


def second_compilation(first: pd.DataFrame) -> pd.DataFrame:
    given = public("equations", "macro_lw_coeffs.csv")
    assert set(given["L_units"]) == {"mm"} and set(given["dw_units"]) == {"mg"}
    table = pd.DataFrame(
        {
            "taxon": [known(name).name for name in given["taxon"]],
            "a": given["a"].where(given["formula_type"] == 1, np.exp(given["a"])),
            "b": given["b"],
            "source": given["source"].str.replace(r"^M.thot", "Méthot", regex=True).replace(SOURCE_SPELLINGS),
            "assumed": "size range",
        }
    )
    table["life_stage"] = pd.Series(LARVA, table.index).where(is_within(table, "Insecta"))
    is_published = ~table["source"].str.startswith("Average") & ~table["taxon"].isin(STAND_INS)
    table = left_out(table, "not a published equation", ~is_published)

    covered = {(taxon.name, row.source) for row in first.itertuples() for taxon in known(row.taxon).lineage}
    is_repeat = pd.Series([(row.taxon, row.source) in covered for row in table.itertuples()], table.index)
    table = left_out(table, "in the first compilation, or a mean of equations there", is_repeat)

    for row in table.itertuples():
        others = relatives(first, row.taxon, row.life_stage, lambda found: len(found) > 0)
        table.loc[row.Index, ["size_min", "size_max"]] = others[["size_min", "size_max"]].median()
    table.loc[table["taxon"] == "Acari", ["size_min", "size_max"]] = (0.5, 3.0)  # water mites have no relatives there
    return table


def land() -> pd.DataFrame:
    rows = [
        {"taxon": taxon, "a": np.exp(intercept), "b": slope, "source": source}
        for source, lines in LAND.items()
        for taxon, (intercept, slope) in lines.items()
    ]
    size_min, size_max = LAND_SIZES
    return pd.DataFrame(rows).assign(life_stage=ADULT, size_min=size_min, size_max=size_max, assumed="size range")


# Rules for all the equations on length


def relatives(table: pd.DataFrame, name: str, stage: str, is_enough: Callable[[pd.DataFrame], bool]) -> pd.DataFrame:
    """The equations of the lowest taxon, up to the order, that has enough of them; none if no such taxon has."""
    for taxon in known(name).lineage:
        if taxon.is_general:
            break
        found = table[is_within(table, taxon.name)]
        if taxon.usual_stage != ANY_STAGE:
            found = found[found["life_stage"] == stage]
        if is_enough(found):
            return found
    return table.iloc[:0]


def has_shell(table: pd.DataFrame) -> pd.Series:
    """The compilations do not say which molluscs were weighed with their shells. Those are several times as heavy."""
    molluscs = table[is_within(table, "Mollusca")]
    density = np.exp(log_mass(molluscs, middle_size(molluscs))) / middle_size(molluscs) ** 3
    is_heavy = density.groupby(molluscs["source"]).transform("median") > MOST_SOFT_DENSITY
    return is_heavy.reindex(table.index, fill_value=False)


def is_far_from_relatives(table: pd.DataFrame) -> pd.Series:
    """Whether other studies contradict an equation, at the middle of its range.

    One with a stated range is judged within its family only, since families differ in shape.
    """
    is_far = pd.Series(False, table.index)
    for row in table.itertuples():
        is_stated = pd.isna(row.assumed)
        others = table[table["source"] != row.source]
        if is_stated:
            family = [taxon.name for taxon in known(row.taxon).lineage if taxon.is_within_family]
            others = others[is_within(others, *family)]
        least = LEAST_OTHER_STUDIES if is_stated else 1
        others = relatives(others, row.taxon, row.life_stage, lambda found, n=least: found["source"].nunique() >= n)
        size = np.sqrt(row.size_min * row.size_max)
        expected = log_mass(others, size).groupby(others["source"]).median().median()
        is_far[row.Index] = abs(np.log(row.a * size**row.b) - expected) > np.log(MOST_FROM_RELATIVES)
    return is_far


def length_equations() -> pd.DataFrame:
    first = first_compilation()
    table = pd.concat([first, second_compilation(first), land()], ignore_index=True)
    table = left_out(table, "not of body length", is_within(table, *NOT_BODY_LENGTH))
    table = left_out(table, "weighed with their shells", has_shell(table))
    table = left_out(table, f"an exponent outside {EXPONENTS}", ~table["b"].between(*EXPONENTS))
    table = left_out(table, "far from other studies of their relatives", is_far_from_relatives(table))

    typical_sd = table.groupby("source")["residual_sd"].median().median()
    lacks_sd = table["residual_sd"].isna()
    table.loc[lacks_sd, "assumed"] = (table["assumed"] + " and residual SD").fillna("residual SD")
    table["residual_sd"] = table["residual_sd"].fillna(typical_sd)
    table.loc[is_within(table, "Mollusca"), "note"] = "length of the shell, and mass without it"
    return table.assign(predictor=LENGTH, mass_type="dry")


# Lines on area


def area_lines() -> pd.DataFrame:
    """A least-squares line for each order of the BIODISCOVER animals. The scanner's animals are kept for checking."""
    animals = public("weighed-insects", "biodiscover.csv")
    animals[AREA] = animals["area_px"] / animals["px_per_mm"] ** 2
    rows = []
    for taxon, own in animals.groupby("taxon"):
        x = sm.add_constant(np.log(own[AREA]))
        y = np.log(own["mass_mg"])
        robust = sm.RLM(y, x).fit()
        kept = robust.resid.abs() < MOST_RESIDUAL * robust.scale
        line = sm.OLS(y[kept], x[kept]).fit()
        print(f"{taxon}: {(~kept).sum()} of {len(own)} weights left out")
        intercept, slope = line.params
        sizes = {"size_min": own[AREA][kept].min(), "size_max": own[AREA][kept].max()}
        rows.append({"taxon": taxon, "a": np.exp(intercept), "b": slope, "residual_sd": np.sqrt(line.scale)})
        rows[-1] |= sizes | {"n": kept.sum()}
    return pd.DataFrame(rows).assign(life_stage=ADULT, predictor=AREA, mass_type="dry", source=BEEOMASS)


def shipped() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The equations, in the order of the tree, and their sources."""
    equations = pd.concat([length_equations(), area_lines()], ignore_index=True)
    equations["place"] = [" ".join(taxon.name for taxon in reversed(known(name).lineage)) for name in equations.taxon]
    equations = equations.sort_values(["predictor", "place", "source", "a"])[COLUMNS]
    others = pd.DataFrame(OTHER_REFERENCES.items(), columns=["source", "reference"])
    sources = pd.concat([references(), others]).set_index("source").loc[sorted(set(equations["source"]))]
    return equations, sources.reset_index()


def as_csv(table: pd.DataFrame) -> str:
    return table.to_csv(index=False, float_format="%.5g", lineterminator="\n")


if __name__ == "__main__":
    for name, table in zip(["equations.csv", "sources.csv"], shipped(), strict=True):
        (DATA / name).write_text(as_csv(table), "utf-8", newline="\n")
