"""The two arguments that every function which makes a network takes."""

from __future__ import annotations

from pybiomass.deep.pretrained import encoder_folder
from pybiomass.deep.runtime import DEVICES
from pybiomass.errors import check_choice
from pybiomass.io.files import PathLike


def check_device_and_encoder_dir(device: str, encoder_dir: PathLike | None) -> None:
    """Refuse a `device` that is not one of the choices, or an `encoder_dir` that is not a folder.

    No library is loaded, so this can come before any slow work. Whether a GPU can be used, and whether the folder holds
    the right encoder, is found when the network first runs.
    """
    check_choice("device", device, DEVICES)
    if encoder_dir is not None:
        encoder_folder(encoder_dir, "encoder_dir")
