"""`fit_pasture`, and the checking of its arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pybiomass.deep.network import Network
from pybiomass.deep.runtime import DEVICES
from pybiomass.errors import InputError, check_choice, check_columns, check_not_given, listed, whole_number
from pybiomass.io.files import PathLike
from pybiomass.pasture.estimator import Method
from pybiomass.pasture.frozen import SUPPLIED_PREFIX, Features, FrozenMethod, supplied_columns
from pybiomass.pasture.lora import TRAINING_OPTIONS, LoraMethod
from pybiomass.pasture.model import PastureModel
from pybiomass.pasture.quadrats import check_quadrats, choose_split, is_weighed
from pybiomass.pasture.specification import PastureSpecification
from pybiomass.pasture.targets import Targets

METHODS = ("frozen", "lora")
DEFAULT_ENCODER = "dinov2_small"


def fit_pasture(
    quadrats: pd.DataFrame,
    components: Sequence[str] | None = None,
    *,
    method: str = "frozen",
    encoder: str = DEFAULT_ENCODER,
    split: str | None = None,
    post_process: bool = True,
    seed: int = 0,
    device: str = "auto",
    encoder_dir: PathLike | None = None,
    **training: Any,
) -> PastureModel:
    """Learn each component of a quadrat's dry matter from its photograph.

    Parameters
    ----------
    quadrats
        A table from `read_pasture` or `measure_pasture`, with `path`, a column for each component, and preferably a
        date or site. It takes at least 20 weighed quadrats. Columns named feature_1 and so on stand in for the
        photographs and the encoder; `image` will then do in place of `path`, and `method`, `encoder`, `device` and
        `encoder_dir` do not apply.
    components
        The columns that add up to the total. By default, those that end in a unit of mass, such as green_g, less a
        total and GDM (green plus clover).
    method
        "frozen" fits kernel ridge regression to a pretrained encoder's features. "lora" trains adapters in the encoder
        too, and needs the `train` extra and at least five dates or sites.
    encoder
        The pretrained network. For "frozen" it is "dinov2_small", "resnet18" or "efficientnet_b0". For "lora" it is
        "dinov2_small" or any of timm's vision transformers.
    split
        The column whose rows are held out together, to choose the model's settings and set its intervals. By default
        the date, or else the site.
    post_process
        Whether to try a correction found by differential evolution. It is kept only if nested cross-validation shows a
        clear gain.
    seed
        The seed of the post-processing and of the training. The same seed gives the same model.
    device
        Where the network runs: "auto", "cpu" or "cuda".
    encoder_dir
        A folder that holds the encoder's pretrained weights. By default they are downloaded once.
    **training
        For "lora" only: `side`, the size of each half of the photograph in pixels (224); `epochs` (15); `batch_size`
        (8); `learning_rate` (0.0003); `validation_share`, of the dates or sites (0.2); `augmentation`, which is "flips"
        (the default), "rotation", "photometric" or "none"; `pretrained`, whether to start from the encoder's weights;
        and `checkpoint`, a folder from which an interrupted run resumes.

    Returns
    -------
    A model, with `predict`, `held_out`, `tidy`, `glance` and `save`. `report` takes it.

    Notes
    -----
    The accuracy in `tidy` and `glance` comes from the quadrats that also chose the model's settings, so it is a little
    high; that of `cross_validate_pasture` is not. With no date or site to hold out, both are too good and the intervals
    too narrow, because quadrats of one day look alike. Another camera, height or season may be far worse, and nothing
    flags it.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> quadrats = pd.DataFrame(rng.normal(size=(60, 2)), columns=["feature_1", "feature_2"])
    >>> quadrats["image"] = range(60)
    >>> quadrats["site"] = quadrats["image"] % 6
    >>> quadrats["green_g"] = (6 + quadrats["feature_1"] + rng.normal(0, 0.3, 60)) ** 2
    >>> quadrats["dead_g"] = (4 + quadrats["feature_2"] + rng.normal(0, 0.3, 60)) ** 2
    >>> model = pb.fit_pasture(quadrats, post_process=False)
    >>> model.predict(quadrats.head(1)).round()
      image component  pred_mean  pred_lower  pred_upper  flag_no_estimate
    0     0   green_g       38.0        27.0        51.0             False
    1     0    dead_g       14.0         7.0        22.0             False
    2     0     total       52.0        38.0        68.0             False
    """
    specification = specify_pasture(
        quadrats,
        components,
        method=method,
        encoder=encoder,
        split=split,
        post_process=post_process,
        seed=seed,
        device=device,
        encoder_dir=encoder_dir,
        **training,
    )
    return specification.fit(quadrats)


def specify_pasture(
    quadrats: pd.DataFrame,
    components: Sequence[str] | None = None,
    *,
    method: str = "frozen",
    encoder: str = DEFAULT_ENCODER,
    split: str | None = None,
    post_process: bool = True,
    seed: int = 0,
    device: str = "auto",
    encoder_dir: PathLike | None = None,
    **training: Any,
) -> PastureSpecification:
    """Check the arguments of `fit_pasture`, and settle what they leave to the table: its targets and its split."""
    check_choice("method", method, METHODS)
    check_choice("device", device, DEVICES)
    check_choice("post_process", post_process, (True, False))
    _check_training_options(method, training)
    seed = whole_number("seed", seed, 0)
    check_columns(quadrats, [], "`quadrats`")
    supplied = supplied_columns(quadrats)
    check_quadrats(quadrats, needs_photographs=not supplied)
    targets = Targets.of(quadrats, components)

    chosen: Method
    if supplied:
        check_not_given(
            f"where features are supplied, in the columns whose names begin with '{SUPPLIED_PREFIX}'",
            method=method != "frozen",
            encoder=encoder != DEFAULT_ENCODER,
            device=device != "auto",
            encoder_dir=encoder_dir is not None,
        )
        chosen = FrozenMethod(Features(encoder=None, supplied=supplied))
    elif method == "frozen":
        network = Network.pretrained(encoder, follow=False, span_px=None, device=device, encoder_dir=encoder_dir)
        chosen = FrozenMethod(Features(encoder=network, supplied=[]))
    else:
        chosen = LoraMethod.of(targets, encoder, seed, device, encoder_dir, training)

    split = choose_split(quadrats[is_weighed(quadrats, targets)], split)
    return PastureSpecification(targets, chosen, split, post_process, seed)


def _check_training_options(method: str, training: dict[str, Any]) -> None:
    allowed = TRAINING_OPTIONS if method == "lora" else set()
    unknown = sorted(set(training) - allowed)
    if unknown:
        raise InputError(f"{listed(unknown)} is not an argument of `fit_pasture` with method='{method}'.")
