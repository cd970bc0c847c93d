"""Weights sheets that look like traps and are none, and those with rarer traps."""

import datetime as dt

from lab_sheets.building import (
    AFDM,
    ASH,
    BEETLE_DRY,
    BEETLES,
    CODES,
    DAY,
    DRY,
    DRY_G,
    GROSS,
    IDS,
    LENGTH,
    MIDGE_DRY,
    MIDGES,
    NUMBERS,
    PHOTOS,
    SHELL,
    SNAILS,
    TAXA,
    TIN,
    TIN_NO,
    TISSUE,
    WELLS,
    WET,
    WIDTH,
    Formula,
    continental,
    delimited,
    hiding,
    minus,
    plus,
    table,
    text,
    times,
    weights,
    without,
    workbook,
)

# Ordinary weights sheets


@weights(IDS, DRY)
def sites_named_sd_and_total_creek():
    sites = ["SD", "SD", "Total Creek", "Total Creek", "Mean Brook", "SE"]
    return delimited(table("Site|Specimen ID|Family|Dry mass (mg)", sites, IDS, "Baetidae", DRY))


@weights(IDS, DRY)
def dry_creek_and_wet_beaver_creek_columns():
    header = "Specimen|Dry Creek|Wet Beaver Creek|Ash Creek|Dry weight (mg)"
    return workbook(table(header, IDS, [1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0], [0, 0, 0, 0, 1, 1], DRY))


@weights(CODES, DRY)
def weighing_dates_and_people():
    header = "Specimen ID|Wet weight date|Date into oven|Dry weight date|Weighed by|Dry weight (mg)"
    return workbook(table(header, CODES, DAY, DAY, dt.datetime(2023, 5, 18, 9, 30), "MG", DRY))


@weights(BEETLES, BEETLE_DRY)
def many_body_size_columns():
    header = "Specimen|Total length (mm)|Pronotum W (mm)|Elytron L (mm)|"
    header += "Body area (mm2)|Volume (mm3)|Size class|Body mass (mg dry)"
    lengths = [16.2, 11.0, 24.5, 5.8, 17.1, 8.3]
    sizes = [times(lengths, k) for k in (0.3, 0.6, 4.1, 11.0)]
    return delimited(table(header, BEETLES, lengths, *sizes, [3, 2, 4, 1, 3, 1], BEETLE_DRY))


@weights(IDS, DRY)
def subtotals_made_by_excel():
    header, *rows = table("Reach|Specimen|Dry mass (mg)", ["Upper"] * 3 + ["Lower"] * 3, IDS, DRY)
    upper = ["Upper Total", None, Formula("=SUBTOTAL(9,C2:C4)", 5.83)]
    lower = ["Lower Total", None, Formula("=SUBTOTAL(9,C6:C8)", 9.92)]
    grand = ["Grand Total", None, Formula("=SUBTOTAL(9,C2:C8)", 15.75)]
    return workbook([header, *rows[:3], upper, *rows[3:], lower, grand])


@weights(IDS, DRY)
def mean_and_sd_after_each_group():
    header, *rows = table("Individual|Length (mm)|DM (mg)", IDS, LENGTH, DRY)
    first, second = (
        [["mean", 8.03, 1.943], ["SD", 2.95, 2.33], ["n", 3, 3]],
        [["mean", 7.67, 3.307], ["SD", 5.55, 3.504], ["n", 3, 3]],
    )
    return delimited([header, *rows[:3], *first, [None] * 3, *rows[3:], *second])


@weights(CODES, DRY)
def statistics_directly_under_the_header():
    header, *rows = table("Animal code|Oven-dry weight (mg)", CODES, DRY)
    return workbook([header, ["Average", 2.625], ["Min", 0.29], ["Max", 7.15], [], *rows])


@weights(IDS, DRY)
def unlabelled_sum_at_the_bottom():
    return workbook(
        [
            *table("Tube|Genus|Dry biomass (mg)", IDS, [t.split()[0] for t in TAXA], DRY),
            [None, None, Formula("=SUM(C2:C7)", 15.75)],
        ]
    )


