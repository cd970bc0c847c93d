"""Weights sheets as laboratories commonly keep them."""

import datetime as dt

import pandas as pd

from lab_sheets.building import (
    AFDM,
    ASH,
    BEETLE_DRY,
    BEETLES,
    CODES,
    DAY,
    DRY,
    GROSS,
    IDS,
    JARS,
    LENGTH,
    MIDGE_DRY,
    MIDGES,
    NUMBERS,
    TAXA,
    TIN,
    TIN_NO,
    WELLS,
    WET,
    Formula,
    continental,
    delimited,
    formulas,
    parquet,
    plus,
    table,
    text,
    times,
    weights,
    without,
    workbook,
)

# Ordinary weights sheets


@weights(IDS, DRY, sample=JARS)
def tidy_with_sample_and_length():
    return delimited(table("sample_id|specimen_id|taxon|body_length_mm|dry_mass_mg", JARS, IDS, TAXA, LENGTH, DRY))


@weights(CODES, without(DRY, 2))
def r_write_csv_with_row_names_and_na():
    return text("""
        "","ID","Order","Length.mm.","Dry.weight..mg."
        "1","Bae_rho_01","Ephemeroptera",6.8,0.84
        "2","Gam_pul_01","Amphipoda",11.4,4.62
        "3","Leu_fus_01","Plecoptera",5.9,NA
        "4","Hyd_sil_01","Trichoptera",13.2,7.15
        "5","Elm_aen_01","Coleoptera",2.1,0.29
        "6","Ase_aqu_01","Isopoda",7.7,2.48
    """)


@weights(MIDGES, MIDGE_DRY)
def r_write_csv2_in_scientific_grams():
    return text("""
        "";"ind";"instar";"DW_g"
        "1";"chi_1";3;4,2e-05
        "2";"chi_2";4;0,000118
        "3";"chi_3";2;9e-06
        "4";"chi_10";4;0,000236
        "5";"chi_11";3;7,5e-05
        "6";"chi_12";3;5,1e-05
    """)


@weights(BEETLES, BEETLE_DRY)
def excel_csv_with_bom_and_empty_margins():
    rows = table("Specimen |Sex| Dry wt. (g)|||", BEETLES, list("MFFMFM"), times(BEETLE_DRY, 0.001), None, None, None)
    return delimited(rows + [[None] * 6] * 12, encoding="utf-8-sig", newline="\r\n")


@weights(IDS, DRY)
def german_dry_mass_beside_fresh_mass():
    header = "Tier-Nr.|Art|Körperlänge [mm]|Frischmasse [mg]|Trockenmasse [mg]|Bemerkung"
    return continental(table(header, IDS, TAXA, LENGTH, WET, DRY, [None, "Männchen", None, None, "Imago", None]))


@weights(IDS, without(DRY, 4))
def finnish_with_a_lost_animal():
    header = "Yksilö|Laji|Pituus (mm)|Kuivapaino (mg)|Huom."
    return continental(
        table(header, IDS, TAXA, LENGTH, without(DRY, 4, mark="-"), without([None] * 6, 4, mark="hävisi"))
    )


@weights(WELLS, DRY)
def danish_with_a_separator_line():
    rows = table("Dyr nr.|Art|Længde (mm)|Tørvægt (mg)|Dato", WELLS, TAXA, LENGTH, DRY, "16-05-2023")
    return continental([["sep=", None], *rows])


@weights(CODES, DRY)
def french_in_mac_roman():
    rows = table("Individu|Espèce|Taille (mm)|Masse sèche (mg)|Opérateur", CODES, TAXA, LENGTH, DRY, "Hélène")
    return delimited(rows, sep=";", decimal=",", encoding="mac_roman", newline="\r")


@weights(BEETLES, BEETLE_DRY)
def spanish_with_quoted_decimal_commas():
    rows = table("Código|Fecha|Peso seco (g)|Observaciones", BEETLES, "16/05/2023", times(BEETLE_DRY, 0.001), None)
    return delimited(rows, decimal=",")


