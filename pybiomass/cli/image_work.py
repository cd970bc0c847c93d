"""Refusing `--device`, `--encoder-dir`, `--cache` and `--scheduler` where there is no work on images to use them.

In Python they are standing settings, of `load` and `configure`. On a command line they are typed for one call, so there
they must apply to that call. Each `check_` function is the `check` of some commands.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import pybiomass as pb
from pybiomass.cli.definitions import Given
from pybiomass.errors import check_not_given, quietly

if TYPE_CHECKING:
    from pybiomass.deep.network import Network
    from pybiomass.storage.stored import Stored

_NETWORK_OPTIONS = ("device", "encoder_dir")
_JOB_OPTIONS = ("cache", "scheduler")
_ALL_OPTIONS = (*_NETWORK_OPTIONS, *_JOB_OPTIONS)


def check_model_uses_images(given: Given) -> None:
    _check_saved_network(given["model"], given)


def check_classifier_uses_encoder(given: Given) -> None:
    _check_saved_network(given["classifier"], given)


def check_grad_cam(given: Given) -> None:
    _refuse(given, _JOB_OPTIONS, "to Grad-CAM, which is always computed afresh on this machine")
    check_classifier_uses_encoder(given)
    if given["classifier"].head is None and given.get("device") == "cuda":
        _refuse(given, ("device",), "to the Grad-CAM of a trained network, which PyTorch computes on the CPU")


def check_method_uses_images(given: Given) -> None:
    """For the commands that fit mass models. Their functions see `device` and `encoder_dir`, and refuse those."""
    if not _fits_to_images(given) and not given.get("identify"):
        _refuse(given, _JOB_OPTIONS, "without method='deep' or 'cnn', which look at the images")


def check_quadrats_use_images(given: Given) -> None:
    """For the commands that fit pasture models. Their functions see `device` and `encoder_dir`, and refuse those."""
    from pybiomass.pasture.frozen import supplied_columns  # deferred: it loads pandas

    if supplied_columns(given["quadrats"]):
        _refuse(given, _JOB_OPTIONS, "where features are supplied in place of photographs")


def check_run_uses_images(given: Given) -> None:
    """`run` may measure images, identify the animals in them, or estimate from them; or it may do none of those."""
    if not _typed(given, (*_ALL_OPTIONS, "workers")):
        return
    if not _has_images(given):
        _refuse(given, (*_ALL_OPTIONS, "workers"), "to an export that has no images")

    may_run_network = given.get("identify", True) or _run_estimates_from_images(given)
    if not may_run_network:
        _refuse(given, _NETWORK_OPTIONS, "with identify=False and a model that looks at no images")
    if given.get("device_areas"):
        _refuse(given, ("workers",), "to the device's own areas")
        if not may_run_network:
            _refuse(given, _JOB_OPTIONS, "to the device's own areas, when no network is run either")


def _check_saved_network(model: Stored, given: Given) -> None:
    if not _typed(given, _ALL_OPTIONS):
        return
    network = _network_of(model)
    if network is None:
        _refuse(given, _ALL_OPTIONS, "to a model that looks at no images")
    elif network.encoder is None:
        _refuse(given, ("encoder_dir",), "to a model whose file holds its whole network")


def _network_of(model: Stored) -> Network | None:
    """The network that a saved model runs on images, if it has one."""
    # Deferred: these load the image libraries.
    from pybiomass.mass.images.model import ImageModel
    from pybiomass.mass.images.own_network import OnnxModel
    from pybiomass.mass.recalibrated import Recalibrated
    from pybiomass.pasture.model import PastureModel

    if isinstance(model, Recalibrated):
        return _network_of(model.base)
    if isinstance(model, ImageModel):
        return model.corrector.network
    if isinstance(model, PastureModel):
        return model.estimator.network
    if isinstance(model, pb.Classifier | OnnxModel):
        return model.network
    return None


def _fits_to_images(given: Given) -> bool:
    from pybiomass.mass.options import IMAGE_METHODS  # deferred: it loads pandas

    return given.get("method") in IMAGE_METHODS


def _run_estimates_from_images(given: Given) -> bool:
    if "model" in given:
        return _network_of(pb.load(given["model"])) is not None
    return _fits_to_images(given)


def _has_images(given: Given) -> bool:
    # Deferred: these load pandas.
    from pybiomass.io.animal_tables import holds_animals
    from pybiomass.io.exports.frames import list_frames
    from pybiomass.io.weights import SheetOptions

    if holds_animals(given["export"], SheetOptions()):
        return False
    with quietly():  # `run` lists the frames again, and warns then
        frames = list_frames(given["export"], given.get("specimen_from", "auto"))
    return bool(frames["path"].notna().any())


def _typed(given: Given, names: tuple[str, ...]) -> list[str]:
    """Those of `names` that were given. `--device auto` is the default, and asks for nothing."""
    typed = [name for name in names if name in given]
    if "device" in typed and given["device"] == "auto":
        typed.remove("device")
    return typed


def _refuse(given: Given, names: tuple[str, ...], reason: str) -> None:
    """An error if any of `names` was given. `reason` completes "`name` does not apply ..."."""
    check_not_given(reason, **dict.fromkeys(_typed(given, names), True))
