"""From PNG files to estimates, and training, beside plain PyTorch loops, on the CPU. The animals are simulated.

Usage: python benchmarks/networks.py   (needs the `train` extra)
"""

import dataclasses
import tempfile

import timm
import torch
from common import seconds
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

import pybiomass as pb
from pybiomass.deep.network import REMEMBERED
from pybiomass.deep.pretrained import read_card, weights_file
from pybiomass.deep.views import MAX_FRAMES

SPECIMENS = 80
BATCH_SIZE = 32
ENCODER_SIDE = 224
TRAINING_SHARE = 0.8  # of the frames; `fit` validates on the rest

# Inference is timed on long runs. With `max_frames` at LONGEST_RUN, each of their frames is shown exactly once, since
# there is no room for mirrored copies.
SHORTEST_RUN = 70
LONGEST_RUN = 130
RUNS_TIMED = 12


class Images(Dataset):
    """The usual way to read images for PyTorch."""

    def __init__(self, paths, side, augmentations=()):
        self.paths = list(paths)
        self.prepare = transforms.Compose(
            [transforms.Resize((side, side)), *augmentations, transforms.ToTensor(), transforms.Normalize(0.45, 0.225)]
        )

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.prepare(Image.open(self.paths[index]).convert("RGB"))


def plain_network(encoder):
    source = read_card(encoder)["source"]
    pinned = {"file": str(weights_file(source, encoder, None))}
    return timm.create_model(
        source.removeprefix("timm/"), pretrained=True, pretrained_cfg_overlay=pinned, num_classes=1
    )


def plain_inference(net, paths):
    with torch.inference_mode():
        return [net(batch) for batch in DataLoader(Images(paths, ENCODER_SIDE), BATCH_SIZE)]


def plain_epoch(paths, side):
    net = plain_network("resnet18").train()
    optimiser = torch.optim.AdamW(net.parameters())
    images = Images(paths, side, [transforms.RandomHorizontalFlip()])
    for batch in DataLoader(images, BATCH_SIZE, shuffle=True):
        optimiser.zero_grad()
        loss = net(batch).abs().mean()
        loss.backward()
        optimiser.step()


def predict_afresh(model, specimens, frames):
    REMEMBERED.clear()
    return model.predict(specimens, frames=frames)


def showing_every_frame(model):
    """The same fitted model, but with no sampling of a run's frames."""
    return dataclasses.replace(model, settings=model.settings._replace(max_frames=LONGEST_RUN))


def sampling_error(sampling, exhaustive, specimens, frames):
    """How far the estimates from a sample of frames are from those from all, as a median share, on long runs."""
    from_sample = sampling.predict(specimens, frames=frames).pred_median
    from_all = exhaustive.predict(specimens, frames=frames).pred_median
    is_long = specimens.n_frames > LONGEST_RUN / 2
    return (from_sample / from_all - 1).abs()[is_long].median()


def time_inference(encoder, specimens, frames):
    # With no taxon the images have much to correct, so the choice of frames matters most.
    specimens = specimens.drop(columns="taxon")
    sampling = pb.fit(specimens, method="deep", frames=frames, encoder=encoder, device="cpu")
    exhaustive = showing_every_frame(sampling)
    net = plain_network(encoder).eval()
    runs = specimens[specimens.n_frames.between(SHORTEST_RUN, LONGEST_RUN)].head(RUNS_TIMED)
    run_frames = frames[frames.specimen.isin(runs.specimen)]
    plain_s, exhaustive_s, sampling_s = seconds(
        lambda: plain_inference(net, run_frames.path),
        lambda: predict_afresh(exhaustive, runs, run_frames),
        lambda: predict_afresh(sampling, runs, run_frames),
        repeats=2,
    )
    print(
        f"{encoder}, {len(run_frames) / len(runs):.0f} frames a run:"
        f" frames/s {plain_s / exhaustive_s:.1f} times PyTorch's ({len(run_frames) / exhaustive_s:.0f});"
        f" specimens/s {plain_s / sampling_s:.0f} times;"
        f" sampling moves the estimates by {sampling_error(sampling, exhaustive, specimens, frames):.2%}"
        f" (trust {sampling.glance().trust.item():.2f})"
    )


def time_training(specimens, frames, side=128, epochs=30):
    """All of `fit`, with its reading, validation and export, against the plain loop's training alone."""
    frames = frames.groupby("specimen").head(MAX_FRAMES)
    training_paths = frames.path.head(round(TRAINING_SHARE * len(frames)))
    plain_epoch_s, fit_s = seconds(
        lambda: plain_epoch(training_paths, side),
        lambda: pb.fit(specimens, method="cnn", frames=frames, side=side, epochs=epochs, device="cpu"),
        repeats=1,
    )
    speed_up = epochs * plain_epoch_s / fit_s
    print(f"training at {side} px, {epochs} epochs: {speed_up:.1f} times PyTorch's speed ({fit_s:.0f} s)")


def main():
    with tempfile.TemporaryDirectory() as folder:
        pb.simulate(folder, SPECIMENS, frame_gap_s=0.04, weighed=1, faults=False, seed=12)
        frames = pb.measure(folder)
        specimens = pb.summarize(frames, f"{folder}/weights.csv")
        for encoder in ("efficientnet_b0", "resnet18"):
            time_inference(encoder, specimens, frames)
        time_training(specimens, frames)


if __name__ == "__main__":
    main()