@weights(IDS, DRY)
def czech_in_windows_1250():
    header = "Číslo jedince|Druh|Délka těla (mm)|Suchá hmotnost (mg)|Vážil"
    return continental(table(header, IDS, TAXA, LENGTH, DRY, "Řehoř"), encoding="cp1250")


@weights(MIDGES, MIDGE_DRY)
def unicode_text_in_micrograms():
    rows = table("Larva|Head width (µm)|Dry mass (µg)", MIDGES, [310, 520, 180, 560, 340, 325], times(MIDGE_DRY, 1000))
    return delimited(rows, sep="\t", suffix=".txt", encoding="utf-16", newline="\r\n")


@weights(IDS, DRY)
def tin_gross_and_net():
    header = "Animal ID|Tin no.|Tin wt (mg)|Tin + dry animal (mg)|Dry wt (mg)"
    return delimited(table(header, IDS, TIN_NO, TIN, GROSS, DRY))


@weights(CODES, DRY)
def loss_on_ignition_with_formulas():
    ashed = plus(TIN, ASH)
    header = "Bug ID|Pan #|Pan (g)|Pan + dry (g)|Pan + ash (g)|DM (mg)|AFDM (mg)"
    grams = [times(column, 0.001) for column in (TIN, GROSS, ashed)]
    net = formulas("=(D{r}-C{r})*1000", DRY), formulas("=(D{r}-E{r})*1000", AFDM)
    return workbook(table(header, CODES, TIN_NO, *grams, *net))


@weights(IDS, AFDM, "ash-free")
def only_ash_free_mass():
    return delimited(table("Individual|Species|BL (mm)|AFDW (mg)", IDS, TAXA, LENGTH, AFDM), sep="\t", suffix=".tsv")


@weights(IDS, WET, "wet")
def only_blotted_wet_mass():
    return delimited(table("ID|Taxon|Preservative|Blotted wet weight (mg)", IDS, TAXA, "70% EtOH", WET))


@weights(WELLS, DRY, None)
def weight_of_unstated_kind():
    return delimited(table("Well|Weight (mg)|Initials", WELLS, DRY, "KM"))


@weights(IDS, DRY)
def title_and_method_above_the_table():
    above = [["River Exe length-mass study 2023"], ["Dried 48 h at 60 °C"], ["Balance:", "Sartorius MC5"], []]
    return workbook(above + table("Specimen code|Taxon|Date|Dry mass (mg)", IDS, TAXA, DAY, DRY), merge=["A1:D1"])


@weights(BEETLES, BEETLE_DRY)
def units_in_a_row_of_their_own():
    lengths = [16.2, 11.0, 24.5, 5.8, 17.1, 8.3]
    header, *rows = table("Specimen|Length|Dry weight|Drying time", BEETLES, lengths, times(BEETLE_DRY, 0.001), 72)
    return workbook([header, [None, "(mm)", "(g)", "(h)"], *rows])


@weights(IDS, DRY)
def merged_mass_header_over_wet_dry_and_ash():
    rows = table("||Wet|Dry|Ash", IDS, TAXA, WET, DRY, ASH)
    return workbook([["Specimen", "Taxon", "Mass (mg)"], *rows], merge=["A1:A2", "B1:B2", "C1:E1"])


@weights(CODES, DRY)
def summary_rows_below():
    summary = [[], ["Total", None, Formula("=SUM(C2:C7)", 15.75)], ["Mean", None, Formula("=AVERAGE(C2:C7)", 2.625)]]
    return workbook([*table("Code|Length mm|DW mg", CODES, LENGTH, DRY), *summary, ["n", None, 6]])


@weights(IDS, DRY)
def data_between_readme_and_empty_worksheet():
    readme = [["Column", "Meaning"], ["specimen", "label in the tube"], ["dry_mass_mg", "after 48 h at 60 C"]]
    return workbook({"README": readme, "Data": table("specimen|taxon|dry_mass_mg", IDS, TAXA, DRY), "Sheet3": []})


@weights(IDS, DRY)
def old_version_on_a_hidden_worksheet():
    old, new = table("ID|Dry mass (mg)", IDS, times(DRY, 1.2)), table("ID|Dry mass (mg)", IDS, DRY)
    return workbook({"old": old, "weights": new}, hidden=["old"])


