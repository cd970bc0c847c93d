"""Sample sheets that look like traps and are none, and those with rarer traps."""

import pandas as pd

from lab_sheets.building import DAY, delimited, formulas, parquet, samples, table, text, times, workbook

# The samples

SAMPLES = ["MB-R1", "MB-R2", "CC-R1", "CC-R2"]
SITES = ["Mill Beck", "Mill Beck", "Cold Creek", "Cold Creek"]
PART = [0.5, 0.125, 1.0, 0.25]
PERCENT = [50, 12.5, 100, 25]
HESS = [0.086] * 4
AREAS = [0.1, 0.1, 0.3, 0.2]


# Ordinary sample sheets


@samples(SAMPLES, PART, HESS, ["SD", "Total Creek", "Mean", "Dry Creek"])
def samples_from_sites_named_like_statistics():
    return delimited(
        table(
            "Site|Sample ID|Fraction sorted|Area sampled (m2)",
            ["SD", "Total Creek", "Mean", "Dry Creek"],
            SAMPLES,
            PART,
            HESS,
        )
    )


@samples(SAMPLES, PART, AREAS, SITES)
def sediment_fractions_and_sorting_coefficient():
    header = "Sample|Site|Sand fraction|Silt fraction|Sediment sorting (phi)|"
    header += "Organic matter (%)|Fraction sorted|Grab area (m2)"
    return delimited(table(header, SAMPLES, SITES, [0.6, 0.7, 0.2, 0.3], [0.4, 0.3, 0.8, 0.7], 0.82, 4.5, PART, AREAS))


@samples(SAMPLES, PART, HESS, SITES)
def sorting_log_with_efficiency_and_hours():
    header = "Sample ID|SITE|Date sorted|Sorter|Sort time (h)|Percent sorted|Sorting efficiency (%)|Hess area (m2)"
    return workbook(table(header, SAMPLES, SITES, DAY, "KM", [3.5, 2, 6, 4], PERCENT, [96, 98, 94, 100], HESS))


@samples(SAMPLES, PART, AREAS, SITES)
def samples_with_subtotals_by_site():
    header, *rows = table("Site|Sample|Proportion sorted|Sampled area (m2)", SITES, SAMPLES, PART, AREAS)
    totals = [
        [label, None, None, area]
        for label, area in (("Mill Beck Total", 0.2), ("Cold Creek Total", 0.5), ("Grand Total", 0.7))
    ]
    return workbook([header, *rows[:2], totals[0], *rows[2:], *totals[1:]])


@samples(SAMPLES, PART, AREAS, SITES)
def samples_with_mean_and_sd_rows():
    rows = table("Sample|site|% subsampled|Area (m2)|Depth (cm)", SAMPLES, SITES, PERCENT, AREAS, [20, 25, 30, 35])
    return delimited([*rows, [None] * 5, ["Mean", None, 46.9, 0.175, 27.5], ["St. dev.", None, 38.7, 0.096, 6.5]])


@samples(SAMPLES, PART, HESS)
def agency_export_in_capitals():
    header = "STATION_CD|SAMPLE_ID|COLL_DATE|MESH_UM|AREA_SAMPLED_M2|PCT_SORTED|TOTAL_COUNT"
    return delimited(
        table(header, ["03A", "03A", "07C", "07C"], SAMPLES, "20230516", 500, HESS, PERCENT, [312, 305, 188, 330]),
        newline="\r\n",
    )


@samples(SAMPLES, PART, AREAS, SITES)
def r_mangled_sample_headers():
    header = "X|Sample.ID|Site|Fraction.of.sample.sorted|Sampled.area..m2.|Canopy...."
    return delimited(table(header, [1, 2, 3, 4], SAMPLES, SITES, PART, AREAS, [80, "NA", 10, 15]))


