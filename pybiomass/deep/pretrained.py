"""The pretrained encoders: graphs that ship with pybiomass, filled with weights from Hugging Face or from a folder."""

from __future__ import annotations

import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import TypedDict

from pybiomass.errors import InputError, check_choice, warn
from pybiomass.extras import optional
from pybiomass.io.files import PathLike, as_path

ENCODERS = ("resnet18", "efficientnet_b0", "dinov2_small")
WEIGHTS_VARIABLE = "PYBIOMASS_WEIGHTS"  # the environment variable that stands in for `encoder_dir`
HUB_FILE = "model.safetensors"  # the name of the weights in each of the hub's repositories
PARAMETER_PREFIX = "net."  # a parameter's name in a graph is this, followed by its name in the hub's file


class CardWeights(TypedDict):
    file: str
    sha256: str


class CardInput(TypedDict):
    side: int
    mean: list[float]
    std: list[float]


class EncoderCard(TypedDict):
    """The JSON file beside an encoder's graph, as models/export.py writes it."""

    task: str
    source: str  # the repository on Hugging Face
    revision: str  # the commit of it that is downloaded
    licence: str
    weights: CardWeights
    input: CardInput
    any_size: bool  # whether the graph takes images of other sizes than the input's `side`
    outputs: dict[str, int]  # the number of features in each output


def read_card(name: str) -> EncoderCard:
    """The card of one of the `ENCODERS`."""
    check_choice("encoder", name, ENCODERS)
    return json.loads((_graph_folder() / f"{name}.json").read_text("utf-8"))


def _graph_folder() -> Path:
    """A wheel has the graphs inside the package, and a clone has them beside it."""
    package = Path(__file__).parents[1]
    if (package / "models").is_dir():
        return package / "models"
    return package.parent / "models"


def encoder_folder(folder: PathLike, argument: str) -> Path:
    """`folder` made absolute, once it is known to be a folder. `argument` is its name in messages."""
    path = as_path(folder, argument)
    if not path.exists():
        raise InputError(f"`{argument}` must be a folder, and '{path}' does not exist.")
    if not path.is_dir():
        raise InputError(f"`{argument}` must be a folder, and '{path}' is a file.")
    return path.absolute()


def weights_file(source: str, name: str, encoder_dir: PathLike | None, revision: str | None = None) -> Path:
    """The safetensors file of the encoder `name`, whose repository on the hub is `source`.

    It is taken from `encoder_dir`, or else from the folder in the environment variable, or else from the hub, at
    the commit `revision`. That is by default the one in the card of a shipped encoder.
    """
    if encoder_dir is not None:
        return _file_in_folder(source, name, encoder_dir, "encoder_dir")
    from_environment = os.environ.get(WEIGHTS_VARIABLE)
    if from_environment:
        return _file_in_folder(source, name, from_environment, WEIGHTS_VARIABLE)
    return _file_from_hub(source, name, revision)


def _file_in_folder(source: str, name: str, folder: PathLike, argument: str) -> Path:
    root = encoder_folder(folder, argument)
    for file in (root / f"{name}.safetensors", root / name / HUB_FILE, root / HUB_FILE):
        if file.is_file():
            return file
    raise InputError(
        f"The folder in `{argument}`, '{root}', has no {name}.safetensors. "
        f"Save {HUB_FILE} from huggingface.co/{source} under that name."
    )


def _file_from_hub(source: str, name: str, revision: str | None) -> Path:
    """The file is downloaded once. After that it is found in the hub's cache, with no connection."""
    card = _shipped_card(source)
    if revision is None and card is not None:
        revision = card["revision"]
        return _cached(source, revision) or _cached_at_other_commit(card) or _download(source, name, revision)
    return _cached(source, revision) or _download(source, name, revision)


def _shipped_card(source: str) -> EncoderCard | None:
    cards = {card["source"]: card for card in map(read_card, ENCODERS)}
    return cards.get(source)


def _cached(source: str, revision: str | None) -> Path | None:
    """The file in the hub's cache. With no `revision`, it is the one that was the newest when it was downloaded."""
    found = optional("huggingface_hub", "cpu").try_to_load_from_cache(source, HUB_FILE, revision=revision)
    return Path(found) if isinstance(found, str) else None  # a file that is known not to exist gives a marker


def _cached_at_other_commit(card: EncoderCard) -> Path | None:
    """A commit that changed only the repository's text has the very same weights."""
    file = _cached(card["source"], None)
    if file is not None and _is_intact(file.read_bytes(), card):
        return file
    return None


def _download(source: str, name: str, revision: str | None) -> Path:
    hub = optional("huggingface_hub", "cpu")
    try:
        file = Path(hub.hf_hub_download(source, HUB_FILE, revision=revision))
    except Exception as error:
        at_commit = f" at the commit {revision}" if revision else ""
        raise InputError(
            f"The encoder {name} could not be downloaded from huggingface.co/{source}{at_commit} "
            f"({type(error).__name__}). Without a connection, save its {HUB_FILE} as {name}.safetensors in a folder, "
            f"and name that in `encoder_dir` or {WEIGHTS_VARIABLE}."
        ) from error
    if revision is None:
        commit = file.parent.name  # the cache has a folder for each commit
        warn(
            f"pybiomass has no commit on record for the encoder {name}, so the newest was downloaded, and this "
            f"computer will keep to it. For the same weights on another, give encoder='{name}@{commit}'."
        )
    return file


def encoder_graph(name: str, encoder_dir: PathLike | None) -> bytes:
    """The encoder's ONNX graph, with its weights in it."""
    file = weights_file(read_card(name)["source"], name, encoder_dir)
    return _filled_graph(name, file, file.stat().st_mtime_ns)


@lru_cache(maxsize=len(ENCODERS))
def _filled_graph(name: str, file: Path, modified_ns: int) -> bytes:
    """`modified_ns` is only part of the cache's key, so that a file that has changed is read again."""
    contents = _checked_contents(file, read_card(name))
    onnx = optional("onnx", "cpu")
    weights = optional("safetensors.numpy", "cpu").load(contents)
    model = onnx.load(_graph_folder() / f"{name}.onnx", load_external_data=False)
    for parameter in model.graph.initializer:
        if parameter.external_data:
            values = weights[parameter.name.removeprefix(PARAMETER_PREFIX)]
            parameter.CopyFrom(onnx.numpy_helper.from_array(values, parameter.name))
    return model.SerializeToString()


def _checked_contents(file: Path, card: EncoderCard) -> bytes:
    contents = file.read_bytes()
    if not _is_intact(contents, card):
        raise InputError(
            f"'{file}' is damaged, or is not the encoder {card['source']}: its checksum differs. Fetch it again."
        )
    return contents


def _is_intact(contents: bytes, card: EncoderCard) -> bool:
    return hashlib.sha256(contents).hexdigest() == card["weights"]["sha256"]
