"""From PNG files to estimates, and training, beside plain PyTorch loops, on the CPU. The animals are simulated.

Usage: python benchmarks/networks.py   (needs the `train` extra)
"""

import copy
import dataclasses
import tempfile

import timm
import torch
from common import seconds
from PIL import Image
from torchvision import transforms

import pybiomass as pb
from pybiomass.deep.network import REMEMBERED
from pybiomass.deep.pretrained import read_card


class Images(torch.utils.data.Dataset):
    def __init__(self, paths, side, *more):
        self.paths = list(paths)
        self.prepare = transforms.Compose(
            [transforms.Resize((side, side)), *more, transforms.ToTensor(), transforms.Normalize(0.45, 0.225)]
        )

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.prepare(Image.open(self.paths[index]).convert("RGB"))


def plain_network(encoder):
    return timm.create_model(read_card(encoder)["source"].removeprefix("timm/"), pretrained=True, num_classes=1)


def plain_inference(net, paths):
    with torch.inference_mode():
        return [net(batch) for batch in torch.utils.data.DataLoader(Images(paths, 224), 32)]


def plain_training(paths, side):
    net = plain_network("resnet18").train()
    optimiser = torch.optim.AdamW(net.parameters())
    for batch in torch.utils.data.DataLoader(Images(paths, side, transforms.RandomHorizontalFlip()), 32, shuffle=True):
        optimiser.zero_grad()
        net(batch).abs().mean().backward()
        optimiser.step()


def afresh(model, specimens, frames):
    REMEMBERED.clear()
    return model.predict(specimens, frames=frames)


def inference(encoder, specimens, frames):
    # With no taxon the images have much to correct, so the choice of frames matters most.
    specimens = specimens.drop(columns="taxon")
    sampled = pb.fit(specimens, method="deep", frames=frames, encoder=encoder, device="cpu")
    every = copy.copy(sampled)
    every.settings = dataclasses.replace(sampled.settings, max_frames=130)  # too few for mirrored copies
    runs = specimens[specimens.n_frames.between(70, 130)][:12]
    own, net = frames[frames.specimen.isin(runs.specimen)], plain_network(encoder).eval()
    plain, ours, quick = seconds(
        lambda: plain_inference(net, own.path),
        lambda: afresh(every, runs, own),
        lambda: afresh(sampled, runs, own),
        repeats=2,
    )
    few, whole = (model.predict(specimens, frames=frames).pred_median for model in (sampled, every))
    moved = (few / whole - 1).abs()[specimens.n_frames > 65].median()
    print(
        f"{encoder}, {len(own) / len(runs):.0f} frames a run: frames/s {plain / ours:.1f} times PyTorch's"
        f" ({len(own) / ours:.0f}); specimens/s {plain / quick:.0f} times; sampling moves the estimates by {moved:.2%}"
        f" (trust {sampled.glance().trust[0]:.2f})"
    )


def training(specimens, frames, side=128, epochs=30):
    """All of `fit`, with its reading, validation and export, against the plain loop's training alone."""
    frames = frames.groupby("specimen").head(8)
    plain, ours = seconds(
        lambda: plain_training(frames.path[: round(0.8 * len(frames))], side),
        lambda: pb.fit(specimens, method="cnn", frames=frames, side=side, epochs=epochs, device="cpu"),
        repeats=1,
    )
    print(f"training at {side} px, {epochs} epochs: {epochs * plain / ours:.1f} times PyTorch's speed ({ours:.0f} s)")


with tempfile.TemporaryDirectory() as folder:
    pb.simulate(folder, 80, frame_gap_s=0.04, weighed=1, faults=False, seed=12)
    frames = pb.measure(folder)
    specimens = pb.summarize(frames, f"{folder}/weights.csv")
    for encoder in ("efficientnet_b0", "resnet18"):
        inference(encoder, specimens, frames)
    training(specimens, frames)
