"""The areas of real, tightly cropped insects, against those that their authors measured in ImageJ.

Usage: python benchmarks/crops.py
"""

import pandas as pd
import public_data

import pybiomass as pb

SMALL_PX = 30


def print_agreement(name, frames):
    error = (frames.area_px / frames.imagej_area_px - 1).abs()
    print(
        f"{name}: {len(frames)} crops, {frames.flag_empty.sum()} empty, {(error <= 0.15).mean():.1%} within 15%, "
        f"{(error > 0.5).mean():.1%} off by half, {frames.flag_edge.sum()} with flag_edge"
    )


def main():
    folder = public_data.data_folder("insect-crops")
    crops = pd.read_csv(folder / "crops.csv")
    frames = pb.measure(crops.assign(path=[str(folder / path) for path in crops.path]))
    print_agreement("all", frames)
    print_agreement(f"under {SMALL_PX} px long", frames[frames.feret_px < SMALL_PX])


if __name__ == "__main__":
    main()