@weights(IDS, DRY)
def database_export_in_capitals():
    header = "OBJECTID|PROJECT_CD|SPECIMEN_NO|TSN|LIFE_STAGE|DRY_WT_G|ENTERED_BY|LAST_MODIFIED"
    return delimited(
        table(header, list(range(9001, 9007)), "NRSA23", IDS, 100800, "L", DRY_G, "JDOE", "2023-06-01 14:02:11"),
        newline="\r\n",
    )


@weights(IDS, DRY)
def names_typed_in_lower_case():
    return delimited(table("specimen id|dry wt mg", [name.lower() for name in IDS], DRY))


@weights(CODES, DRY)
def r_write_table_with_tabs_and_quotes():
    rows = [f'"{name}"\t"{taxon}"\t{mass}\tTRUE' for name, taxon, mass in zip(CODES, TAXA, DRY, strict=True)]
    return text('"indiv.id"\t"species"\t"dry.mass.mg"\t"photographed"\n' + "\n".join(rows) + "\n", suffix=".txt")


@weights(CODES, DRY)
def r_row_names_are_the_names():
    rows = [f'"{name}",{length},{mass}' for name, length, mass in zip(CODES, LENGTH, DRY, strict=True)]
    return text('"","body_length_mm","dry_weight_mg"\n' + "\n".join(rows) + "\n")


@weights(IDS, DRY)
def saved_twice_by_pandas_and_readr():
    header = "...1|Unnamed: 0|specimen_id|taxon.x|dry_mass_mg|taxon.y"
    return delimited(table(header, [1, 2, 3, 4, 5, 6], [0, 1, 2, 3, 4, 5], IDS, TAXA, DRY, TAXA))


@weights(IDS, DRY)
def wet_and_dry_groups_over_date_and_mass():
    rows = table("|Date|Weight (mg)|Date|Weight (mg)", IDS, DAY, WET, dt.date(2023, 5, 19), DRY)
    return workbook([["Specimen ID", "Wet", None, "Dry"], *rows], merge=["A1:A2", "B1:C1", "D1:E1"])


@weights(IDS, DRY)
def header_split_over_three_rows():
    above = [["Specimen", "Body", "Head", "Dry"], ["number", "length", "width", "weight"], [None, "mm", "mm", "mg"]]
    return workbook(above + table("|||", IDS, LENGTH, WIDTH, DRY)[1:])


@weights(IDS, DRY)
def banner_groups_saved_as_csv():
    rows = table(
        "Specimen|Taxon|Length (mm)|Head width (mm)|Dry mass (mg)|Balance", IDS, TAXA, LENGTH, WIDTH, DRY, "XP2U"
    )
    return delimited([["Identification", None, "Morphometry", None, "Weighing", None], *rows], newline="\r\n")


@weights(IDS, DRY)
def bench_form_with_signatures():
    above = [
        ["FRESHWATER ECOLOGY LAB - FORM B7"],
        ["Project:", "Ash Creek restoration", None, "Page:", "1 of 1"],
        ["Technician:", "A. Gross", None, "Date:", DAY],
        ["Oven temp:", 60, None, "Hours:", 48],
        [],
    ]
    below = [[], ["Checked by:", "L. Tare"], ["Date:", dt.date(2023, 5, 22)]]
    return workbook(
        above
        + table("Line|Specimen ID|Taxon|Stage|Dry weight (mg)", [1, 2, 3, 4, 5, 6], IDS, TAXA, "larva", DRY)
        + below
    )


@weights(IDS, DRY)
def pivot_summary_on_the_first_worksheet():
    pivot = [
        [],
        [],
        ["Row Labels", "Sum of Dry mass (mg)"],
        *map(list, zip(TAXA, DRY, strict=True)),
        ["Grand Total", 15.75],
    ]
    return workbook({"Pivot": pivot, "Raw data": table("Specimen|Taxon|Dry mass (mg)", IDS, TAXA, DRY)})


