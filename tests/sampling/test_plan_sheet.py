"""The plan as a sheet: written, typed into, and given back."""

import openpyxl
import pandas as pd
import pytest
from conftest import simulated_specimens
from pandas.testing import assert_frame_equal

import pybiomass as pb
from pybiomass.errors import notices

pytestmark = pytest.mark.filterwarnings("error::pybiomass.errors.DataWarning")

ANIMALS = simulated_specimens(each=60)
FRAMES = ANIMALS[["specimen", "taxon", "sample", "area_px"]]
TRUE_MG = ANIMALS.set_index("specimen").mass_mg
EARLIER = ANIMALS[["specimen", "mass_mg"]][::15]


def filled_in(plan, path, weights):
    """The file, after typing `weights` into the rows that they are indexed by."""
    pb.write_table(plan, path)
    column = plan.columns.get_loc("mass_mg")
    if path.suffix == ".xlsx":
        workbook = openpyxl.load_workbook(path)
        for row, weight in weights.items():
            workbook.active.cell(row + 2, column + 1, weight)
        workbook.save(path)
    else:
        lines = [line.split(",") for line in path.read_text().splitlines()]
        for row, weight in weights.items():
            lines[row + 1][column] = str(weight)
        path.write_text("\n".join(map(",".join, lines)))
    if path.stem == "semicolons":  # as Excel saves it where the decimal mark is a comma
        path.write_text(path.read_text().replace(",", ";").replace(".", ","), encoding="cp1252", newline="\r\n")
    return path