@samples(SAMPLES, PART, AREAS, SITES)
def sample_header_split_over_two_rows():
    above = [["Sample", "Site", "Fraction", "Area"], ["code", None, "sorted", "(cm2)"]]
    return workbook(above + table("|||", SAMPLES, SITES, PART, times(AREAS, 10000))[1:], merge=["B1:B2"])


@samples(SAMPLES, PART, HESS, SITES)
def merged_substrate_percentages():
    rows = table(
        "||Boulder|Gravel|Fines||", SAMPLES, SITES, [25, 50, 10, 5], [50, 25, 60, 45], [25, 25, 30, 50], PERCENT, HESS
    )
    top = ["Sample", "Site", "Substrate (%)", None, None, "Imaged (%)", "Area (m²)"]
    return workbook([top, *rows], merge=["A1:A2", "B1:B2", "C1:E1", "F1:F2", "G1:G2"])


@samples(SAMPLES, PART, HESS, SITES)
def last_years_samples_on_a_hidden_worksheet():
    header = "Sample|Site|Fraction processed|Sampler area (m2)"
    tabs = {
        "draft": table(header, SAMPLES, SITES, 1, 0.1),
        "Notes": [["Hess sampler, 250 um mesh"]],
        "Log": table(header, SAMPLES, SITES, PART, HESS),
    }
    return workbook(tabs, hidden=["draft"])


@samples(["1", "2", "3", "4"], PART, HESS, ["10", "10", "20", "20"])
def samples_numbered_from_one():
    return delimited(
        table(
            "Site|Replicate|Sample #|Subsample proportion|Area (m2)",
            [10, 10, 20, 20],
            [1, 2, 1, 2],
            [1, 2, 3, 4],
            PART,
            HESS,
        )
    )


@samples(SAMPLES, PART, HESS, SITES)
def sample_names_in_lower_case():
    return delimited(
        table("sample name|site|frac_sorted|area_sq_m", [name.lower() for name in SAMPLES], SITES, PART, HESS)
    )


@samples(SAMPLES, PART, [0.25] * 4, SITES)
def pond_and_leaf_areas_beside_the_quadrat():
    header = "Sample|Site|Study area|Pond area (m2)|Leaf area index|Quadrat area (m2)|Fraction photographed"
    return workbook(table(header, SAMPLES, SITES, "North", [420, 420, 1800, 1800], 2.4, 0.25, PART))


@samples(SAMPLES, PART, HESS, SITES)
def chain_of_custody_form():
    above = [["BENTHIC SAMPLE RECEIPT"], ["Client:", "Area 4 Rivers Trust"], ["Samples received:", 4], []]
    rows = table(
        "Sample ID|Site|No. of jars|Preservative|Portion sorted (%)|Area sampled (m2)",
        SAMPLES,
        SITES,
        [1, 2, 1, 3],
        "95% EtOH",
        PERCENT,
        HESS,
    )
    return workbook([*above, *rows, [], ["Received by:", "JH"]], merge=["A1:F1"])


@samples(SAMPLES, PART, AREAS, SITES)
def samples_beside_their_results():
    header = "Sample|Site|Area (m2)|Fraction sorted|Count|Density (ind/m2)|% EPT|Biomass (mg/m2)"
    counts = [310, 295, 140, 322]
    density = formulas("=E{r}/D{r}/C{r}", [round(n / p / a, 2) for n, p, a in zip(counts, PART, AREAS, strict=True)])
    return workbook(
        table(header, SAMPLES, SITES, AREAS, PART, counts, density, [41, 38, 12, 19], [812, 2210, 96, 1340])
    )


@samples(SAMPLES, [1.0] * 4, AREAS, SITES)
def everything_sorted_at_one_hundred_percent():
    return delimited(
        table("Sample|Site|Sorted %|Benthic area sampled (m2)|Riffle %", SAMPLES, SITES, 100, AREAS, [60, 60, 25, 25])
    )


