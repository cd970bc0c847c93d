"""Sample sheets as laboratories commonly keep them."""

import datetime as dt

import pandas as pd

from lab_sheets.building import (
    DAY,
    Formula,
    continental,
    delimited,
    formulas,
    parquet,
    samples,
    table,
    text,
    times,
    without,
    workbook,
)

# The samples

SAMPLES = ["UP-1", "UP-2", "DN-1", "DN-2"]
SITES = ["Upstream", "Upstream", "Downstream", "Downstream"]
PART = [0.25, 1.0, 0.125, 0.5]
PERCENT = [25, 100, 12.5, 50]
RATIO = ["1/4", "1/1", "1/8", "1/2"]
SURBER = [0.09] * 4
AREAS = [0.0625, 0.0625, 0.125, 0.25]


# Ordinary sample sheets


@samples(SAMPLES, PART, SURBER, SITES)
def tidy_samples():
    return delimited(table("sample_id|site|date|fraction_sorted|area_m2", SAMPLES, SITES, DAY, PART, SURBER))


@samples(SAMPLES, PART, AREAS, SITES)
def percent_sorted_and_square_centimetres():
    rows = table("Site|Sample|% sorted|Surber area (cm²)", SITES, SAMPLES, PERCENT, times(AREAS, 10000))
    return delimited(rows, encoding="cp1252", newline="\r\n")


@samples(SAMPLES, PART, SURBER, SITES)
def cells_formatted_as_percent():
    return workbook(
        table("Sample ID|Site|Percent picked|Area (m2)", SAMPLES, SITES, PART, SURBER), formats={"C": "0.0%"}
    )


@samples(SAMPLES, PART, AREAS)
def percent_signs_in_the_cells():
    return delimited(
        table("Sample code|Subsample|Area sampled (sq m)", SAMPLES, ["25%", "100%", "12.5%", "50%"], AREAS)
    )


@samples(SAMPLES, PART, None, SITES)
def folsom_splits_written_as_fractions():
    return delimited(table("Station|Sample|Folsom split|Mesh (µm)", SITES, SAMPLES, without(RATIO, 1, mark="1"), 250))


@samples(SAMPLES, PART, [1.25] * 4, SITES)
def german_subsample_share():
    header = "Probe|Probestelle|Datum|Anteil sortiert [%]|Beprobte Fläche [m²]"
    return continental(table(header, SAMPLES, SITES, "16.05.2023", PERCENT, 1.25))


@samples(SAMPLES, PART, [0.05] * 4, ["Rhône amont"] * 2 + ["Rhône aval"] * 2)
def french_sorted_fraction():
    header = "Échantillon|Station|Fraction triée|Surface échantillonnée (m²)"
    return continental(table(header, SAMPLES, ["Rhône amont"] * 2 + ["Rhône aval"] * 2, PART, 0.05), "utf-8-sig")


@samples(SAMPLES, PART, [0.0289] * 4, ["Pääjärvi"] * 4)
def finnish_ekman_grabs():
    header = "Näyte|Paikka|Syvyys (m)|Poimittu osuus|Pinta-ala (cm2)"
    return workbook({"Näytteet": table(header, SAMPLES, "Pääjärvi", [3, 3, 12, 12], RATIO, 289)})


@samples(SAMPLES, PART, SURBER, SITES)
def spanish_tab_separated():
    rows = table("Muestra|Localidad|Fracción analizada|Área muestreada (m2)", SAMPLES, SITES, PART, SURBER)
    return delimited(rows, sep="\t", decimal=",", suffix=".tsv")


@samples(SAMPLES, PART, SURBER, SITES)
def r_export_of_samples():
    return text("""
        "","Site","SampleID","Prop.sorted","Area.m2","Temp.C"
        "1","Upstream","UP-1",0.25,0.09,11.2
        "2","Upstream","UP-2",1,0.09,NA
        "3","Downstream","DN-1",0.125,0.09,12.9
        "4","Downstream","DN-2",0.5,0.09,12.9
    """)