@pytest.fixture(params=["plan.csv", "semicolons.csv", "plan.xlsx"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.fixture(scope="module")
def batched():
    return pb.plan_weighing(pb.summarize(FRAMES, EARLIER), n=30, balance_limit_mg=TRUE_MG.quantile(0.3))


@pytest.mark.parametrize("n_typed", [0, 1, 20])
def test_it_adds_the_weights_and_nothing_else(path, n_typed):
    plan = pb.plan_weighing(pb.summarize(FRAMES), n=20)
    weights = plan.specimen.map(TRUE_MG)[:n_typed]
    specimens = pb.summarize(FRAMES, filled_in(plan, path, weights))
    assert_frame_equal(specimens, pb.summarize(FRAMES, plan[["specimen"]].assign(mass_mg=weights)))
    assert specimens.mass_mg.count() == n_typed


@pytest.mark.parametrize(("typed_on", "n_typed"), [("first", 0), ("first", 15), ("last", 30)])
def test_a_batchs_weight_may_be_on_any_row(path, batched, typed_on, n_typed):
    rows = batched.assign(true_mg=batched.specimen.map(TRUE_MG), row=batched.index)
    loads = rows.groupby(rows.plan_batch.fillna(rows.specimen), sort=False)
    typed = loads.agg(row=("row", typed_on), mg=("true_mg", "sum"), members=("row", "size"))[:n_typed]
    assert n_typed == 0 or typed.members.max() > 1

    specimens = pb.summarize(FRAMES, [EARLIER, filled_in(batched, path, typed.set_index("row").mg)])
    assert specimens.filter(like="plan").columns.empty
    weighed = specimens[specimens.filter(["mass_mg", "batch_mass_mg"]).notna().any(axis=1)]
    total = pb.totals(pb.fit(specimens), weighed).iloc[0]
    assert total.n_weighed == len(EARLIER) + typed.members.sum()
    assert total.biomass_mg == pytest.approx(EARLIER.mass_mg.sum() + typed.mg.sum())


def test_weights_that_look_like_thousands_beside_sizes_with_points(tmp_path):
    plan = pb.plan_weighing(pb.summarize(FRAMES), n=8).assign(mass_mg=["1,234", "12,500", *[""] * 6])
    plan.to_csv(tmp_path / "plan.csv", sep=";", index=False)
    assert sorted(pb.summarize(FRAMES, tmp_path / "plan.csv").mass_mg.dropna()) == [1.234, 12.5]


def test_a_lost_animal_is_replaced(tmp_path):
    plan = pb.plan_weighing(pb.summarize(FRAMES), n=8)
    with pytest.warns(pb.DataWarning, match=plan.specimen[0]):
        specimens = pb.summarize(FRAMES, filled_in(plan, tmp_path / "plan.csv", {0: "lost", 1: 1}))
    assert plan.specimen[0] not in set(pb.plan_weighing(specimens, n=8).specimen)


def test_a_second_plan_has_new_names_for_its_batches(batched):
    specimens = pb.summarize(FRAMES, [EARLIER, batched.assign(mass_mg=1.0)])
    second = pb.plan_weighing(specimens, n=10, balance_limit_mg=1)
    assert second.plan_batch.count() > 0
    assert set(second.plan_batch.dropna()).isdisjoint(batched.plan_batch)


def test_a_taxon_or_size_may_be_corrected_after_planning(path):
    plan = pb.plan_weighing(pb.summarize(FRAMES), n=20)
    corrected = FRAMES.assign(taxon="another", sample="Z", area_px=2 * FRAMES.area_px)
    specimens = pb.summarize(corrected, filled_in(plan, path, plan.specimen.map(TRUE_MG)))
    assert_frame_equal(
        specimens.drop(columns=["mass_mg", "flag_bad_mass"]), pb.summarize(corrected).drop(columns="mass_mg")
    )


def test_a_plan_with_no_rows_can_be_given_back(path):
    plan = pb.plan_weighing(pb.summarize(FRAMES, ANIMALS[["specimen", "mass_mg"]]))
    assert plan.empty
    assert pb.summarize(FRAMES, filled_in(plan, path, {})).mass_mg.isna().all()
    assert_frame_equal(pb.summarize(FRAMES, [EARLIER, filled_in(plan, path, {})]), pb.summarize(FRAMES, EARLIER))


def test_names_that_several_exports_use(path):
    frames = pd.concat([FRAMES.assign(export="season/may"), FRAMES.assign(export="season/june")])
    with pytest.warns(pb.DataWarning):
        unweighed = pb.summarize(frames)
    plan = pb.plan_weighing(unweighed, n=20)
    assert set(plan.export) == {"may", "june"}
    with pytest.warns(pb.DataWarning) as caught:
        specimens = pb.summarize(frames, filled_in(plan, path, pd.Series(1.0, plan.index)))
    assert len(caught) == 1  # of the names, as before
    assert set(specimens.specimen[specimens.mass_mg.notna()]) == set(plan.specimen)


def batch_of_three(weights):
    return pd.DataFrame({"specimen": FRAMES.specimen[:3], "mass_mg": weights, "plan_batch": "B1"})


@pytest.mark.parametrize("weights", [["0.6", "lost", None], [None, "Lost in the oven", "0.6"]])
def test_a_lost_animal_has_no_share_in_its_batchs_weight(weights):
    with pytest.warns(pb.DataWarning, match=FRAMES.specimen[1]):
        specimens = pb.summarize(FRAMES, batch_of_three(weights)).set_index("specimen").loc[FRAMES.specimen[:3]]
    assert specimens.batch_size.fillna(0).tolist() == [2, 0, 2]
    assert specimens.flag_bad_mass.tolist() == [False, True, False]


def test_any_other_word_in_a_batch_is_named():
    with pytest.warns(pb.DataWarning, match="'see above' for a weight, and are taken to be part of their batch's"):
        specimens = pb.summarize(FRAMES, batch_of_three(["0.6", "see above", None]))
    assert specimens.batch_size.dropna().tolist() == [3, 3, 3]


def test_it_names_flagged_animals_that_hold_much_of_the_biomass():
    specimens = FRAMES.assign(flag_edge=FRAMES.area_px > FRAMES.area_px.quantile(0.8))
    largest = FRAMES.specimen[FRAMES.area_px.idxmax()]
    with notices(pass_on=False) as said:
        pb.plan_weighing(specimens, n=20, taxon=False)
    assert f"Check the outlines of the heaviest, '{largest}'" in said[-1]


@pytest.mark.parametrize("name", ["plan.csv", "plan.xlsx"])
def test_running_the_script_again_does_not_erase_the_typed_weights(tmp_path, name):
    plan = pb.plan_weighing(pb.summarize(FRAMES), n=12)
    path = tmp_path / name
    pb.write_table(plan, path)
    filled_in(plan, path, {3: 0.25})
    typed = path.read_bytes()
    with pytest.raises(pb.InputError, match="has been filled in"):
        pb.write_table(plan, path)
    assert path.read_bytes() == typed

    pb.write_table(plan.assign(mass_mg=0.5), path)
    assert pb.read_table(path).mass_mg.eq(0.5).all()


def test_a_blank_plan_replaces_no_file_that_cannot_be_checked_for_weights(tmp_path):
    plan = pb.plan_weighing(pb.summarize(FRAMES), n=12)
    path = tmp_path / "plan.xlsx"
    path.write_bytes(b"a damaged workbook")
    with pytest.raises(pb.InputError, match="may hold weights"):
        pb.write_table(plan, path)
    assert path.read_bytes() == b"a damaged workbook"