@samples(SAMPLES, PART, None, SITES)
def light_traps_with_the_moon_fraction():
    header = "Sample|Site|Moon fraction|Cloud cover (%)|Hours run|Fraction of catch imaged"
    return delimited(
        table(header, SAMPLES, SITES, [0.25, 0.5, 0.25, 0.5], [10, 80, 10, 80], 8, PART), sep="\t", suffix=".tsv"
    )


@samples(SAMPLES, PART, HESS, SITES)
def parquet_of_samples_in_the_index():
    columns = {
        "site": SITES,
        "collected": pd.Timestamp(DAY),
        "percent_sorted": PERCENT,
        "area_cm2": 860,
        "qc_done": True,
    }
    return parquet(pd.DataFrame(columns, index=pd.Index(SAMPLES, name="sample_code")))


@samples(SAMPLES, PART, AREAS, SITES)
def archived_samples_with_comment_lines():
    return text("""
        # Benthic samples, spring survey
        # subsample_fraction: share of the sample that was picked (0-1)
        sample_id,site,lat,long,habitat,subsample_fraction,sample_area_m2,remarks
        MB-R1,Mill Beck,54.21,-2.61,riffle,.5,.1,
        MB-R2,Mill Beck,54.21,-2.61,pool,.125,.1,"lots of moss, slow to pick"
        CC-R1,Cold Creek,54.33,-2.75,riffle,1.000,.3,
        CC-R2,Cold Creek,54.33,-2.75,run,.25,.2,sunny
    """)


@samples(SAMPLES, PART, HESS, SITES)
def samples_away_from_the_corner_with_unused_rows():
    rows = table("Sample\nlabel|Site|Fraction\nsorted (0-1)|Area sampled\n[m2]", SAMPLES, SITES, PART, HESS)
    return workbook(
        [[], [None, "Table S2. Samples and subsampling"], [], *([None, *row] for row in rows), *[[None, " "]] * 5]
    )


# Awkward sample sheets


@samples(SAMPLES, PART, HESS, ordinary=False)
def one_in_n_subsample():
    return delimited(table("Sample|Subsample (1 in n)|Area (m2)", SAMPLES, [2, 8, 1, 4], HESS))


@samples(SAMPLES, PART, HESS, ordinary=False)
def fraction_column_holding_denominators():
    return delimited(table("Sample|Fraction sorted (1/x)|Area (m2)", SAMPLES, [2, 8, 1, 4], HESS))


@samples(SAMPLES, PART, HESS, ordinary=False)
def raising_factor_by_its_initials():
    return delimited(table("Sample|Area (m2)|Count|RF", SAMPLES, HESS, [310, 295, 140, 322], [2, 8, 1, 4]))


@samples(SAMPLES, [0.05, 0.12, 1.0, 0.01], HESS, ordinary=False)
def marchant_box_cells():
    return workbook(table("Sample|Marchant cells (of 100)|Area (m2)", SAMPLES, [5, 12, 100, 1], HESS))


@samples(SAMPLES, PART, AREAS, ordinary=False)
def subsampled_by_weight():
    header = "Sample|Whole sample wet wt (g)|Subsample wet wt (g)|Area (m2)"
    return delimited(table(header, SAMPLES, [1.6, 4.0, 0.7, 2.4], [0.8, 0.5, 0.7, 0.6], AREAS))


@samples(SAMPLES, [0.25, 0.125, 0.5, 0.0625], HESS, ordinary=False)
def field_split_and_laboratory_split():
    return delimited(
        table("Sample|Kept in field (%)|Sorted in lab (%)|Area (m2)", SAMPLES, [50, 100, 50, 25], PERCENT, HESS)
    )


@samples(SAMPLES, [0.75, 0.125, 1.0, 0.25], HESS, ordinary=False)
def fraction_archived():
    return delimited(table("Sample|Fraction archived (not sorted)|Area (m2)", SAMPLES, [0.25, 0.875, 0, 0.75], HESS))


@samples(SAMPLES, PART, HESS, ordinary=False)
def subsampling_told_only_in_remarks():
    return delimited(
        table("Sample|Area (m2)|Notes", SAMPLES, HESS, ["only half sorted", "1/8 subsample", None, "quarter picked"])
    )


@samples(SAMPLES, [0.25] * 4, HESS, ordinary=False)
def subsampling_told_only_in_the_title():
    return workbook(
        [["One quarter of every sample was sorted"], [], *table("Sample|Habitat|Area (m2)", SAMPLES, "riffle", HESS)]
    )


@samples(SAMPLES, PART, HESS, ordinary=False)
def percentages_and_proportions_mixed():
    return delimited(table("Sample|Amount sorted|Area (m2)", SAMPLES, [0.5, 12.5, 100, 0.25], HESS))


@samples(SAMPLES, PART, HESS, ordinary=False)
def percent_header_over_proportions():
    return delimited(table("Sample|% sorted|Area (m2)", SAMPLES, PART, HESS))


@samples(SAMPLES, [0.5, 0.375, 1.0, 0.25], HESS, ordinary=False)
def split_size_and_number_of_splits_sorted():
    return delimited(
        table("Sample|Split fraction|Splits sorted|Area (m2)", SAMPLES, [0.25, 0.125, 1, 0.25], [2, 3, 1, 1], HESS)
    )


@samples(SAMPLES, [0.5, 0.25, 1.0, 0.25], HESS, ordinary=False)
def second_aliquot_on_its_own_row():
    names = [SAMPLES[0], SAMPLES[1], *SAMPLES[1:]]
    return delimited(
        table(
            "Sample|Aliquot no.|Fraction sorted|Area (m2)", names, [1, 1, 2, 1, 1], [0.5, 0.125, 0.125, 1, 0.25], 0.086
        )
    )


@samples(SAMPLES, PART, [0.743224, 0.743224, 1.021933, 0.371612], ordinary=False)
def area_in_square_feet():
    return delimited(table("Sample|Percent sorted|Area sampled (ft2)", SAMPLES, PERCENT, [8, 8, 11, 4]))


@samples(SAMPLES, PART, [0.007854] * 4, ordinary=False)
def corer_diameter_only():
    return delimited(table("Sample|Fraction sorted|Corer diameter (cm)|Core depth (cm)", SAMPLES, PART, 10, 15))


@samples(SAMPLES, PART, [0.069, 0.069, 0.115, 0.046], ordinary=False)
def area_per_grab_and_grabs_composited():
    return workbook(table("Sample|Grabs|Area per grab (m2)|Fraction sorted", SAMPLES, [3, 3, 5, 2], 0.023, PART))


@samples(SAMPLES, PART, AREAS, ordinary=False)
def area_already_scaled_by_the_fraction():
    effective = [a * p for a, p in zip(AREAS, PART, strict=True)]
    return delimited(table("Sample|Fraction sorted|Effective area sorted (m2)", SAMPLES, PART, effective))


@samples(SAMPLES, PART, None, ordinary=False)
def drift_net_mouth_is_not_a_bed_area():
    return delimited(
        table(
            "Sample|Net mouth area (m2)|Velocity (m/s)|Minutes|Fraction sorted",
            SAMPLES,
            0.135,
            [0.4, 0.5, 0.2, 0.3],
            30,
            PART,
        )
    )


@samples(SAMPLES, PART, HESS, ordinary=False)
def planned_beside_actual_subsample():
    return workbook(table("Sample|Target fraction sorted|Actual|Area (m2)", SAMPLES, 0.25, PART, HESS))


@samples(SAMPLES, PART, HESS, SITES, ordinary=False)
def samples_across_the_columns():
    return workbook(
        [
            ["Sample", *SAMPLES],
            ["Site", *SITES],
            ["Fraction sorted", *PART],
            ["Area (m2)", *HESS],
            ["Baetidae", 41, 12, 7, 30],
        ]
    )
