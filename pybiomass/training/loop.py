"""The one training loop, for masses, classes and pasture."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from pybiomass.deep.framing import Framing
from pybiomass.deep.runtime import has_gpu_build
from pybiomass.errors import BiomassError, FitError, warn
from pybiomass.parallel import progress_bar
from pybiomass.training.augment import augmented
from pybiomass.training.checkpoint import Epoch, Progress, checkpoint_file, load_checkpoint, save_checkpoint
from pybiomass.training.examples import Examples
from pybiomass.training.export import checked_export, load_weights
from pybiomass.training.losses import mmd
from pybiomass.training.networks import NetworkClass, Trainable, set_learning_rate
from pybiomass.training.recipe import Job

_WEIGHT_DECAY = 0.01
_MMD_RAMP = 5  # the weight of the MMD rises as tanh(_MMD_RAMP × the share of the run that is done)
_IMAGE_INPUTS = ("images", "second_view")  # their names in the exported graph


class Trained(NamedTuple):
    graph: bytes  # in ONNX
    history: pd.DataFrame  # `epoch`, `loss` and `validation_loss`
    export_error: float
    device: str  # "cpu" or "cuda"


def train(job: Job, framing: Framing, examples: Examples, network_class: NetworkClass) -> Trained:
    """Train a network with AdamW on a cosine schedule, and export it as it was at the least validation loss."""
    device = _torch_device(job.device)
    training_metadata = torch.from_numpy(examples.metadata[~examples.validation])
    training_targets = torch.from_numpy(examples.targets[~examples.validation])
    gpus = [0] if device == "cuda" else []
    with torch.random.fork_rng(gpus):  # so that the user's own random numbers are left as they were
        torch.manual_seed(job.seed)
        net = network_class(job, training_metadata, training_targets)
        if job.start is not None:
            load_weights(net, job.start)
        if job.recipe.freeze:
            net.freeze_encoders()
        net.to(device, memory_format=torch.channels_last)
        history = _Trainer(net, job, framing, examples, device).run()
    net.to("cpu", memory_format=torch.contiguous_format)
    exported = checked_export(net, _export_inputs(framing, examples))
    return Trained(exported.graph, pd.DataFrame(history), exported.error, device)


def _torch_device(asked: str) -> str:
    if asked == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    cause = "finds no GPU or driver" if torch.version.cuda else "is the CPU build"
    if asked == "cuda":
        raise BiomassError(f"device='cuda' cannot be used: the PyTorch that is installed {cause}.")
    if has_gpu_build():
        warn(f"Training runs on the CPU, since the PyTorch that is installed {cause}.")
    return "cpu"


def _has_bfloat16(device: str) -> bool:
    """bfloat16 is far quicker where the hardware has it, and far slower where it is emulated."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _export_inputs(framing: Framing, examples: Examples) -> dict[str, np.ndarray]:
    """The first and last validation examples, on which the network is traced and its export is checked."""
    validation_rows = np.flatnonzero(examples.validation)
    rows = [validation_rows[0], validation_rows[-1]]
    view_count = examples.windows.shape[1]
    inputs = {_IMAGE_INPUTS[view]: framing.normalised(examples.windows[rows, view]) for view in range(view_count)}
    if examples.metadata.size:
        inputs["metadata"] = examples.metadata[rows]
    return inputs


