"""The commands give what Python gives."""

import io
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import pybiomass as pb

RTOL = 1e-5  # a table is rounded on its way through a CSV file


def modification_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_run_then_apply_the_saved_model(succeed, export):
    before = modification_times(export)
    succeed("run EXPORT --masses EXPORT/weights.csv --samples EXPORT/samples.csv --out fitted --no-identify")
    succeed("run EXPORT --model fitted/model.pbm --out applied --overlays --no-identify")

    fitted = pb.read_table("fitted/estimates.csv")
    applied = pb.read_table("applied/estimates.csv")
    assert_frame_equal(fitted.filter(like="pred_"), applied.filter(like="pred_"))
    truth = pb.read_table(export / "truth.csv").set_index("specimen").mass_mg[fitted.specimen].to_numpy()
    assert (fitted.pred_median / truth - 1).abs().median() < 0.2
    assert "Simulated data" in Path("fitted/report.html").read_text("utf-8")
    assert list(Path("applied/overlays").glob("*.jpg"))
    assert modification_times(export) == before


def test_run_takes_no_taxon_and_a_split(succeed):
    succeed("run EXPORT --masses EXPORT/weights.csv --out out --device-areas --no-identify --no-taxon --split sample")
    about = pb.load("out/model.pbm").glance()
    assert about.taxon.isna().item()
    assert about.split.item() == "sample"


def test_a_plan_is_written_and_given_back(succeed, frames):
    pb.write_table(frames, "frames.csv")
    succeed("summarize frames.csv --out specimens.csv")
    succeed("plan-weighing specimens.csv --n 12 --seed 3 --out plan.xlsx")
    expected = pb.plan_weighing(pb.summarize(frames), n=12, seed=3)
    assert pb.read_table("plan.xlsx").specimen.tolist() == expected.specimen.tolist()
    succeed("summarize frames.csv --masses plan.xlsx --out again.csv")
    assert pb.read_table("again.csv").mass_mg.isna().all()


def test_the_steps_one_by_one(succeed, export, frames):
    succeed("measure EXPORT --out frames.csv")
    succeed("summarize frames.csv --masses EXPORT/weights.csv --out specimens.csv")
    succeed("fit specimens.csv --out model.pbm")
    succeed("totals model.pbm specimens.csv --by sample taxon --out totals.parquet")
    succeed("cross-validate specimens.csv --method ols --out held_out.csv")
    assert "mdape" in succeed("metrics held_out.csv --by taxon")
    assert succeed("compare-groups held_out.csv").startswith("taxon,")
    assert "normality" in succeed("diagnose model.pbm")
    assert "statsmodels" in succeed("doctor")
    assert succeed("predict model.pbm specimens.csv").startswith("specimen,pred_median")

    specimens = pb.summarize(frames, export / "weights.csv")
    expected = pb.totals(pb.fit(specimens), specimens, ["sample", "taxon"])
    assert_frame_equal(pb.read_table("totals.parquet"), expected, rtol=RTOL)


@pytest.mark.parametrize(
    ("options", "folder"),
    [
        ("--overlays", "overlays"),
        ("--overlays --out tables/frames.csv", "tables/overlays"),
        ("--overlays sheets --out tables/frames.csv", "sheets"),
    ],
)
def test_where_measure_draws_its_overlays(succeed, frames, options, folder):
    pb.write_table(frames[["specimen", "path"]].head(2), "images.csv")
    succeed(f"measure images.csv {options}")
    assert {sheet.parent for sheet in Path().rglob("*.jpg")} == {Path(folder)}


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("--weights effort", {"weights": "effort"}),
        ("--taxon sample", {"taxon": "sample"}),
        ("--no-taxon", {"taxon": False}),
        ("--ml --no-speed", {"reml": False, "speed": False}),
    ],
)
def test_options_of_fit(succeed, specimens, options, arguments):
    specimens["effort"] = [1, 2, 5] * 50
    pb.write_table(specimens, "specimens.csv")
    succeed(f"fit specimens.csv --out model.pbm {options}")
    printed = pd.read_csv(io.StringIO(succeed("tidy model.pbm")))
    expected = pb.fit(specimens, **arguments).tidy()
    assert printed.estimate.tolist() == pytest.approx(expected.estimate.tolist(), rel=RTOL)
    assert printed.estimate.tolist() != pytest.approx(pb.fit(specimens).tidy().estimate.tolist(), rel=RTOL)


