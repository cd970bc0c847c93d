"""The one training loop, for masses, classes and pasture."""

from __future__ import annotations

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from pybiomass.deep.framing import Framing
from pybiomass.errors import BiomassError, FitError
from pybiomass.io.files import as_path
from pybiomass.parallel import progress_bar
from pybiomass.training.augment import augmented
from pybiomass.training.checkpoint import State, load_checkpoint, save_checkpoint
from pybiomass.training.export import checked_export, load_weights
from pybiomass.training.losses import mmd
from pybiomass.training.networks import Net
from pybiomass.training.recipe import Job

_WEIGHT_DECAY = 0.01


class Examples(NamedTuple):
    windows: np.ndarray  # (n, views, side, side, 3) uint8: decoded once, for all epochs
    metadata: np.ndarray  # (n, m) float32; m may be 0
    targets: np.ndarray  # float32 masses or their logs, as the loss takes them; or int64 classes
    validation: np.ndarray  # bool
    unlabelled: np.ndarray  # (k, 1, side, side, 3) windows of another domain; k may be 0


class Trained(NamedTuple):
    graph: bytes
    history: pd.DataFrame
    export_error: float
    device: str


def train(job: Job, framing: Framing, examples: Examples, kind: Any = None) -> Trained:
    """AdamW on a cosine schedule. The epoch with the least validation loss is kept."""
    device = _device(job.device)
    with torch.random.fork_rng([0] if device == "cuda" else []):
        torch.manual_seed(job.seed)
        rows = ~examples.validation
        net = (kind or Net)(job, torch.from_numpy(examples.metadata[rows]), torch.from_numpy(examples.targets[rows]))
        history = _Trainer(net, job, framing, examples, device).run()
    probe = np.flatnonzero(examples.validation)[[0, -1]]
    views = [framing.normalised(view) for view in examples.windows[probe].swapaxes(0, 1)]
    inputs = dict(zip(["images", "second_view"], views, strict=False))
    inputs |= {"metadata": examples.metadata[probe]} if examples.metadata.size else {}
    graph, error = checked_export(net.cpu().to(memory_format=torch.contiguous_format), inputs)
    return Trained(graph, pd.DataFrame(history), error, device)


def _device(asked: str) -> str:
    if asked == "cuda" and not torch.cuda.is_available():
        cause = "finds no GPU or driver" if torch.version.cuda else "is the CPU build"
        raise BiomassError(f"device='cuda' cannot be used: the PyTorch that is installed {cause}.")
    return "cuda" if asked != "cpu" and torch.cuda.is_available() else "cpu"


class _Trainer:
    def __init__(self, net: Any, job: Job, framing: Framing, examples: Examples, device: str) -> None:
        self.net, self.job, self.framing, self.examples, self.device = net, job, framing, examples, device
        self.rows = np.flatnonzero(~examples.validation)
        # bfloat16 is far quicker where the hardware has it, and far slower where it is emulated.
        native = torch.cuda.is_bf16_supported(False) if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
        self.low_precision = bool(native)
        if job.start is not None:
            load_weights(net, job.start)
        net.to(device, memory_format=torch.channels_last)
        for frozen in filter(None, [net.encoders, net.metadata] if job.recipe.freeze else []):
            frozen.requires_grad_(False)
        moving = [parameter for parameter in net.parameters() if parameter.requires_grad]
        self.optimiser = torch.optim.AdamW(moving, job.recipe.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True)

    def _checkpoint(self) -> Path | None:
        """Its name depends on all that the run does, so that a run never resumes from another's state."""
        if self.job.checkpoint is None:
            return None
        job, digest = self.job, hashlib.sha256()
        settings = repr((asdict(job.recipe), job.encoder, job.seed, self.framing, job.classes)).encode()
        parts: list[Any] = [settings, job.start or b"", *map(np.ascontiguousarray, self.examples)]
        for part in parts:
            digest.update(part)
        return as_path(self.job.checkpoint) / f"{digest.hexdigest()[:16]}.safetensors"

    def run(self) -> list[dict[str, float]]:
        path, epochs = self._checkpoint(), self.job.recipe.epochs
        best: State = {}
        history: list[dict[str, float]] = []
        if path and path.exists():
            best, history = load_checkpoint(path, self.net, self.optimiser)
        with progress_bar("Training", (epochs - len(history)) * len(self.rows), "frames") as bar:
            for epoch in range(len(history), epochs):
                row = {"epoch": epoch + 1, "loss": self._epoch(epoch, bar), "validation_loss": self._validation_loss()}
                if not np.isfinite(row["loss"] + row["validation_loss"]):
                    raise FitError("The training diverged. Lower `learning_rate`.")
                if all(row["validation_loss"] < earlier["validation_loss"] for earlier in history):
                    best = {name: value.detach().clone() for name, value in self.net.state_dict().items()}
                history.append(row)
                if path:
                    save_checkpoint(path, self.net, self.optimiser, best, history)
        self.net.load_state_dict(best)
        return history

    def _epoch(self, epoch: int, bar: Any) -> float:
        recipe, rng = self.job.recipe, np.random.default_rng([self.job.seed, epoch])
        torch.manual_seed(int(rng.integers(2**31)))
        batches = np.array_split(rng.permutation(self.rows), max(round(len(self.rows) / recipe.batch_size), 1))
        self.net.train().encoders.train(not recipe.freeze)
        total = torch.zeros((), device=self.device)
        for step, rows in enumerate(batches):
            done = (epoch + step / len(batches)) / recipe.epochs
            self.optimiser.param_groups[0]["lr"] = recipe.learning_rate * (1 + np.cos(np.pi * done).item()) / 2
            loss = self._batch_loss(rows, rng, done)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            total += loss.detach() * len(rows)
            bar.update(len(rows))
        return total.item() / len(self.rows)

    def _validation_loss(self) -> float:
        rows, size = np.flatnonzero(self.examples.validation), self.job.recipe.batch_size
        self.net.eval()
        with torch.no_grad():
            parts = np.array_split(rows, -(-len(rows) // size))
            return sum(self._batch_loss(part, None).item() * len(part) for part in parts) / len(rows)

    def _batch_loss(self, rows: np.ndarray, rng: np.random.Generator | None, done: float = 0) -> torch.Tensor:
        windows, metadata, targets = (torch.from_numpy(part[rows]).to(self.device) for part in self.examples[:3])
        if rng is not None and len(pool := self.examples.unlabelled):
            others = torch.from_numpy(pool[rng.integers(len(pool), size=len(rows))]).to(self.device)
            windows = torch.cat([windows, others.expand_as(windows)])
        centre, scale = (torch.from_numpy(part).to(self.device) for part in self.framing.levels)
        views = [view.permute(0, 3, 1, 2) for view in windows.unbind(1)]
        views = views if rng is None else [augmented(view, self.job.recipe.augmentation, rng) for view in views]
        views = [((view - centre) / scale).contiguous(memory_format=torch.channels_last) for view in views]
        with torch.autocast(self.device, torch.bfloat16, enabled=self.low_precision):
            features = self.net.features(views).float()
        own, other = features[: len(rows)], features[len(rows) :]
        loss = self.net.loss(self.net.finish(own, metadata), targets)
        # The domains are drawn together only as the features come to mean something.
        return loss + self.job.recipe.mmd_weight * np.tanh(5 * done).item() * mmd(own, other) if len(other) else loss
