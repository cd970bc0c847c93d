"""A network that is run on image files: a pretrained encoder by name, or a graph that a model carries."""

from __future__ import annotations

import hashlib
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from itertools import zip_longest
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from pybiomass.deep.framing import Framing
from pybiomass.deep.pretrained import encoder_graph, read_card
from pybiomass.deep.runtime import CPU, Session, open_session
from pybiomass.errors import InputError
from pybiomass.io.cache import result_key
from pybiomass.io.files import PathLike
from pybiomass.jobs import elsewhere, for_each
from pybiomass.measuring.pixels import single_threaded_opencv

# Estimates, totals and the report each ask for the same outputs, as does every fold of a cross-validation.
REMEMBERED: LRUCache[Any, bytes] = LRUCache(400_000_000, lambda entry: len(entry) + 300)
_LOCK = threading.Lock()


class Sample(NamedTuple):
    """What a network is shown at once."""

    paths: tuple[str, ...]  # one image for each of its views
    metadata: tuple[float, ...] = ()
    mirrored: bool = False
    stretched: bool = False  # whether the whole image is drawn out to a square
    halves: tuple[int, ...] = ()  # which half of each image is shown, if not all of it

    def windows(self, framing: Framing) -> list[tuple[np.ndarray, bool] | None]:
        return [framing.window(path, self.stretched, half) for path, half in zip_longest(self.paths, self.halves)]


class Outputs(NamedTuple):
    values: np.ndarray  # (samples, all of the network's outputs side by side); missing where an image is unreadable
    cut: np.ndarray  # whether the window cut the animal off


@dataclass(frozen=True)
class Network:
    framing: Framing
    encoder: str | None = None
    graph: bytes = field(default=b"", repr=False)
    device: str = "auto"
    encoder_dir: PathLike | None = None

    @classmethod
    def pretrained(cls, encoder: str, follow: bool, span_px: int | None, device: str, encoder_dir: Any) -> Network:
        card = read_card(encoder)
        framing = Framing(**card["input"], follow=follow, span_px=span_px, elastic=bool(span_px) and card["any_size"])
        return cls(framing, encoder, device=device, encoder_dir=encoder_dir)

    def to_fields(self) -> dict[str, Any]:
        """All but what belongs to this machine."""
        return {"framing": asdict(self.framing), "encoder": self.encoder, "graph": self.graph}

    @classmethod
    def from_fields(cls, state: dict[str, Any]) -> Network:
        return cls(Framing(**state["framing"]), state["encoder"], state["graph"])

    @cached_property
    def session(self) -> Session:
        name = f"The encoder {self.encoder}" if self.encoder else "The network"
        return open_session(
            encoder_graph(self.encoder, self.encoder_dir) if self.encoder else self.graph, self.device, name
        )

    @cached_property
    def _identity(self) -> tuple[str, ...]:
        return self.encoder or hashlib.sha256(self.graph).hexdigest(), repr(self.framing), self.session.provider

    @property
    def layers(self) -> list[int]:
        """How many features an encoder takes from each depth."""
        return list(read_card(str(self.encoder))["outputs"].values())

    def batches(self, samples: Sequence[Sample]) -> Iterator[tuple[dict[str, np.ndarray], list[int], list[bool]]]:
        """For each size of window: the network's inputs, which samples they are, and which of those are cut off."""
        sizes = defaultdict(list)
        for index, sample in enumerate(samples):
            found = list(filter(None, sample.windows(self.framing)))
            if len(found) == len(sample.paths):
                windows = [window[:, ::-1] if sample.mirrored else window for window, _ in found]
                sizes[windows[0].shape].append((index, any(lost for _, lost in found), *windows))
        for group in sizes.values():
            kept, cut, *seen_from = map(list, zip(*group, strict=True))
            arrays = [self.framing.normalised(np.stack(view)) for view in seen_from]
            if samples[0].metadata:
                arrays.append(np.array([samples[index].metadata for index in kept], np.float32))
            yield dict(zip(self.session.inputs, arrays, strict=True)), kept, cut

    def run(self, samples: Sequence[Sample]) -> Outputs:
        """Each thread decodes a batch and runs it, so that neither the cores nor a GPU wait for the other."""
        session, identity = self.session, repr(self._identity)
        keys = [result_key(f"{identity} {sample}", sample.paths) for sample in samples]
        with _LOCK:
            found = [REMEMBERED.get(key) for key in keys]
        new = [index for index, entry in enumerate(found) if entry is None]
        # A copy with no session can be sent to a cluster, and must run there on what it would run on here.
        work = partial(
            _run_batch, replace(self, device="cpu" if session.provider == CPU else "cuda") if elsewhere() else self
        )
        options: dict[str, Any] = {
            "label": "Running the network",
            "batch": session.batch_size,
            "workers": session.threads,
        }
        with single_threaded_opencv():
            results = for_each(work, [samples[index] for index in new], attrgetter("paths"), identity, **options)
        with _LOCK:
            for index, result in zip(new, results, strict=True):
                if result and keys[index]:
                    found[index] = REMEMBERED[keys[index]] = result
        nothing = np.full(max(map(len, filter(None, found)), default=4) // 4, np.nan, np.float32).tobytes()
        values = np.frombuffer(bytearray().join(entry or nothing for entry in found), np.float32)
        values = values.reshape(len(samples), len(nothing) // 4)
        return Outputs(values[:, 1:], values[:, 0] == 1)

    def check_input(self) -> None:
        """Refuse a graph that does not take one batch of images of the framing's size."""
        shapes, side = list(self.session.inputs.values()), self.framing.side
        fits = len(shapes) == 1 and len(shapes[0]) == 4
        if not fits or any(isinstance(n, int) and n != m for n, m in zip(shapes[0][1:], (3, side, side), strict=True)):
            raise InputError(
                f"The network's input has the shape {', '.join(map(str, shapes))}, but its card calls for one input "
                f"of [batch, 3, {side}, {side}]."
            )


def _run_batch(network: Network, samples: list[Sample]) -> list[bytes | None]:
    """For each sample, as float32: whether it was cut off, and the outputs."""
    found: list[bytes | None] = [None] * len(samples)
    for inputs, kept, cut in network.batches(samples):
        for index, row in zip(kept, np.column_stack([cut, network.session.run(inputs)]), strict=True):
            found[index] = row.astype(np.float32).tobytes()
    return found