@samples(SAMPLES, PART, SURBER, SITES)
def titled_log_with_merged_sites():
    rows = table("Site|Sample no.|Fraction imaged|Area (m²)", without(SITES, 1, 3), SAMPLES, PART, SURBER)
    return workbook([["Sample processing log, spring 2023"], [], *rows], merge=["A1:D1", "A4:A5", "A6:A7"])


@samples(SAMPLES, PART, AREAS)
def sample_units_in_a_row_of_their_own():
    header, *rows = table("Sample|Depth|Sampled area|Sorted", SAMPLES, [22, 31, 18, 40], times(AREAS, 10000), PERCENT)
    return delimited([header, [None, "cm", "cm2", "%"], *rows])


@samples(SAMPLES, [0.2, 1.0, 0.1, 0.4], [0.743] * 4)
def caton_grids_with_a_computed_fraction():
    share = formulas("=B{r}/C{r}", [0.2, 1.0, 0.1, 0.4])
    header = "Sample ID|Grids picked|Total grids|Proportion sorted|Area sampled (m2)"
    return workbook(table(header, SAMPLES, [6, 30, 3, 12], 30, share, 0.743))


@samples(SAMPLES, PART, SURBER, SITES)
def among_habitat_percentages_and_catchment_area():
    header = "Sample|Site|Catchment area (km2)|% cobble|% shade|Sample area (m2)|% of sample sorted|Ethanol %"
    return delimited(table(header, SAMPLES, SITES, [14, 14, 52, 52], [40, 55, 10, 20], 75, SURBER, PERCENT, 70))


@samples(SAMPLES, PART, SURBER, SITES)
def samples_on_the_second_worksheet():
    sites = table("Site|Latitude|Longitude", ["Upstream", "Downstream"], [51.14, 50.98], [-3.64, -3.52])
    rows = table("Sample|Site|Subsample fraction|Area m2", SAMPLES, SITES, PART, SURBER)
    return workbook({"Sites": sites, "Samples": rows})


@samples(SAMPLES, PART, AREAS)
def samples_with_a_total_row():
    rows = table("Sample|Fraction sorted|Area (m2)|Animals picked", SAMPLES, PART, AREAS, [312, 188, 340, 297])
    return workbook([*rows, ["TOTAL", None, Formula("=SUM(C2:C5)", 0.5), Formula("=SUM(D2:D5)", 1137)]])


@samples(SAMPLES, PART, SURBER, SITES)
def parquet_of_samples():
    columns = {"sample": SAMPLES, "site": pd.Categorical(SITES), "fraction_imaged": PART, "sampled_area_m2": SURBER}
    return parquet(pd.DataFrame(columns))


@samples(["2301", "2302", "2303", "2304"], PART, SURBER, ["1", "1", "2", "2"])
def numbered_samples_with_cells_formatted_as_fractions():
    rows = table("Sample number|Site|Fraction sorted|Area (m^2)", [2301, 2302, 2303, 2304], [1, 1, 2, 2], PART, SURBER)
    return workbook(rows, formats={"C": "# ?/?"})


@samples(SAMPLES, [1.0] * 4, [0.0143] * 4, SITES)
def whole_cores_with_no_subsampling():
    return delimited(table("Sample|Site|Gear|Core area (cm2)", SAMPLES, SITES, "Haps corer", 143))


@samples(SAMPLES, PART, SURBER)
def fraction_beside_its_multiplier():
    header = "Sample|Fraction counted|Multiplication factor|Area (m2)"
    return workbook(table(header, SAMPLES, PART, formulas("=1/B{r}", [4, 1, 8, 2]), SURBER))


@samples(SAMPLES, PART, SURBER, SITES)
def field_and_laboratory_header_groups():
    rows = table("Sample|Site|Area (m2)|Sorted by|Sorted (%)", SAMPLES, SITES, SURBER, "AB", PERCENT)
    return workbook([["Field", None, None, "Laboratory"], *rows], merge=["A1:C1", "D1:E1"])


