"""Each command: its summary, its arguments, and the public functions that it calls."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pybiomass

pb: Any = pybiomass


_SHEET = "--unit --mass-column --specimen-column --decimal --worksheet"
_DEVICE = "--device --encoder-dir --cache --scheduler"
_IMAGES = (
    f"--encoder --max-frames --split --seed {_DEVICE} --augmentation --head-layers --side --epochs --batch-size "
    "--learning-rate --validation-share --no-pretrained --freeze --checkpoint"
)
_ADAPTING = "--start-from --target --mmd-weight"
_FIT = (
    "--formula --method --by --no-speed --ml --robust --batch --censored --mass-type --ethanol-pct --frames "
    f"{_IMAGES} --network --loss {_ADAPTING}"
)
_CLASSIFIER = f"--label --classifier-method --combine {_IMAGES}"
_PASTURE = (
    f"--components --pasture-method --encoder --split --no-post-process --seed {_DEVICE} --side --epochs --batch-size "
    "--learning-rate --validation-share --augmentation --checkpoint"
)


def _demo(out: str = "pybiomass-demo", **options: Any) -> None:
    print("These animals are simulated. The accuracy shown says nothing about real ones.")
    _announce(pb.demo(out, **options), out)


def _run(export: str, out: str, overlays: str | None = None, **options: Any) -> None:
    _announce(pb.run(export, out, overlays=overlays is not None, **options), out)


def _announce(estimates: Any, out: str) -> None:
    print(
        f"Estimated {estimates['pred_median'].count():,} of {len(estimates):,} animals. "
        f"Open {Path(out) / 'report.html'}"
    )


def _simulate(folder: str, **options: Any) -> None:
    print(f"Wrote {len(pb.simulate(folder, **options)):,} simulated animals to {folder}")


def _measure(export: str, overlays: str | None = None, beside: str = ".", **options: Any) -> Any:
    return pb.measure(export, overlays=Path(beside) / "overlays" if overlays == "" else overlays, **options)


def _save(model: Any, out: str) -> None:
    model.save(out)
    print(model)


def _report(model: Any, table: Any, out: str, **options: Any) -> None:
    print(f"Open {pb.report(model, table, out, **options)}")


def _render(meshes: str, folder: str, **options: Any) -> None:
    print(f"Rendered {len(pb.render(meshes, folder, **options)):,} views, listed in {Path(folder) / 'frames.csv'}")


def _embed(figure: str | None = None, **options: Any) -> Any:
    embedding = pb.embed_domains(**options)
    if figure:
        pb.save_figure(pb.plot_domains(embedding), figure)
    return embedding


def _predict_pasture(pasture: Any, quadrats: Any, submission: str | None = None, **options: Any) -> Any:
    predicted = pasture.predict(quadrats, **options)
    if submission:
        pb.write_submission(predicted, submission)
    return predicted


def _on_table(name: str) -> Callable[..., Any]:
    return lambda table, **options: getattr(pb, name)(table, **options)


# Each command's summary, arguments and work. Tables and models arrive already read.
COMMANDS: dict[str, tuple[str, str, Callable[..., Any]]] = {
    "demo": ("simulate an export and analyse it", "--demo-out --specimens --seed", _demo),
    "run": (
        "from an export to estimates, totals, a model and a report",
        f"export --out --masses --model --samples --method --by --classifier --no-identify {_DEVICE} {_SHEET} "
        "--px-per-mm --specimen-from --device-areas --overlays --workers",
        _run,
    ),
    "simulate": (
        "write a simulated export with known truth",
        "folder --specimens --layout --sideways --background --frame-gap-s --weighed --no-faults --no-images --seed "
        "--workers",
        _simulate,
    ),
    "measure": (
        "measure every frame from its pixels",
        "export --to --overlays --px-per-mm --specimen-from --min-area-px --rival-share --area-tolerance --workers "
        "--cache --scheduler",
        _measure,
    ),
    "read-frames": (
        "read the device's own measurements",
        "export --to --px-per-mm --area-tolerance",
        lambda export, **o: pb.read_frames(export, **o),
    ),
    "summarize": (
        "a row for each animal, with its weight",
        f"frames --to --masses {_SHEET} --px-per-mm --min-frames --min-speed-px-s --speed-ratio --camera-area-ratio "
        "--drop-area-ratio",
        lambda frames, **o: pb.summarize(frames, **o),
    ),
    "fit": ("fit a mass model", f"table --out {_FIT}", lambda table, out, **o: _save(pb.fit(table, **o), out)),
    "equations": (
        "make a model of published equations",
        "table --out --ethanol-loss --mass-type --ethanol-pct",
        lambda table, out, **o: _save(pb.from_equations(table, **o), out),
    ),
    "tidy": ("a model's coefficients", "model --to --effects --level", lambda model, **o: model.tidy(**o)),
    "diagnose": ("check a model's assumptions", "model --to", lambda model: model.diagnose()),
    "predict": (
        "estimate each animal",
        f"model table --to --level --frames {_DEVICE}",
        lambda model, table, **o: model.predict(table, **o),
    ),
    "totals": (
        "sum the biomass",
        f"model table --to --sum-by --samples --level --ignore-weights --draws --seed --frames {_DEVICE}",
        lambda model, table, **o: pb.totals(model, table, **o),
    ),
    "cross-validate": (
        "predict each weighed animal without it",
        f"table --to {_FIT} --folds --leave-out --identify",
        _on_table("cross_validate"),
    ),
    "metrics": ("score the output of cross-validate", "table --to --sum-by --draws --seed", _on_table("metrics")),
    "compare-groups": (
        "compare its true and predicted masses",
        "table --to --sum-by --predicted-by --level --draws --seed",
        _on_table("compare_groups"),
    ),
    "evaluate": (
        "compare the standard models",
        "table --to --frames --by --folds --split --seed",
        _on_table("evaluate"),
    ),
    "learning-curve": (
        "error against the number weighed",
        f"table --to {_FIT} --sizes --repeats",
        _on_table("learning_curve"),
    ),
    "fit-classifier": (
        "learn to identify animals from their frames",
        f"frames --out {_CLASSIFIER} {_ADAPTING}",
        lambda frames, out, **o: _save(pb.fit_classifier(frames, **o), out),
    ),
    "classify": (
        "identify every animal",
        f"classifier frames --to {_DEVICE}",
        lambda classifier, frames: classifier.predict(frames),
    ),
    "identify": (
        "give a taxon to the animals that have none",
        f"classifier table frames --to {_DEVICE}",
        lambda classifier, table, frames: pb.identify(classifier, table, frames),
    ),
    "cross-validate-classifier": (
        "identify each labelled animal without it",
        f"frames --to --folds {_CLASSIFIER}",
        lambda **o: pb.cross_validate_classifier(**o),
    ),
    "classification-metrics": ("score those identifications", "table --to", _on_table("classification_metrics")),
    "confusion-matrix": ("count what each taxon was taken for", "table --to", _on_table("confusion_matrix")),
    "classifier-curve": (
        "accuracy against the number labelled",
        f"frames --to --sizes --repeats {_CLASSIFIER}",
        lambda **o: pb.classifier_curve(**o),
    ),
    "rank-frames": (
        "rank frames by how odd they look",
        f"frames --to --encoder {_DEVICE}",
        lambda **o: pb.rank_frames(**o),
    ),
    "from-onnx": (
        "make a model of your own ONNX network",
        "network --out --card --max-frames",
        lambda network, out, **o: _save(pb.from_onnx(network, **o), out),
    ),
    "report": (
        "write the HTML report",
        f"model table --out --frames --samples --sum-by --classifier --title {_DEVICE}",
        _report,
    ),
    "render": (
        "render meshes as a frames table",
        "meshes folder --views --image-side --scale --px-per-unit --light --backdrop --seed",
        _render,
    ),
    "adapt": (
        "align a frozen model with another device's images",
        f"model frames --out {_DEVICE}",
        lambda model, frames, out: _save(pb.adapt(model, frames), out),
    ),
    "recalibrate": (
        "carry a model to a new device, by a few weights",
        f"model table --out --frames {_DEVICE}",
        lambda model, table, out, **o: _save(pb.recalibrate(model, table, **o), out),
    ),
    "compare-regimes": (
        "compare six ways of adapting a classifier",
        f"source target --to --subset --test-share --repeats {_CLASSIFIER}",
        lambda **o: pb.compare_regimes(**o),
    ),
    "embed-domains": (
        "map two domains' features by t-SNE",
        f"classifier source target --to --figure --most --seed {_DEVICE}",
        _embed,
    ),
    "silhouettes": ("score that map", "table --to", _on_table("silhouettes")),
    "grad-cam": (
        "find where a classifier looks",
        f"classifier frames --to --folder --most --seed {_DEVICE}",
        lambda **o: pb.grad_cam(**o),
    ),
    "measure-pasture": (
        "cover, texture and height of quadrat photographs",
        "quadrats --to --classes --segmenter --depth-model --device",
        lambda **o: pb.measure_pasture(**o),
    ),
    "fit-pasture": (
        "fit a model of pasture components",
        f"quadrats --out {_PASTURE}",
        lambda out, **o: _save(pb.fit_pasture(**o), out),
    ),
    "predict-pasture": (
        "estimate each quadrat",
        f"pasture quadrats --to --level --submission {_DEVICE}",
        _predict_pasture,
    ),
    "cross-validate-pasture": (
        "predict each quadrat without its date or site",
        f"quadrats --to --folds --level {_PASTURE}",
        lambda **o: pb.cross_validate_pasture(**o),
    ),
    "pasture-metrics": ("score those predictions", "table --to", _on_table("pasture_metrics")),
    "report-pasture": (
        "write a pasture model's HTML report",
        f"pasture quadrats --out --title {_DEVICE}",
        lambda pasture, quadrats, out, **o: _report(pasture, quadrats, out, **o),
    ),
    "doctor": (
        "say what is installed, and which device will be used",
        "",
        lambda: print(pb.doctor().to_string(index=False)),
    ),
}
