"""Cross-validation and the learning curve of pasture models."""

import numpy as np
import pandas as pd
import pytest

import pybiomass as pb


@pytest.fixture(scope="module")
def quadrats():
    """80 quadrats from 10 sites, with ten features in place of photographs, of which two matter."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 10))).add_prefix("feature_")
    return table.assign(
        image=[f"q{number:02}" for number in range(80)],
        site=list("abcdefghij") * 8,
        green_g=(6 + table.feature_1 + rng.normal(0, 0.3, 80)) ** 2,
        dead_g=(4 + table.feature_2 + rng.normal(0, 0.3, 80)) ** 2,
    )


@pytest.fixture(scope="module")
def public_quadrats(real_data):
    folder = real_data / "pasture"
    paths = pd.Series((folder / "dinov2_features.paths.txt").read_text().split())
    images = paths.str.extract(r"(ID\d+)", expand=False)
    features = pd.DataFrame(np.load(folder / "dinov2_features.npy"), index=images).add_prefix("feature_")
    return pb.read_pasture(folder / "train.csv").join(features, on="image")


def test_the_accuracy_on_the_public_quadrats(public_quadrats):
    held_out = pb.cross_validate_pasture(public_quadrats)
    with_dates = held_out.merge(public_quadrats[["image", "Sampling_Date"]])
    assert with_dates.groupby("Sampling_Date").fold.nunique().max() == 1

    scores = pb.pasture_metrics(held_out).iloc[0]
    assert scores.r_squared > 0.66
    assert 0.92 < scores.coverage < 0.98

    masses = held_out.pivot(index="image", columns="component", values="pred_mean")
    assert masses.min(axis=None) >= 0
    np.testing.assert_allclose(masses.Dry_Green_g + masses.Dry_Clover_g, masses.GDM_g, rtol=1e-12)
    np.testing.assert_allclose(masses.GDM_g + masses.Dry_Dead_g, masses.Dry_Total_g, rtol=1e-12)


def test_a_fold_is_predicted_by_a_fit_to_the_others(quadrats):
    held_out = pb.cross_validate_pasture(quadrats, level=0.8, post_process=False)
    first = held_out[held_out.fold == 1]
    is_test = quadrats.image.isin(first.image)

    model = pb.fit_pasture(quadrats[~is_test], post_process=False)
    test = quadrats[is_test]
    observed = np.column_stack([test.green_g, test.dead_g, test.green_g + test.dead_g]).ravel()
    pd.testing.assert_frame_equal(first, model.predict(test, level=0.8).assign(fold=1, observed=observed))


def test_few_sites_make_few_folds(quadrats):
    held_out = pb.cross_validate_pasture(quadrats, folds=50, post_process=False)
    assert held_out.fold.max() == 10


@pytest.mark.parametrize("dropped", [[], ["site"]], ids=["by site", "no groups"])
def test_reordering_the_rows_changes_no_fold_or_curve(quadrats, dropped):
    table = quadrats.drop(columns=dropped)
    shuffled = table.sample(frac=1, random_state=1)

    def held_out(rows):
        return pb.cross_validate_pasture(rows, post_process=False).set_index(["image", "component"]).sort_index()

    def curve(rows):
        return pb.pasture_curve(rows, repeats=1, post_process=False)

    pd.testing.assert_frame_equal(held_out(shuffled), held_out(table))
    pd.testing.assert_frame_equal(curve(shuffled), curve(table))


def test_renaming_the_sites_changes_no_fold(quadrats):
    renamed = quadrats.assign(site=list("jihgfedcba") * 8)
    pd.testing.assert_frame_equal(
        pb.cross_validate_pasture(renamed, post_process=False), pb.cross_validate_pasture(quadrats, post_process=False)
    )


def test_the_curve_starts_where_a_fit_is_possible_and_improves(quadrats):
    curve = pb.pasture_curve(quadrats, repeats=3, post_process=False)
    scores = ["r_squared", "r_squared_low", "r_squared_high", "mae", "mae_low", "mae_high"]
    assert list(curve) == ["n_quadrats", "n_groups", "n_fits", *scores]
    # Three sites hold 24 quadrats, and two of the ten are set aside.
    assert list(curve.n_groups) == [3, 4, 5, 7, 8]
    assert list(curve.n_quadrats) == [24, 32, 40, 56, 64]
    assert set(curve.n_fits) == {3}

    smallest = curve.iloc[0]
    largest = curve.iloc[-1]
    assert largest.mae < smallest.mae
    assert largest.r_squared > smallest.r_squared
    assert largest.r_squared_low < largest.r_squared < largest.r_squared_high


def test_the_curve_counts_only_quadrats_that_can_be_fitted_to(quadrats):
    first_of_each_site = quadrats.index < 10
    second_of_each_site = (quadrats.index >= 10) & (quadrats.index < 20)
    table = quadrats.copy()
    table.loc[first_of_each_site, "feature_0"] = np.nan
    table.loc[second_of_each_site, ["green_g", "dead_g"]] = np.nan

    smallest = pb.pasture_curve(table, repeats=1, post_process=False).iloc[0]
    assert (smallest.n_groups, smallest.n_quadrats) == (4, 24)


def test_a_size_that_is_too_small_has_no_fits(quadrats):
    with pytest.warns(pb.DataWarning, match="No model could be fitted where `n_groups` is '1'"):
        curve = pb.pasture_curve(quadrats, sizes=[1, 3], repeats=2, post_process=False)
    assert list(curve.n_fits) == [0, 2]


def test_the_curve_needs_five_sites(quadrats):
    with pytest.raises(pb.InputError, match="at least 5 of them, and there are 4"):
        pb.pasture_curve(quadrats[quadrats.site <= "d"])


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (pb.cross_validate_pasture, {"folds": 1}, "`folds`"),
        (pb.cross_validate_pasture, {"level": 95}, "`level`"),
        (pb.cross_validate_pasture, {"device": "tpu"}, "`device`"),
        (pb.pasture_curve, {"sizes": [9]}, "`sizes` can be at most 8"),
        (pb.pasture_curve, {"repeats": 0}, "`repeats`"),
        (pb.pasture_curve, {"folds": 3}, "'folds' is not an argument"),
        (pb.pasture_curve, {"encoder": "resnet18"}, "`encoder` does not apply"),
    ],
)
def test_no_argument_is_ignored(quadrats, function, arguments, message):
    with pytest.raises(pb.InputError, match=message):
        function(quadrats, **arguments)