@samples(SAMPLES, [0.25, 1.0, 0.01, 0.5], None, SITES)
def malaise_catches_with_one_percent_imaged():
    return delimited(table("sampleID|siteID|trapDays|percentImaged", SAMPLES, SITES, 14, [25, 100, 1, 50]))


@samples(SAMPLES, PART, AREAS)
def area_unit_typed_in_each_cell():
    return workbook(table("Sample|Fraction sorted|Area", SAMPLES, RATIO, ["625 cm2", "625 cm2", "0.125 m2", "0.25 m²"]))


# Awkward sample sheets


@samples(SAMPLES, PART, SURBER, ordinary=False)
def only_a_subsampling_factor():
    return delimited(table("Sample|Subsampling factor|Area (m2)", SAMPLES, [4, 1, 8, 2], SURBER))


@samples(SAMPLES, PART, ordinary=False)
def number_of_halvings():
    return delimited(table("Sample|No. of Folsom splits", SAMPLES, [2, 0, 3, 1]))


@samples(SAMPLES, None, ordinary=False)
def split_that_may_be_halvings_or_a_divisor():
    return delimited(table("Sample|Split|Area (m2)", SAMPLES, [2, 1, 4, 2], SURBER))


@samples(SAMPLES, [0.2, 1.0, 0.1, 0.4], SURBER, ordinary=False)
def squares_sorted_with_no_fraction():
    return delimited(table("Sample|Squares sorted|Squares in tray|Area (m2)", SAMPLES, [6, 30, 3, 12], 30, SURBER))


@samples(SAMPLES, None, ordinary=False)
def fractions_that_excel_turned_into_dates():
    dates = [dt.date(2023, 1, 4), 1, dt.date(2023, 8, 1), "lost"]
    return workbook(table("Sample|Fraction sorted|Area (m2)", SAMPLES, dates, SURBER), formats={"B": "d-mmm"})


@samples(SAMPLES, None, ordinary=False)
def area_with_no_unit():
    return delimited(table("Sample|Fraction sorted|Area", SAMPLES, PART, [8, 8, 11, 11]))


@samples(SAMPLES, PART, [0.27, 0.27, 0.45, 0.18], ordinary=False)
def several_surbers_pooled_in_each_sample():
    header = "Sample|Surber area (m2)|No. of Surbers pooled|Fraction sorted"
    return delimited(table(header, SAMPLES, SURBER, [3, 3, 5, 2], PART))


@samples(SAMPLES, [0.125, 1.0, 0.125, 0.125], SURBER, ordinary=False)
def sorted_then_subsampled_again_for_imaging():
    header = "Sample|Fraction sorted|Fraction of sorted animals imaged|Area (m2)"
    return workbook(table(header, SAMPLES, PART, [0.5, 1, 1, 0.25], SURBER))


@samples(SAMPLES, PART, [0.0625] * 4, SITES, ordinary=False)
def czech_with_words_and_frame_dimensions():
    header = "Vzorek|Lokalita|Zpracovaný podíl|Plocha"
    return continental(table(header, SAMPLES, SITES, ["1/4", "celý", "1/8", "1/2"], "25 x 25 cm"), "cp1250")


@samples(SAMPLES, PART, [0.0929] * 4, ordinary=False)
def aliquot_volumes_with_the_area_in_the_title():
    rows = table("Sample|Sample volume (mL)|Aliquot (mL)", SAMPLES, [200, 100, 400, 200], [50, 100, 50, 100])
    return workbook([["All samples: one Surber, 1 sq ft (0.0929 m2)"], [], *rows])


@samples(SAMPLES, PART, SURBER, ordinary=False)
def percent_left_unsorted():
    return delimited(table("Sample|% unsorted|Area (m2)", SAMPLES, [75, 0, 87.5, 50], SURBER))
