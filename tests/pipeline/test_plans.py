"""A plan that `run` wrote, filled in and given back."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb
from pybiomass.pipeline import writing

LENGTHS = pd.DataFrame({"taxon": "Baetidae", "length_mm": np.geomspace(9, 2, 12)})


def filled_in_plan(lengths):
    plan = pb.plan_weighing(lengths.assign(specimen=[f"row {n + 1}" for n in range(len(lengths))]), 6)
    return plan.assign(mass_mg=0.005 * plan.plan_size**2.8 * [0.9, 1.1, 1.2, 0.8, 1, 1.05])


def test_weights_do_not_go_to_other_rows_once_the_table_is_sorted(tmp_path, no_report):
    plan = filled_in_plan(LENGTHS)
    with pytest.raises(pb.InputError, match="no longer have the size that the weighing plan gives them"):
        pb.run(LENGTHS.sort_values("length_mm"), tmp_path, masses=plan)


def test_a_size_may_be_corrected_before_or_after_the_plan(tmp_path, no_report):
    plan = filled_in_plan(LENGTHS)
    corrections = pd.DataFrame({"specimen": plan.specimen[:2], "length_mm": [7.7, 5.5], "reason": "measured again"})
    plan.loc[0, "plan_size"] = 7.7
    assert pb.run(LENGTHS, tmp_path, masses=plan, corrections=corrections).mass_mg.count() == 6


def test_sizes_that_a_spreadsheet_misread_are_no_sign_of_sorting(tmp_path, no_report):
    plan = filled_in_plan(LENGTHS)
    first, second, *_ = plan.plan_size
    plan["plan_size"] = [f"{first * 1000:.0f}", str(second).replace(".", ","), "07. Mai", *plan.plan_size[3:].map(str)]
    assert pb.run(LENGTHS, tmp_path, masses=plan).mass_mg.count() == 6


@pytest.mark.parametrize(("factor", "unit"), [(1000, "µg"), (0.001, "g")])
def test_weights_in_another_unit_than_the_plans_are_named(tmp_path, no_report, recwarn, factor, unit):
    plan = filled_in_plan(LENGTHS)
    plan["mass_mg"] *= factor
    with pytest.warns(pb.DataWarning, match=f"what published equations give.* head their column 'mass_{unit}'"):
        pb.run(LENGTHS, tmp_path, masses=plan)
    recwarn.clear()
    pb.run(LENGTHS, tmp_path, masses=plan.rename(columns={"mass_mg": f"mass_{unit}"}))
    assert not [each for each in recwarn if "published equations" in str(each.message)]


def test_the_next_plan_does_not_take_the_name_of_a_workbook(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "write_report", lambda *_: None)
    pb.run(LENGTHS, tmp_path)
    pb.write_table(filled_in_plan(LENGTHS), tmp_path / "weighing_plan.xlsx")
    pb.run(LENGTHS, tmp_path, masses=tmp_path / "weighing_plan.xlsx", weigh=2)
    assert {path.name for path in tmp_path.glob("weighing*")} == {"weighing_plan.xlsx", "weighing_plan_2.csv"}


def test_the_weight_of_hundreds_of_animals_is_not_in_the_wrong_unit(tmp_path, no_report, recwarn):
    each_mg = 0.005 * LENGTHS.length_mm**2.8 * np.tile([0.8, 1.2, 1], 4)
    pb.run(LENGTHS.assign(count=300, mass_mg=300 * each_mg, mass_of="all"), tmp_path)
    assert not [each for each in recwarn if "published equations" in str(each.message)]