def test_per_frame_estimates_the_median_frame(succeed, tables, specimens):
    model = pb.fit(specimens, method="ols")
    model.save("model.pbm")
    succeed("predict model.pbm specimens.csv --frames frames.csv --per-frame --out estimates.csv")
    succeed("totals model.pbm specimens.csv --frames frames.csv --per-frame --ignore-weights --out totals.csv")

    expected = model.predict(specimens.assign(area_px=2 * specimens.area_px))
    assert pb.read_table("estimates.csv").pred_median.tolist() == pytest.approx(expected.pred_median.tolist(), rel=RTOL)
    assert pb.read_table("totals.csv").biomass_mg.item() == pytest.approx(expected.pred_mean.sum(), rel=0.01)


def test_per_frame_in_held_out_estimates(succeed, tables, specimens):
    succeed("cross-validate specimens.csv --method ols --frames frames.csv --per-frame --out held_out.csv")
    assert pb.read_table("held_out.csv").model_used.str.endswith("median frame").all()

    succeed("learning-curve specimens.csv --frames frames.csv --per-frame --sizes 100 --repeats 2 --out curve.csv")
    frames = pb.read_table("frames.csv")
    expected = pb.learning_curve(specimens, frames=frames, per_frame=True, sizes=[100], repeats=2)
    assert pb.read_table("curve.csv").mdape.item() == pytest.approx(expected.mdape.item(), rel=RTOL)


def test_a_repeated_list_option_adds_to_the_list(succeed, tables, specimens):
    pb.fit(specimens).save("model.pbm")
    assert succeed("totals model.pbm specimens.csv --by sample --by taxon").startswith("sample,taxon,n")


def test_sample_means_with_a_date_as_the_reference(succeed, tables, specimens):
    model = pb.fit(specimens, method="ols")
    model.save("model.pbm")
    sheet = pd.DataFrame({"sample": list("ABCD"), "date": ["2024-05-01", "2024-06-01"] * 2, "area_m2": 0.1})
    pb.write_table(sheet, "samples.csv")
    succeed(
        "sample-means model.pbm specimens.csv --samples samples.csv --by date --reference 2024-06-01 --out means.csv"
    )

    means = pb.read_table("means.csv")
    expected = pb.sample_means(model, specimens, sheet, "date", reference="2024-06-01")
    assert means.ratio.tolist() == pytest.approx(expected.ratio.tolist(), rel=RTOL)
    assert means.p_value[0] == pytest.approx(expected.p_value[0], rel=RTOL)


def test_identify_fills_in_the_column_that_is_named(succeed, frames):
    pb.write_table(frames[["specimen", "path"]].head(1), "images.csv")
    pb.write_table(frames[["specimen"]].head(1), "unnamed.csv")
    succeed("identify STORED/classifier.pbm unnamed.csv images.csv --taxon family --out named.csv")
    named = pb.read_table("named.csv")
    assert "family" in named
    assert "taxon" not in named


def test_pasture_curve(succeed, tables, quadrats):
    succeed("pasture-curve quadrats.csv --sizes 5 6 --repeats 2 --no-post-process --out curve.parquet")
    expected = pb.pasture_curve(quadrats, sizes=[5, 6], repeats=2, post_process=False)
    assert_frame_equal(pb.read_table("curve.parquet"), expected, rtol=RTOL)
