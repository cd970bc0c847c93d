"""A network that is run on image files: a pretrained encoder by name, or a graph that a model carries."""

from __future__ import annotations

import hashlib
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from pybiomass.deep.arguments import check_device_and_encoder_dir
from pybiomass.deep.canvas import canvas_side, masked, on_canvases
from pybiomass.deep.framing import Framing, Window
from pybiomass.deep.patches import with_side
from pybiomass.deep.pretrained import encoder_graph, read_card
from pybiomass.deep.runtime import CPU, CUDA, GPU_BATCH_SIZE, Session, choose_provider, open_session
from pybiomass.deep.spreads import PATCH_MEANS, with_spreads
from pybiomass.io.cache import result_key
from pybiomass.io.files import PathLike
from pybiomass.jobs import elsewhere, for_each
from pybiomass.measuring.pixels import single_threaded_opencv
from pybiomass.storage.networks import NetworkFields

_MOST_REMEMBERED_BYTES = 400_000_000
_ENTRY_OVERHEAD_BYTES = 300

# Recent results, kept in memory. Estimates, totals and the report each ask for the same ones, as does every fold of a
# cross-validation.
REMEMBERED: LRUCache[bytes | None, bytes] = LRUCache(
    _MOST_REMEMBERED_BYTES, getsizeof=lambda result: len(result) + _ENTRY_OVERHEAD_BYTES
)
_REMEMBERED_LOCK = threading.Lock()


class Sample(NamedTuple):
    """What a network is shown to give one row of outputs."""

    paths: tuple[str, ...]  # an image file for each of the network's image inputs
    metadata: tuple[float, ...] = ()  # the numbers that it takes beside the images
    mirrored: bool = False
    reshaped: bool = False  # stretched to a square where the framing keeps the shape, and the other way round
    halves: tuple[int, ...] = ()  # which half of each image is shown, if not all of it

    def windows(self, framing: Framing) -> list[Window | None]:
        """The window on each image, before any mirroring. It is None for a file that cannot be read."""
        return [framing.window(path, self.reshaped, half) for path, half in zip_longest(self.paths, self.halves)]


class Outputs(NamedTuple):
    """What a network gave, with a row for each sample."""

    values: np.ndarray  # all of the network's outputs side by side; missing where an image cannot be read
    cut: np.ndarray  # whether a window cut the animal off