@weights(IDS, DRY)
def hidden_lists_and_a_calibration_worksheet():
    calibration = table("Date|Check weight (mg)|Reading (mg)", DAY, [1, 10, 100], [1.001, 9.998, 100.003])
    tabs = {
        "Lists": table("Taxa", TAXA),
        "Entry": table("Organism ID|Taxon|Dry wt, mg", IDS, TAXA, DRY),
        "Balance log": calibration,
    }
    return workbook(tabs, hidden=["Lists"])


@weights([str(n) for n in range(1, 7)], DRY)
def animals_numbered_from_one():
    return workbook(
        table(
            "Site|Rep|Specimen #|Instar|Dry mass (mg)",
            "Mill Beck",
            [1, 1, 2, 2, 3, 3],
            [1, 2, 3, 4, 5, 6],
            [4, 5, 3, 5, 2, 4],
            DRY,
        )
    )


@weights([str(n) for n in range(4023051601, 4023051607)], DRY)
def ten_digit_tube_barcodes():
    return workbook(
        table("Tube barcode|Rack|Position|Dry mass (mg)", list(range(4023051601, 4023051607)), 12, WELLS, DRY)
    )


@weights([str(n) for n in NUMBERS], DRY)
def whole_number_names_written_as_floats():
    return delimited([*table("specimen_id|dry_mass_mg", [f"{n}.0" for n in NUMBERS], DRY), [None, None]])


@weights(PHOTOS, DRY)
def mass_first_and_photo_last():
    return delimited(
        table("mg dry weight|Order|Magnification|Pixels per mm|Photo ID", DRY, "Diptera", "10x", 212.5, PHOTOS)
    )


@weights(IDS, DRY)
def taxon_headings_between_the_rows():
    header, *rows = table("ID|Length (mm)|Dry weight (milligrams)", IDS, LENGTH, DRY)
    return workbook(
        [header, ["MAYFLIES"], *rows[:2], [], ["STONEFLIES"], *rows[2:4], [], ["OTHERS"], *rows[4:]],
        merge=["A2:C2", "A6:C6", "A10:C10"],
    )


@weights(IDS, DRY)
def wet_and_dry_seasons_and_sweep_nets():
    header = "Specimen|Season (wet/dry)|Net|Net mesh (µm)|Channel|Dry mass (mg)"
    return delimited(
        table(header, IDS, ["wet", "dry"] * 3, ["kick", "sweep", "drift"] * 2, 500, ["flowing", "dry"] * 3, DRY)
    )


@weights(IDS, DRY)
def water_chemistry_in_milligrams_per_litre():
    header = "Specimen|DO (mg/L)|Ca (mg/L)|Mg (mg/L)|TSS (mg/L)|Chl a (mg/m2)|Dry mass (mg)"
    return delimited(table(header, IDS, 9.4, 41.0, [3.2, 3.2, 3.2, 5.1, 5.1, 5.1], 12, 33.5, DRY))


@weights(IDS, DRY)
def respirometry_with_rates_per_mass():
    header = "Animal|Chamber|Temp (°C)|MO2 (µg O2/h)|MO2 (µg O2/mg DW/h)|Animal dry mass (mg)"
    return workbook(table(header, IDS, [1, 2, 3, 4, 5, 6], 15, times(DRY, 1.8), 1.8, DRY))


@weights(IDS, without(DRY, 5))
def template_with_unused_numbered_rows():
    names = IDS + [f"EX-{n:03}" for n in range(7, 31)]
    return workbook(
        table("Specimen ID|Taxon|Dry Weight (mg)|Notes", names, TAXA + [None] * 24, DRY[:5] + [None] * 25, None)
    )


@weights(IDS, DRY)
def quality_columns_that_all_pass():
    header = "Specimen|Dry mass (mg)|QC|Damaged|Exclude|Condition"
    return workbook(table(header, IDS, DRY, "pass", "no", False, "intact"))


@weights(BEETLES, BEETLE_DRY)
def excel_scientific_grams_padded_with_spaces():
    rows = [
        f"{name} , {sex} , {mass / 1000:.3E}" for name, sex, mass in zip(BEETLES, "MFFMFM", BEETLE_DRY, strict=True)
    ]
    return text("Voucher , Sex , Dry mass in grams\n" + "\n".join(rows) + "\n")


