"""`measure` beside decoding alone, and beside a plain scikit-image script, on simulated noisy 464 px PNGs.

Usage: python benchmarks/measuring.py
"""

import io
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import skimage
from common import peak_mb, seconds
from PIL import Image

import pybiomass as pb
from pybiomass.parallel import worker_count

DECODERS = {
    "libspng": imagecodecs.spng_decode,
    "libpng": imagecodecs.png_decode,
    "OpenCV": lambda data: cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR),
    "Pillow": lambda data: np.asarray(Image.open(io.BytesIO(data))),
}


def decode_all(paths, decode):
    with ThreadPoolExecutor(worker_count(None)) as pool:
        return sum(pool.map(lambda path: len(decode(Path(path).read_bytes())), paths))


def plain_script(path):
    image = skimage.io.imread(path).astype(float)
    distance = np.linalg.norm(image - np.median(image, axis=(0, 1)), axis=2)
    objects = skimage.measure.regionprops(skimage.measure.label(distance > skimage.filters.threshold_otsu(distance)))
    animal = max(objects, key=lambda region: region.area)
    return animal.area, animal.area_filled, animal.perimeter, animal.feret_diameter_max, animal.centroid


with tempfile.TemporaryDirectory() as folder:
    pb.simulate(folder, 80, faults=False, seed=11)
    frames = pb.measure(folder)
    paths, few = frames.path.tolist(), frames.path[::10].tolist()
    times = seconds(*(lambda decode=decode: decode_all(paths, decode) for decode in DECODERS.values()), repeats=1)
    fastest = list(DECODERS)[times.argmin()]
    decoding, ours, one_core, plain = seconds(
        lambda: decode_all(paths, DECODERS[fastest]),
        lambda: pb.measure(folder),
        lambda: pb.measure(folder, 1),
        lambda: list(map(plain_script, few)),
    )
    print(f"{len(paths)} frames, {worker_count(None)} cores: {len(paths) / ours:.0f} frames/s")
    print(f"measure / decoding with {fastest}: {ours / decoding:.2f}")
    print(f"plain script / measure, on one core: {plain / len(few) / (one_core / len(paths)):.1f}")
    print(f"same table on one worker: {frames.equals(pb.measure(folder, 1))}")
    for copies in (1, 10):
        code = f"f = pb.read_frames({folder!r}); pb.measure(pd.concat([f.assign(run=n) for n in range({copies})]))"
        print(f"peak memory, {copies * len(paths)} frames: {peak_mb(code):.0f} MB")
