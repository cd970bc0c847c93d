"""`measure` beside decoding alone, and beside a plain scikit-image script, on simulated noisy 464 px PNGs.

Usage: python benchmarks/measuring.py
"""

import io
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import skimage
from common import peak_mb, seconds
from PIL import Image

import pybiomass as pb
from pybiomass.parallel import worker_count

SPECIMENS = 80
DECODERS = {
    "libspng": imagecodecs.spng_decode,
    "libpng": imagecodecs.png_decode,
    "OpenCV": lambda data: cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR),
    "Pillow": lambda data: np.asarray(Image.open(io.BytesIO(data))),
}


def decode_all(paths, decoder):
    """Decode every file, on all cores, and keep nothing."""

    def decode(path):
        DECODERS[decoder](Path(path).read_bytes())

    with ThreadPoolExecutor(worker_count(None)) as pool:
        list(pool.map(decode, paths))


def plain_script(path):
    """What a user would write: threshold the whole frame, and measure its largest object."""
    image = skimage.io.imread(path).astype(float)
    distance = np.linalg.norm(image - np.median(image, axis=(0, 1)), axis=2)
    labels = skimage.measure.label(distance > skimage.filters.threshold_otsu(distance))
    animal = max(skimage.measure.regionprops(labels), key=lambda region: region.area)
    return animal.area, animal.area_filled, animal.perimeter, animal.feret_diameter_max, animal.centroid


def fastest_decoder(paths):
    names = list(DECODERS)
    times = seconds(*(partial(decode_all, paths, name) for name in names), repeats=1)
    return names[np.argmin(times)]


def report_speed(folder, paths):
    decoder = fastest_decoder(paths)
    sample = paths[::10]  # the plain script is too slow for them all
    decoding, all_cores, one_core, plain = seconds(
        lambda: decode_all(paths, decoder),
        lambda: pb.measure(folder),
        lambda: pb.measure(folder, workers=1),
        lambda: [plain_script(path) for path in sample],
    )
    plain_per_frame = plain / len(sample)
    ours_per_frame = one_core / len(paths)
    print(f"{len(paths)} frames, {worker_count(None)} cores: {len(paths) / all_cores:.0f} frames/s")
    print(f"measure / decoding with {decoder}: {all_cores / decoding:.2f}")
    print(f"plain script / measure, on one core: {plain_per_frame / ours_per_frame:.1f}")


def report_memory(folder, paths):
    for copies in (1, 10):
        code = (
            f"frames = pb.read_frames({folder!r})\n"
            f"pb.measure(pd.concat([frames.assign(run=run) for run in range({copies})]))"
        )
        print(f"peak memory, {copies * len(paths)} frames: {peak_mb(code):.0f} MB")


def main():
    with tempfile.TemporaryDirectory() as folder:
        pb.simulate(folder, SPECIMENS, faults=False, seed=11)
        frames = pb.measure(folder)
        paths = frames["path"].tolist()
        report_speed(folder, paths)
        print(f"same table on one worker: {frames.equals(pb.measure(folder, workers=1))}")
        report_memory(folder, paths)


if __name__ == "__main__":
    main()