@weights(IDS, WET, "wet")
def fresh_mass_of_live_animals():
    return delimited(
        table("Spider ID|Trap|Days starved|Fresh mass (mg)|Leg I length (mm)", IDS, [3, 3, 4, 7, 7, 9], 2, WET, LENGTH)
    )


@weights(IDS, AFDM, "ash-free")
def ash_free_spelled_out_beside_furnace_settings():
    header = "Individual ID|Furnace temp (C)|Ashing time (h)|Ash-free dry mass (g)"
    return workbook(table(header, IDS, 500, 4, times(AFDM, 0.001)), formats={"D": "0.000"})


@weights(IDS, DRY)
def dutch_dry_weight_with_a_total():
    rows = table("Nummer|Soort|Lengte (mm)|Natgewicht (mg)|Drooggewicht (mg)", IDS, TAXA, LENGTH, WET, DRY)
    return continental([*rows, ["Totaal", None, None, 79.5, 15.75]])


@weights(IDS, DRY)
def online_form_responses():
    header = "Timestamp|Email Address|What is the specimen ID?|Dry weight in mg|Any comments?"
    return delimited(
        table(
            header, "5/16/2023 10:41:07", "student@example.edu", IDS, DRY, [None, "none", None, "nice one", None, "n/a"]
        )
    )


@weights(["SD1", "SD2", "SE1", "N1", "TOT1", "AVG1"], DRY)
def names_that_look_like_statistics():
    return delimited(
        table("ID|Species|DryWt_mg|DryWt_SD_mg", ["SD1", "SD2", "SE1", "N1", "TOT1", "AVG1"], TAXA, DRY, 0.004)
    )


# Awkward weights sheets


@weights(IDS, DRY, ordinary=False)
def one_tare_given_above_the_table():
    return workbook(
        [
            ["Capsule weight (mg), still to be subtracted:", 28.5],
            [],
            *table("ID|Dry weight (mg)", IDS, plus(DRY, [28.5] * 6)),
        ]
    )


@weights(IDS, DRY, ordinary=False)
def tares_on_another_worksheet():
    tabs = {
        "Weights": table("Specimen|Boat|Dry weight with boat (mg)", IDS, TIN_NO, GROSS),
        "Boats": table("Boat|Empty (mg)", TIN_NO, TIN),
    }
    return workbook(tabs)


@weights(IDS, DRY, ordinary=False)
def filter_pre_and_post_weights():
    return delimited(table("Specimen|Filter pre-weight (mg)|Post-drying weight (mg)", IDS, TIN, GROSS))


@weights(IDS, DRY, ordinary=False)
def tube_and_total_dry_weight():
    tubes = [1012.4, 1008.9, 1015.2, 1003.7, 1010.1, 1006.6]
    return delimited(table("ID|Eppendorf (mg)|Total dry weight (mg)", IDS, tubes, plus(tubes, DRY)))


@weights(IDS, DRY, ordinary=False)
def net_mass_beside_a_tare_already_taken_off():
    return delimited(table("ID|Foil tare (mg)|Dry mass (mg)", IDS, [0.21, 0.19, 0.22, 0.2, 0.18, 0.21], DRY))


@weights(IDS, DRY, ordinary=False)
def banner_says_the_pan_is_included():
    rows = table("Specimen|Pan (mg)|Wet (mg)|Dry (mg)", IDS, TIN, plus(TIN, WET), GROSS)
    return workbook([[None, None, "Pan + animal"], *rows], merge=["C1:D1"])


@weights(IDS, None, ordinary=False)
def footnote_says_the_foil_is_included():
    return delimited(
        [
            *table("Specimen|Dry mass (mg)*", IDS, GROSS),
            [None, None],
            ["*includes the foil cup; cup weights are in the lab book", None],
        ]
    )


@weights(BEETLES, None, ordinary=False)
def museum_beetles_weighed_on_their_pins():
    return delimited(
        table(
            "Catalogue no.|Pin size|Dry mass with pin (mg)",
            BEETLES,
            [2, 1, 3, 0, 2, 1],
            plus(BEETLE_DRY, [62, 48, 79, 36, 62, 48]),
        )
    )