@weights(IDS, DRY)
def side_table_of_means():
    side = ["Insecta", "Crustacea", None, None, None, None], [2.1625, 3.55, None, None, None, None]
    return workbook(table("Specimen|Taxon|Dry mass (mg)|||Group|Mean dry mass (mg)", IDS, TAXA, DRY, None, None, *side))


@weights(IDS, DRY, sample=JARS)
def sample_in_merged_cells():
    rows = table("Sample|Specimen|Dry weight / mg", without(JARS, 1, 2, 4, 5), IDS, DRY)
    return workbook(rows, merge=["A2:A4", "A5:A7"])


@weights([str(number) for number in NUMBERS], DRY)
def numeric_names_beside_a_running_number():
    return workbook(table("No.|Vial|Taxon|Dry mass [mg]", [1, 2, 3, 4, 5, 6], NUMBERS, TAXA, DRY))


@weights(["0007", "0008", "0009", "0010", "0011", "0012"], DRY)
def names_with_leading_zeros():
    return delimited(table("catalogNumber|scientificName|dryMassInMg", [f"{n:04}" for n in range(7, 13)], TAXA, DRY))


@weights(IDS, without(DRY, 1, 3, 4))
def words_in_place_of_weights():
    return workbook(table("ID|Taxon|Dry mass (mg)", IDS, TAXA, [0.84, "lost", 0.37, "n.d.", "not weighed", 2.48]))


@weights(MIDGES, without(MIDGE_DRY, 2, 5))
def below_detection_and_negative():
    return delimited(table("larva_id|dw_mg", MIDGES, [0.042, 0.118, "<0.01", 0.236, 0.075, -0.003]))


@weights(IDS, without(DRY, 3))
def repository_file_with_comments_and_missing_code():
    return text("""
        # Individual body masses of stream macroinvertebrates, 2021-2022
        # Licence: CC BY 4.0
        # Missing values: -9999
        SITE,DATE,INDIV_ID,LENGTH_MM,DRYMASS_MG
        WS18,2021-06-03,EX-001,6.8,0.84
        WS18,2021-06-03,EX-002,11.4,4.62
        WS18,2021-06-03,EX-003,-9999,0.37
        WS27,2021-06-04,EX-004,13.2,-9999
        WS27,2021-06-04,EX-005,2.1,0.29
        WS27,2021-06-04,EX-006,7.7,2.48
    """)


@weights(IDS, DRY)
def harmless_remarks_with_commas_and_line_breaks():
    return text("""
        Specimen ID,Dry mass (mg),Notes
        EX-001,0.84,"dark wing pads, final instar"
        EX-002,4.62,"male
        ID checked by JH"
        EX-003,0.37,
        EX-004,7.15,"from the ""big rock"" riffle"
        EX-005,0.29,reweighed - OK
        EX-006,2.48,no damage
    """)


@weights(CODES, DRY)
def three_weighings_and_their_mean():
    header = "ID|Dry wt 1 (mg)|Dry wt 2 (mg)|Dry wt 3 (mg)|Mean dry wt (mg)|SD"
    repeats = [plus(DRY, [offset] * 6) for offset in (0.02, -0.01, -0.01)]
    return workbook(table(header, CODES, *repeats, formulas("=AVERAGE(B{r}:D{r})", DRY), 0.0173))


@weights(BEETLES, BEETLE_DRY)
def same_mass_in_grams_and_milligrams():
    return delimited(table("beetle|dry_mass_g|dry_mass_mg", BEETLES, times(BEETLE_DRY, 0.001), BEETLE_DRY))


@weights(IDS, DRY)
def measured_beside_predicted_and_logged():
    header = "id|length_mm|predicted_dry_mass_mg|dry_mass_mg|log10_dry_mass"
    logs = [-0.076, 0.665, -0.432, 0.854, -0.538, 0.394]
    return delimited(table(header, IDS, LENGTH, [0.97, 5.11, 0.33, 6.02, 0.21, 2.9], DRY, logs))


