"""How scaling.py calls each public function, on the files of scaling_inputs.py."""

from dataclasses import dataclass

from scaling_inputs import ENCODER


@dataclass(frozen=True)
class Table:
    """A table that Python and R read before the timing starts. The command line is given its file."""

    file: str


@dataclass(frozen=True)
class Model:
    """A model that Python and R load before the timing starts. The command line is given its file."""

    file: str


@dataclass(frozen=True)
class NewPath:
    """A path that is not there yet, and is another in each call."""

    suffix: str = ""


@dataclass(frozen=True)
class Scaled:
    """A number that grows with the inputs."""

    usual: int


class Call:
    """The arguments of one call, each a plain value or one of the above."""

    def __init__(self, *positional, **named):
        self.positional = positional
        self.named = named


FRAMES = Table("frames.csv")
SPECIMENS = Table("specimens.csv")
HELD_OUT = Table("held_out.csv")
IMAGES = Table("images.csv")
DOMAINS = Table("domains.csv")
SUPPLIED = Table("supplied.csv")
PASTURE_HELD_OUT = Table("pasture_held_out.csv")
MODEL = Model("model.pbm")
CLASSIFIER = Model("classifier.pbm")

CALLS = {
    "simulate": Call(NewPath(), specimens=Scaled(20), frame_gap_s=0.5),
    "demo": Call(NewPath(), specimens=Scaled(20)),
    "run": Call("export", NewPath(), masses="export/weights.csv"),
    "measure": Call("export"),
    "draw_overlays": Call(IMAGES, NewPath()),
    "read_frames": Call("device"),
    "read_table": Call("frames.csv"),
    "write_table": Call(FRAMES, NewPath(".csv")),
    "tracks": Call(FRAMES),
    "summarize": Call(FRAMES, masses="device/weights.csv"),
    "check_masses": Call(SPECIMENS, "device/weights.csv"),
    "plan_weighing": Call(SPECIMENS, n=40),
    "fit": Call(SPECIMENS),
    "from_equations": Call("equations.csv"),
    "load": Call("model.pbm"),
    "totals": Call(MODEL, SPECIMENS, by="taxon"),
    "total_draws": Call(MODEL, SPECIMENS, by="taxon"),
    "sample_means": Call(MODEL, SPECIMENS, "device/samples.csv", by=["site", "taxon"], reference="upstream"),
    "biomass_matrix": Call(MODEL, SPECIMENS),
    "recalibrate": Call(MODEL, SPECIMENS),
    "cross_validate": Call(SPECIMENS),
    "metrics": Call(HELD_OUT, by="taxon"),
    "compare_groups": Call(HELD_OUT),
    "compare_models": Call(MODEL, Model("ols.pbm")),
    "evaluate": Call(SPECIMENS),
    "learning_curve": Call(SPECIMENS, repeats=3),
    "report": Call(MODEL, SPECIMENS, NewPath(".html")),
    "plot_masses": Call(SPECIMENS),
    "plot_predictors": Call(SPECIMENS),
    "plot_predictions": Call(HELD_OUT),
    "plot_groups": Call(HELD_OUT),
    "plot_models": Call(Table("evaluation.csv")),
    "plot_totals": Call(Table("totals.csv")),
    "plot_confusion": Call(Table("confusion.csv")),
    "plot_learning_curve": Call(Table("learning_curve.csv")),
    "plot_domains": Call(DOMAINS),
    "plot_track": Call(FRAMES, "sim0001"),
    "fit_classifier": Call(IMAGES, encoder=ENCODER),
    "identify": Call(CLASSIFIER, Table("unnamed.csv"), IMAGES),
    "cross_validate_classifier": Call(IMAGES, folds=2, encoder=ENCODER),
    "classifier_curve": Call(IMAGES, repeats=1, encoder=ENCODER),
    "classification_metrics": Call(HELD_OUT),
    "confusion_matrix": Call(HELD_OUT),
    "rank_frames": Call(IMAGES),
    "adapt": Call(CLASSIFIER, IMAGES),
    "compare_regimes": Call(IMAGES, IMAGES, subset=0.6, repeats=1, encoder=ENCODER),
    "embed_domains": Call(CLASSIFIER, IMAGES, IMAGES),
    "silhouettes": Call(DOMAINS),
    "grad_cam": Call(CLASSIFIER, IMAGES, most=Scaled(20)),
    "render": Call("meshes", NewPath(), views=2),
    "read_pasture": Call("quadrats.csv"),
    "measure_pasture": Call(Table("quadrats.csv")),
    "fit_pasture": Call(SUPPLIED),
    "cross_validate_pasture": Call(SUPPLIED),
    "pasture_curve": Call(SUPPLIED, repeats=1),
    "pasture_metrics": Call(PASTURE_HELD_OUT),
    "write_submission": Call(PASTURE_HELD_OUT, NewPath(".csv")),
}

UNTIMED = {
    # These have no size of their own.
    "doctor",
    "configure",
    "from_onnx",
    # Each figure's drawing is timed with it.
    "save_figure",
    # Their time is rpy2's.
    "assign_r",
    "crosscheck",
    "from_r",
    "read_rds",
    "to_r",
    "write_rds",
}
