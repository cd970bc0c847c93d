"""A network that is run on image files: a pretrained encoder by name, or a graph that a model carries."""

from __future__ import annotations

import hashlib
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from pybiomass.deep.framing import Framing
from pybiomass.deep.pretrained import encoder_graph, read_card
from pybiomass.deep.runtime import Session, open_session
from pybiomass.errors import InputError
from pybiomass.imaging.pixels import single_threaded_opencv
from pybiomass.io.files import PathLike
from pybiomass.parallel import map_threads, progress_bar

# Estimates, totals and the report each ask for the same outputs, as does every fold of a cross-validation.
REMEMBERED: LRUCache[Any, tuple[np.ndarray, bool]] = LRUCache(400_000_000, lambda entry: entry[0].nbytes + 500)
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
    weights: PathLike | None = None

    @classmethod
    def pretrained(cls, encoder: str, follow: bool, span_px: int | None, device: str, weights: Any) -> Network:
        card = read_card(encoder)
        framing = Framing(**card["input"], follow=follow, span_px=span_px, elastic=bool(span_px) and card["any_size"])
        return cls(framing, encoder, device=device, weights=weights)

    def state(self) -> dict[str, Any]:
        """All but what belongs to this machine."""
        return {"framing": asdict(self.framing), "encoder": self.encoder, "graph": self.graph}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Network:
        return cls(Framing(**state["framing"]), state["encoder"], state["graph"])

    @cached_property
    def session(self) -> Session:
        name = f"The encoder {self.encoder}" if self.encoder else "The network"
        return open_session(
            encoder_graph(self.encoder, self.weights) if self.encoder else self.graph, self.device, name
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
        session, identity, step = self.session, self._identity, self.session.batch_size

        def run_batch(start: int) -> list[tuple[np.ndarray, bool] | None]:
            batch = samples[start : start + step]
            keys = [(identity, sample, *map(_version, sample.paths)) for sample in batch]
            with _LOCK:
                found = [REMEMBERED.get(key) for key in keys]
            new = [index for index, entry in enumerate(found) if entry is None]
            for inputs, kept, cut in self.batches([batch[index] for index in new]):
                for index, values, lost in zip(kept, session.run(inputs), cut, strict=True):
                    with _LOCK:
                        found[new[index]] = REMEMBERED[keys[new[index]]] = (values.copy(), lost)
            return found

        entries: list[tuple[np.ndarray, bool] | None] = []
        with single_threaded_opencv(), progress_bar("Running the network", len(samples), "frames") as bar:
            for found in map_threads(run_batch, range(0, len(samples), step), session.threads):
                entries += found
                bar.update(len(found))
        width = next((len(entry[0]) for entry in entries if entry), 0)
        values = np.full((len(samples), width), np.nan, np.float32)
        for row, entry in enumerate(entries):
            if entry:
                values[row] = entry[0]
        return Outputs(values, np.array([bool(entry and entry[1]) for entry in entries], bool))

    def check_input(self) -> None:
        """Refuse a graph that does not take one batch of images of the framing's size."""
        shapes, side = list(self.session.inputs.values()), self.framing.side
        fits = len(shapes) == 1 and len(shapes[0]) == 4
        if not fits or any(isinstance(n, int) and n != m for n, m in zip(shapes[0][1:], (3, side, side), strict=True)):
            raise InputError(
                f"The network's input has the shape {', '.join(map(str, shapes))}, but its card calls for one input "
                f"of [batch, 3, {side}, {side}]."
            )


def _version(path: str) -> tuple[int, ...]:
    """What changes when a file does."""
    try:
        found = Path(path).stat()
    except (OSError, ValueError):
        return ()
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino
