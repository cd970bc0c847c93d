"""Whatever is typed as a formula is fitted, or refused with one of our own errors."""

import contextlib

from conftest import simulated_specimens
from hypothesis import given, settings
from hypothesis import strategies as st

import pybiomass as pb

SPECIMENS = simulated_specimens(each=6)
FORMULA_PARTS = ["area_px", "taxon", "sample", "log(", "I(", "factor(", "(1 | ", "||", " + ", *"()()*:/^-`012"]
any_terms = st.lists(st.sampled_from(FORMULA_PARTS) | st.text(max_size=2), max_size=24).map("".join)


@settings(max_examples=180)
@given(any_terms)
def test_any_formula_is_fitted_or_refused(terms):
    with contextlib.suppress(pb.BiomassError):
        model = pb.fit(SPECIMENS, f"log(mass_mg) ~ {terms}")
        assert model.predict(SPECIMENS).pred_median.notna().all()