@weights(IDS, DRY)
def unit_typed_in_each_cell():
    return workbook(
        table("Specimen|Dry weight", IDS, ["0.84 mg", "4.62 mg", "0.37mg", "7.15 mg", "0.29 mg", "2.48 mg"])
    )


@weights(BEETLES, BEETLE_DRY)
def unit_in_a_column():
    values, units = [54.3, 18.9, 0.2126, 3.4, 0.061, 9.7], ["mg", "mg", "g", "mg", "g", "mg"]
    return delimited(table("specimenID|dryMass|dryMassUnit", BEETLES, values, units))


@weights(IDS, without(DRY, 4))
def unsorted_with_blanks_and_animals_never_imaged():
    return text("""
        Label,Dry mass (mg),Date weighed
        EX-006,2.48,17/05/2023
        BLANK,0.00,17/05/2023
        EX-011,1.93,17/05/2023
        EX-002,4.62,17/05/2023
        EX-001,0.84,17/05/2023
        10 mg check weight,10.01,18/05/2023
        BLANK,-0.01,18/05/2023
        EX-004,7.15,18/05/2023
        EX-012,0.66,18/05/2023
        EX-003,0.37,18/05/2023
    """)


@weights(IDS, DRY)
def header_repeated_for_each_page():
    header, *rows = table("Specimen|Taxon|Dry mass (mg)", IDS, TAXA, DRY)
    return delimited([header, *rows[:3], [None] * 3, header, *rows[3:]], newline="\r\n")


@weights(IDS, DRY)
def table_away_from_the_corner_with_numbers_as_text():
    rows = table("Animal|Dry\nweight\n(mg)", [name + " " for name in IDS], [0.84, "4.62", 0.37, " 7.15", 0.29, 2.48])
    return workbook([[], [], *([None, None, *row] for row in rows), [], [None, None, "Entered 3 June, checked 5 June"]])


@weights(IDS, without(DRY, 2))
def formula_error_where_a_tin_was_dropped():
    net = formulas("=C{r}-B{r}", without(DRY, 2, mark="#VALUE!"))
    return workbook(
        table("ID|Tare (mg)|Gross (mg)|Net dry mass (mg)", IDS, TIN, without(GROSS, 2, mark="dropped"), net)
    )


@weights(CODES, DRY)
def isotope_sheet_with_other_masses():
    header = "Sample ID|Tray|Whole body dry mass (mg)|d13C|d15N|%C|%N|C mass (µg)"
    return delimited(table(header, CODES, "T2", DRY, -28.4, [4.1, 5.6, 3.2, 7.8, 3.9, 4.4], 46.0, 9.8, times(DRY, 460)))


@weights(IDS, DRY)
def named_by_image_file():
    return delimited(table("Image file|Taxon|DW (mg)", [name + ".jpg" for name in IDS], TAXA, DRY))


@weights(IDS, DRY)
def count_of_one_on_every_row():
    return delimited(table("Vial|Taxon|No. of individuals|Total dry mass (mg)", IDS, TAXA, 1, DRY))


@weights(WELLS, DRY)
def german_weighing_boats_with_abbreviations():
    header = "Probe|Schälchen leer [g]|Schälchen + Tier [g]|TG [mg]|Trocknung [°C]"
    rows = table(header, WELLS, times(TIN, 0.001), times(GROSS, 0.001), formulas("=(C{r}-B{r})*1000", DRY, 4), 60)
    return workbook({"Tabelle1": [["Wägeprotokoll Trockengewicht Makrozoobenthos"], [], *rows], "Tabelle2": []})


@weights(IDS, DRY)
def tare_and_gross_with_no_net():
    return delimited(table("Specimen|Tare (mg)|Tare + dry mass (mg)", IDS, TIN, GROSS))


@weights(IDS, without(DRY, 1), sample=JARS)
def parquet_with_a_null_and_categories():
    columns = {"specimen": IDS, "sample": pd.Categorical(JARS), "dry_mass_mg": without(DRY, 1), "wet_mass_mg": WET}
    return parquet(pd.DataFrame(columns))