@dataclass(frozen=True)
class Network:
    """A network and the framing of its images. It is loaded when it is first run.

    Attributes
    ----------
    framing
        How an image becomes its input.
    encoder
        The name of a pretrained encoder, or None if the network is in `graph`.
    graph
        A whole ONNX network, with its weights.
    spreads
        Whether the pretrained transformer also gives the spread of its patches' features.
    device
        Where it runs: "auto", "cpu" or "cuda".
    encoder_dir
        The folder that holds the pretrained encoder, or None to download it.
    """

    framing: Framing
    encoder: str | None = None
    graph: bytes = field(default=b"", repr=False)
    spreads: bool = False
    device: str = "auto"
    encoder_dir: PathLike | None = None

    def __post_init__(self) -> None:
        check_device_and_encoder_dir(self.device, self.encoder_dir)

    @classmethod
    def pretrained(
        cls, encoder: str, follow: bool, span_px: int | None, device: str, encoder_dir: PathLike | None
    ) -> Network:
        """One of the shipped encoders. Its window may `follow` the animal, and may have a fixed side, `span_px`."""
        card = read_card(encoder)
        framing = Framing(
            side=card["input"]["side"],
            mean=card["input"]["mean"],
            std=card["input"]["std"],
            follow=follow,
            span_px=span_px,
            elastic=span_px is not None and card["any_size"],
        )
        return cls(framing, encoder, device=device, encoder_dir=encoder_dir)

    def reframed(self, side: int, stretch: bool = False) -> Network:
        """The same pretrained encoder, with an input of another side, to which images may be stretched."""
        return replace(self, framing=replace(self.framing, side=side, stretch=stretch))

    def to_fields(self) -> NetworkFields:
        """`device` and `encoder_dir` belong to this machine, and are not stored."""
        return {
            "framing": self.framing.to_fields(),
            "encoder": self.encoder,
            "graph": self.graph,
            "spreads": self.spreads,
        }

    @classmethod
    def from_fields(cls, fields: NetworkFields) -> Network:
        return cls(
            framing=Framing.from_fields(fields["framing"]),
            encoder=fields["encoder"],
            graph=fields["graph"],
            spreads=fields.get("spreads", False),
        )

    @cached_property
    def session(self) -> Session:
        """The loaded network."""
        return self._open(GPU_BATCH_SIZE)

    @cached_property
    def large_session(self) -> Session:
        """The network loaded again for the larger canvas, which has four times the pixels. Each keeps to its shape."""
        return self._open(GPU_BATCH_SIZE // 4)

    def _open(self, gpu_batch_size: int) -> Session:
        if not self.encoder:
            return open_session(self.graph, self.device, "The network", gpu_batch_size)
        graph = self.encoder_graph()
        if self.uses_canvas:
            graph = masked(graph)
        return open_session(graph, self.device, f"The encoder {self.encoder}", gpu_batch_size)

    def encoder_graph(self) -> bytes:
        """A pretrained encoder's graph, with its weights, for inputs of the framing's side."""
        card = read_card(str(self.encoder))
        graph = encoder_graph(str(self.encoder), self.encoder_dir)
        if not card["any_size"] and self.framing.side != card["input"]["side"]:
            graph = with_side(graph, self.framing.side)
        return with_spreads(graph) if self.spreads else graph

    @cached_property
    def uses_canvas(self) -> bool:
        """Whether windows of many sizes are given one shape, as a GPU needs."""
        return self.framing.elastic and choose_provider(self.device) == CUDA

    @property
    def layers(self) -> list[int]:
        """How many features a pretrained encoder gives from each depth, in the order of its outputs."""
        counts = read_card(str(self.encoder))["outputs"]
        names = [*counts, *PATCH_MEANS] if self.spreads else counts
        return [counts[name] for name in names]

    def run(self, samples: Sequence[Sample]) -> Outputs:
        """The outputs for each sample. Those that are remembered, and whose files have not changed, are not rerun."""
        keys = [result_key(f"{self._identity} {sample}", sample.paths) for sample in samples]
        with _REMEMBERED_LOCK:
            results = [REMEMBERED.get(key) for key in keys]
        new = [index for index, result in enumerate(results) if result is None]
        new_results = self._compute([samples[index] for index in new])
        with _REMEMBERED_LOCK:
            for index, result in zip(new, new_results, strict=True):
                if result is not None and keys[index] is not None:
                    results[index] = result
                    REMEMBERED[keys[index]] = result
        return _unpacked(results)

    @cached_property
    def _identity(self) -> str:
        """All that the outputs depend on, apart from the sample. It is part of each key in the caches."""
        name = self.encoder or hashlib.sha256(self.graph).hexdigest()
        return f"{name} {self.spreads} {self.framing} {self.session.provider}"

    def _compute(self, samples: list[Sample]) -> list[bytes | None]:
        """Each thread decodes a batch and runs it, so that neither the cores nor a GPU wait for the other."""
        network = self._for_cluster() if elsewhere() else self
        with single_threaded_opencv():
            return for_each(
                partial(_run_batch, network),
                samples,
                lambda sample: sample.paths,
                self._identity,
                label="Running the network",
                batch=self.session.batch_size,
                workers=self.session.threads,
            )

    def _for_cluster(self) -> Network:
        """A copy with no session, which can be sent to a cluster. It must run there on what it runs on here."""
        device = "cpu" if self.session.provider == CPU else "cuda"
        return replace(self, device=device)


class _FramedSample(NamedTuple):
    position: int  # in its batch
    images: list[np.ndarray]  # the pixels of each window, mirrored if that was asked for
    metadata: tuple[float, ...]
    cut: bool


class _Batch(NamedTuple):
    session: Session
    samples: list[_FramedSample]
    inputs: list[np.ndarray]  # in the graph's order


def _run_batch(network: Network, samples: list[Sample]) -> list[bytes | None]:
    """The result of each sample, or None if one of its images cannot be read.

    A result is the bytes of a float32 row, so that the caches can hold it: 1 if the animal was cut off and 0 if not,
    and then the network's outputs.
    """
    results: list[bytes | None] = [None] * len(samples)
    framed = _framed(network.framing, samples)
    batches = _canvas_batches(network, framed) if network.uses_canvas else _batches_by_size(network, framed)
    for session, group, inputs in batches:
        outputs = session.run(dict(zip(session.inputs, inputs, strict=True)))
        cut = [sample.cut for sample in group]
        rows = np.column_stack([cut, outputs]).astype(np.float32)
        for sample, row in zip(group, rows, strict=True):
            results[sample.position] = row.tobytes()
    return results


def _framed(framing: Framing, samples: list[Sample]) -> list[_FramedSample]:
    """The samples that can be read."""
    framed = []
    for position, sample in enumerate(samples):
        windows = [window for window in sample.windows(framing) if window is not None]
        if len(windows) < len(sample.paths):
            continue
        images = [window.pixels for window in windows]
        if sample.mirrored:
            images = [np.fliplr(image) for image in images]
        cut = any(window.cut for window in windows)
        framed.append(_FramedSample(position, images, sample.metadata, cut))
    return framed


def _batches_by_size(network: Network, samples: list[_FramedSample]) -> Iterator[_Batch]:
    """A batch for each size of window, which an elastic framing varies."""
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.images[0].shape].append(sample)
    for group in groups.values():
        yield _Batch(network.session, group, _inputs(network.framing, group))


def _canvas_batches(network: Network, samples: list[_FramedSample]) -> Iterator[_Batch]:
    """One batch for all but outsize animals."""
    groups = defaultdict(list)
    for sample in samples:
        groups[canvas_side(network.framing, sample.images[0])].append(sample)
    for side, group in groups.items():
        session = network.session if side == network.framing.side else network.large_session
        for start in range(0, len(group), session.batch_size):
            some = group[start : start + session.batch_size]
            windows = [sample.images[0] for sample in some]
            yield _Batch(session, some, on_canvases(network.framing, windows, side))


def _inputs(framing: Framing, samples: list[_FramedSample]) -> list[np.ndarray]:
    """A graph takes each of the images in turn, and then any metadata."""
    images_by_input = zip(*(sample.images for sample in samples), strict=True)
    arrays = [framing.normalised(np.stack(images)) for images in images_by_input]
    metadata = np.array([sample.metadata for sample in samples], np.float32)
    if metadata.size:
        arrays.append(metadata)
    return arrays


def _unpacked(results: list[bytes | None]) -> Outputs:
    """The results of `_run_batch` as arrays. If no sample could be read, the values have no columns."""
    float_bytes = np.dtype(np.float32).itemsize
    width = max((len(result) // float_bytes for result in results if result is not None), default=1)
    missing = np.full(width, np.nan, np.float32).tobytes()
    joined = bytearray().join(missing if result is None else result for result in results)
    rows = np.frombuffer(joined, np.float32).reshape(len(results), width)
    return Outputs(values=rows[:, 1:], cut=rows[:, 0] == 1)