@weights(IDS, None, ordinary=False)
def only_what_was_left_after_ashing():
    return delimited(table("Specimen|Ash dry weight (mg)|Furnace (°C)", IDS, ASH, 550))


@weights(IDS, WET, "wet", ordinary=False)
def title_says_the_weights_are_wet():
    return workbook([["Blotted wet weights, animals not dried"], [], *table("Specimen|Weight (mg)", IDS, WET)])


@weights(IDS, AFDM, "ash-free", ordinary=False)
def only_the_worksheet_name_says_ash_free():
    return workbook({"AFDM": table("Specimen|Taxon|Mass (mg)", IDS, TAXA, AFDM)})


@weights(IDS, without(DRY, 1, 3), ordinary=False)
def wet_and_dry_mixed_with_a_state_column():
    masses = [0.84, 21.7, 0.37, 38.4, 0.29, 2.48]
    return delimited(table("ID|Mass (mg)|State", IDS, masses, ["dried", "fresh", "dried", "fresh", "dried", "dried"]))


@weights(IDS, DRY, ordinary=False)
def mass_before_and_after_the_oven():
    return delimited(
        table("ID|Mass before oven (mg)|Mass after oven (mg)|Mass loss (mg)", IDS, WET, DRY, minus(WET, DRY))
    )


@weights(IDS, DRY, ordinary=False)
def tenths_of_a_milligram():
    return delimited(table("Specimen|Dry weight (0.1 mg)", IDS, times(DRY, 10)))


@weights(MIDGES, MIDGE_DRY, ordinary=False)
def power_of_ten_in_the_unit_row():
    header, *rows = table("Larva|Length|Dry weight", MIDGES, [3.1, 5.2, 1.8, 6.6, 4.0, 3.4], times(MIDGE_DRY, 100))
    return workbook([header, [None, "mm", "g x 10^-5"], *rows])


@weights(MIDGES, MIDGE_DRY, ordinary=False)
def micro_sign_lost_on_export():
    return delimited(table("ID|Dry mass (?g)", MIDGES, times(MIDGE_DRY, 1000)))


@weights(IDS, DRY, ordinary=False)
def a_remark_gives_another_unit():
    notes = [None, None, "in µg (microbalance)", None, "in µg (microbalance)", None]
    return delimited(table("ID|Dry mass (mg)|Notes", IDS, [0.84, 4.62, 370, 7.15, 290, 2.48], notes))


@weights(BEETLES, BEETLE_DRY, ordinary=False)
def unit_only_in_the_number_format():
    return workbook(table("Specimen|Dry weight", BEETLES, times(BEETLE_DRY, 0.001)), formats={"B": '0.0000" g"'})


@weights(IDS, None, ordinary=False)
def natural_logarithms_only():
    return delimited(
        table(
            "ID|ln length (mm)|ln DM (mg)",
            IDS,
            [1.92, 2.43, 1.77, 2.58, 0.74, 2.04],
            [0.17, 1.53, 0.99, 1.97, 1.24, 0.91],
        )
    )


@weights(IDS, None, ordinary=False)
def biomass_per_square_metre():
    return delimited(table("ID|Taxon|Dry mass (mg m-2)", IDS, TAXA, times(DRY, 11.1)))


@weights(IDS, None, ordinary=False)
def milligrams_of_carbon():
    return delimited(table("ID|Taxon|Body mass (mg C)", IDS, TAXA, times(DRY, 0.45)))


@weights(IDS, without(DRY, 1, 4), ordinary=False)
def quantity_column_with_pooled_vials():
    return workbook(
        table("Vial ID|Taxon|Qty|Dry wt (mg)", IDS, TAXA, [1, 3, 1, 1, 12, 1], [0.84, 13.86, 0.37, 7.15, 3.48, 2.48])
    )


@weights(IDS, without(DRY, 2, 4), ordinary=False)
def count_written_in_the_weight_cell():
    return delimited(table("ID|Dry mass (mg)", IDS, [0.84, 4.62, "1.85 (5 ind)", 7.15, "0.58/2", 2.48]))