class _Trainer:
    """One run of training, which changes `net` in place."""

    def __init__(self, net: Trainable, job: Job, framing: Framing, examples: Examples, device: str) -> None:
        self.net = net
        self.recipe = job.recipe
        self.seed = job.seed
        self.examples = examples
        self.device = device
        self.training_rows = np.flatnonzero(~examples.validation)
        self.validation_rows = np.flatnonzero(examples.validation)
        self.checkpoint = checkpoint_file(job, framing, examples)
        self.use_bfloat16 = _has_bfloat16(device)
        self.mean_levels = self._tensor(framing.mean_levels)
        self.std_levels = self._tensor(framing.std_levels)
        trainable = [parameter for parameter in net.parameters() if parameter.requires_grad]
        self.optimiser = torch.optim.AdamW(trainable, job.recipe.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True)

    def run(self) -> list[Epoch]:
        """Train for the epochs that are left, leave the network as it was at its best, and return the history."""
        progress = Progress(best={}, history=[])
        if self.checkpoint is not None and self.checkpoint.exists():
            progress = load_checkpoint(self.checkpoint, self.net, self.optimiser)
        epochs_left = range(len(progress.history), self.recipe.epochs)
        with progress_bar("Training", len(epochs_left) * len(self.training_rows), "frames") as bar:
            for epochs_done in epochs_left:
                loss = self._train_epoch(epochs_done, bar)
                progress = self._recorded(progress, Epoch(epochs_done + 1, loss, self._validation_loss()))
                if self.checkpoint is not None:
                    save_checkpoint(self.checkpoint, self.net, self.optimiser, progress)
        self.net.load_state_dict(progress.best)
        return progress.history

    def _recorded(self, progress: Progress, epoch: Epoch) -> Progress:
        """`progress` with one more epoch, and with the network's state if that epoch is the best so far."""
        if not np.isfinite(epoch.loss + epoch.validation_loss):
            raise FitError("The training diverged. Lower `learning_rate`.")
        best = progress.best
        if all(epoch.validation_loss < earlier.validation_loss for earlier in progress.history):
            best = {name: tensor.detach().clone() for name, tensor in self.net.state_dict().items()}
        return Progress(best, [*progress.history, epoch])

    def _train_epoch(self, epochs_done: int, bar: tqdm) -> float:
        """One pass over the training examples. Returns their mean loss."""
        # Each epoch has its own seed, so that a run that is resumed draws what it would have drawn.
        rng = np.random.default_rng([self.seed, epochs_done])
        torch.manual_seed(int(rng.integers(2**31)))
        batch_count = max(round(len(self.training_rows) / self.recipe.batch_size), 1)
        batches = np.array_split(rng.permutation(self.training_rows), batch_count)
        self.net.train()
        if self.recipe.freeze:
            self.net.encoders.eval()  # or their batch normalisation would go on changing
        summed_loss = torch.zeros((), device=self.device)
        for step, rows in enumerate(batches):
            share_done = (epochs_done + step / batch_count) / self.recipe.epochs
            summed_loss += self._train_batch(rows, rng, share_done) * len(rows)
            bar.update(len(rows))
        return summed_loss.item() / len(self.training_rows)

    def _train_batch(self, rows: np.ndarray, rng: np.random.Generator, share_done: float) -> torch.Tensor:
        """One step of the optimiser. Returns the loss as a tensor, so that a GPU is not waited for."""
        set_learning_rate(self.optimiser, self.recipe.learning_rate * (1 + math.cos(math.pi * share_done)) / 2)
        loss = self._training_loss(rows, rng, share_done)
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        return loss.detach()

    def _training_loss(self, rows: np.ndarray, rng: np.random.Generator, share_done: float) -> torch.Tensor:
        """The loss on augmented images. With a target domain, the MMD between its features and theirs is added."""
        windows = self._tensor(self.examples.windows[rows])
        adapting = len(self.examples.unlabelled) > 0
        if adapting:
            # As many of the target's images join the batch. Each stands for all of an example's views.
            drawn = rng.integers(len(self.examples.unlabelled), size=len(rows))
            unlabelled = self._tensor(self.examples.unlabelled[drawn])
            windows = torch.cat([windows, unlabelled.expand_as(windows)])
        views = [augmented(images, self.recipe.augmentation, rng) for images in _views(windows)]
        features = self._features(views)
        source_features = features[: len(rows)]
        loss = self._supervised_loss(source_features, rows)
        if not adapting:
            return loss
        # The domains are drawn together only as the features come to mean something.
        weight = self.recipe.mmd_weight * math.tanh(_MMD_RAMP * share_done)
        return loss + weight * mmd(source_features, features[len(rows) :])

    def _validation_loss(self) -> float:
        batch_count = math.ceil(len(self.validation_rows) / self.recipe.batch_size)
        summed_loss = 0.0
        self.net.eval()
        with torch.no_grad():
            for rows in np.array_split(self.validation_rows, batch_count):
                features = self._features(_views(self._tensor(self.examples.windows[rows])))
                summed_loss += self._supervised_loss(features, rows).item() * len(rows)
        return summed_loss / len(self.validation_rows)

    def _features(self, views: list[torch.Tensor]) -> torch.Tensor:
        """The float32 features of each view's uint8 images."""
        normalised = [(images - self.mean_levels) / self.std_levels for images in views]
        channels_last = [images.contiguous(memory_format=torch.channels_last) for images in normalised]
        with torch.autocast(self.device, torch.bfloat16, enabled=self.use_bfloat16):
            return self.net.features(channels_last).float()

    def _supervised_loss(self, features: torch.Tensor, rows: np.ndarray) -> torch.Tensor:
        predicted = self.net.predict(features, self._tensor(self.examples.metadata[rows]))
        return self.net.loss(predicted, self._tensor(self.examples.targets[rows]))

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)


def _views(windows: torch.Tensor) -> list[torch.Tensor]:
    """(n, views, side, side, 3) windows as the (n, 3, side, side) images of each view."""
    return [images.permute(0, 3, 1, 2) for images in windows.unbind(dim=1)]