@weights(BEETLES, BEETLE_DRY)
def parquet_with_names_in_the_index():
    columns = {"weighed_at": pd.Timestamp(DAY), "dry_weight_g": times(BEETLE_DRY, 0.001)}
    return parquet(pd.DataFrame(columns, index=pd.Index(BEETLES, name="individual_id")))


@weights(IDS, DRY)
def drying_conditions_in_the_header():
    header = "Specimen no.|Time in ethanol (days)|Dry mass (60 °C, 48 h) [mg]|Dry mass (% of wet)"
    shares = [round(100 * dry / wet, 1) for dry, wet in zip(DRY, WET, strict=True)]
    return delimited(table(header, IDS, 14, DRY, shares), encoding="cp1252")


# Awkward weights sheets


@weights(IDS, None, ordinary=False)
def no_unit_anywhere():
    return delimited(table("ID|Dry weight", IDS, [84, 462, 37, 715, 29, 248]))


@weights(BEETLES, BEETLE_DRY, ordinary=False)
def unit_only_in_a_footnote():
    return workbook([*table("Beetle|Dry weight*", BEETLES, times(BEETLE_DRY, 0.001)), [], ["* all weights in grams"]])


@weights(IDS, None, ordinary=False)
def title_and_header_disagree_on_the_unit():
    return workbook([["All weights in g"], [], *table("ID|Dry mass (mg)", IDS, [0.08, 0.46, 0.04, 0.72, 0.03, 0.25])])


@weights(IDS, None, ordinary=False)
def gross_mass_with_the_tares_kept_elsewhere():
    return delimited(table("Specimen|Tin no.|Dry mass incl. tin (mg)", IDS, TIN_NO, GROSS))


@weights(IDS, DRY, ordinary=False)
def danish_tare_in_grams_and_gross_in_milligrams():
    return continental(table("Dyr|Folie (g)|Folie + tørvægt (mg)", IDS, times(TIN, 0.001), GROSS))


@weights(IDS, DRY, ordinary=False)
def crucibles_with_ash_and_no_net():
    grams = [times(column, 0.001) for column in (TIN, GROSS, plus(TIN, ASH))]
    return workbook(table("ID|Crucible wt (g)|Dry wt (g)|Ashed wt (g)", IDS, *grams))


@weights(IDS, DRY, ordinary=False)
def replicate_weighings_in_rows():
    masses = plus(DRY, [0.01] * 6) + plus(DRY, [-0.01] * 6)
    return delimited(table("specimen|replicate|dry_mass_mg", IDS * 2, [1] * 6 + [2] * 6, masses))


@weights(IDS, DRY, ordinary=False)
def dried_to_constant_weight():
    header = "ID|Dry mass 24 h (mg)|Dry mass 48 h (mg)|Dry mass 72 h (mg)"
    return workbook(table(header, IDS, times(DRY, 1.15), DRY, DRY))


@weights(IDS, without(DRY, 1), ordinary=False)
def one_name_used_for_two_animals():
    return delimited([*table("ID|Taxon|Dry mass (mg)", IDS, TAXA, DRY), ["EX-002", "Gammarus pulex", 1.35]])


@weights(MIDGES, without(MIDGE_DRY, 2, 4), ordinary=False)
def some_tins_hold_several_animals():
    masses = [0.042, 0.118, 0.094, 0.236, 0.301, 0.051]
    return delimited(table("ID|n in tin|Dry mass (mg)", MIDGES, [1, 1, 10, 1, 4, 1], masses))


@weights(IDS, without(DRY, 2, 3), ordinary=False)
def two_animals_share_a_merged_weight():
    return workbook(table("Specimen|Dry mass (mg)", IDS, [0.84, 4.62, 7.52, None, 0.29, 2.48]), merge=["B4:B5"])


@weights(IDS, without(DRY, 1, 4), ordinary=False)
def exclusion_column():
    reasons = [None, "sand in tin", None, None, "balance drifting", None]
    return delimited(table("id|dry_mass_mg|exclude|reason", IDS, DRY, list("nynnyn"), reasons))