@weights(IDS, without(DRY, 1, 5), ordinary=False)
def keep_column_of_ones_and_zeros():
    return delimited(table("id|dry_mass_mg|keep", IDS, [0.84, 9.62, 0.37, 7.15, 0.29, 0.48], [1, 0, 1, 1, 1, 0]))


@weights(IDS, without(DRY, 3), ordinary=False)
def laboratory_system_rejects_a_result():
    status = ["Approved", "Approved", "Approved", "Rejected", "Approved", "Approved"]
    return delimited(table("Lab ID|Dry weight (mg)|Result status", IDS, without(DRY, 3, mark=71.5), status))


@weights(IDS, without(DRY, 0, 4), ordinary=False)
def less_than_sign_in_a_qualifier_column():
    return delimited(
        table(
            "Specimen|Qualifier|Dry mass (mg)",
            IDS,
            ["<", None, None, None, "<", None],
            [0.1, 4.62, 0.37, 7.15, 0.1, 2.48],
        )
    )


@weights(IDS, without(DRY, 2, 4), ordinary=False)
def gaps_filled_from_a_regression():
    source = ["balance", "balance", "L-M regression", "balance", "L-M regression", "balance"]
    return delimited(
        table("ID|Length (mm)|Dry mass (mg)|Mass source", IDS, LENGTH, [0.84, 4.62, 0.763, 7.15, 0.042, 2.48], source)
    )


@weights(IDS, without(DRY, 1), ordinary=False)
def cell_comment_voids_a_weight():
    content = workbook(table("Specimen|Dry mass (mg)", IDS, without(DRY, 1, mark=35.49)))
    return hiding(content, comments={"B3": "Forgot to tare. Do not use."})


@weights(IDS, DRY, ordinary=False)
def first_attempt_in_a_hidden_row():
    header, *rows = table("Specimen|Dry mass (mg)", IDS, DRY)
    return hiding(workbook([header, *rows[:3], ["EX-004", 9.02], *rows[3:]]), rows=[5])


@weights(IDS, DRY, ordinary=False)
def reweighed_column_overrides_some():
    return workbook(
        table(
            "ID|Dry mass (mg)|Reweigh - use if present",
            IDS,
            [0.84, 6.42, 0.37, 7.15, 0.92, 2.48],
            [None, 4.62, None, None, 0.29, None],
        )
    )


@weights(IDS, without(DRY, 2, 3), ordinary=False)
def positive_missing_code_named_in_a_note():
    return delimited([["999 = not weighed", None], *table("ID|Dry mass (mg)", IDS, without(DRY, 2, 3, mark=999))])


@weights(IDS, None, ordinary=False)
def only_the_portion_packed_for_isotopes():
    return delimited(
        table(
            "Specimen|Well|Dry mass of subsample packed (mg)|d13C",
            IDS,
            WELLS,
            [0.51, 1.02, 0.3, 0.98, 0.25, 1.05],
            -27.9,
        )
    )


@weights(IDS, DRY, ordinary=False)
def body_parts_weighed_apart():
    parts = [times(DRY, k) for k in (0.1, 0.4, 0.5)]
    return workbook(table("Specimen|Head (mg)|Thorax dry mass (mg)|Abdomen (mg)", IDS, *parts))


@weights(SNAILS, TISSUE, ordinary=False)
def snail_shell_beside_soft_tissue():
    return delimited(
        table("Snail|Shell height (mm)|Shell dry weight (mg)|Soft tissue (mg dry)", SNAILS, LENGTH, SHELL, TISSUE)
    )


@weights(IDS, DRY, ordinary=False)
def feeding_trial_with_leaf_masses():
    leaves = [14.2, 15.1, 13.8, 14.9, 15.4, 14.0]
    return delimited(
        table(
            "Animal ID|Leaf disc dry mass (mg)|Faeces dry mass (mg)|Shredder DM (mg)", IDS, leaves, times(DRY, 0.3), DRY
        )
    )