@weights(IDS, without(DRY, 0, 2, 5), ordinary=False)
def remarks_that_void_a_weight():
    remarks = ["weighed together with EX-003", "male", "see EX-001", None, None, "DO NOT USE, half lost"]
    return delimited(table("ID|Dry mass (mg)|Comments", IDS, [1.21, 4.62, None, 7.15, 0.29, 1.1], remarks))


@weights(IDS, without(DRY, 3), ordinary=False)
def row_struck_through():
    return workbook(table("ID|Taxon|Dry mass (mg)", IDS, TAXA, without(DRY, 3, mark=17.15)), struck_rows=[5])


@weights(IDS, DRY, ordinary=False)
def darwin_core_measurements_in_long_form():
    header = "occurrenceID|measurementType|measurementValue|measurementUnit"
    kinds = ["body length"] * 6 + ["wet mass"] * 6 + ["dry mass"] * 6
    rows = table(header, IDS * 3, kinds, LENGTH + WET + DRY, ["mm"] * 6 + ["mg"] * 12)
    return delimited(rows, sep="\t", suffix=".txt")


@weights(IDS, DRY, ordinary=False)
def two_blocks_side_by_side():
    return workbook(table("ID|Dry mass (mg)||ID|Dry mass (mg)", IDS[:3], DRY[:3], None, IDS[3:], DRY[3:]))


@weights(WELLS, DRY, ordinary=False)
def laid_out_as_a_well_plate():
    return workbook([["Plate 1, dry mass (mg)"], [None, 1, 2, 3], ["A", *DRY[:3]], ["B", *DRY[3:]]])


@weights(IDS, DRY, ordinary=False)
def one_worksheet_for_each_day_in_different_units():
    first, second = (
        table("ID|Dry mass (mg)", IDS[:3], DRY[:3]),
        table("ID|Dry mass (g)", IDS[3:], times(DRY[3:], 0.001)),
    )
    return workbook({"16 May": first, "17 May": second})


@weights(IDS, DRY, ordinary=False)
def unit_changes_with_the_balance_halfway_down():
    first, second = (
        table("ID|Dry mass (mg)", IDS[:3], DRY[:3]),
        table("ID|Dry mass (g)", IDS[3:], times(DRY[3:], 0.001)),
    )
    return delimited([*first, [None, None], ["moved to the balance in room 2", None], *second])


@weights(IDS, DRY, None, ordinary=False)
def balance_export_with_an_unstable_reading():
    return text(
        """
        Balance type;XP6
        Serial number;B123456789

        Date;Time;ID1;Status;Net;Unit;Tare;Unit
        16.05.2023;09:12:04;EX-001;S;+   0.840;mg;31.420;mg
        16.05.2023;09:14:31;EX-002;D;+   4.911;mg;30.870;mg
        16.05.2023;09:14:48;EX-002;S;+   4.620;mg;30.870;mg
        16.05.2023;09:17:10;EX-003;S;+   0.370;mg;32.050;mg
        16.05.2023;09:19:55;EX-004;S;+   7.150;mg;31.160;mg
        16.05.2023;09:22:17;EX-005;S;+   0.290;mg;29.940;mg
        16.05.2023;09:25:02;EX-006;S;+   2.480;mg;30.530;mg
    """,
        newline="\r\n",
    )


@weights(IDS, None, ordinary=False)
def only_masses_calculated_from_length():
    predicted = [0.0053 * length**2.8 for length in LENGTH]
    header = "ID|Length (mm)|a|b|Estimated dry mass (mg)"
    return workbook(table(header, IDS, LENGTH, 0.0053, 2.8, formulas("=C{r}*B{r}^D{r}", predicted)))


@weights(BEETLES, BEETLE_DRY, ordinary=False)
def micrograms_with_thousands_separators():
    return delimited(table("Specimen|Dry mass (ug)", BEETLES, [f"{mass * 1000:,.0f}" for mass in BEETLE_DRY]))


@weights(IDS, without(DRY, 1), ordinary=False)
def finnish_excel_turned_a_weight_into_a_date():
    return workbook(table("Tunnus|Kuivamassa mg", IDS, without(DRY, 1, mark=dt.date(1962, 4, 1))))
