"""Image files of every kind."""

import io
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from conftest import one_in
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter
from skimage import draw

import pybiomass as pb
from pybiomass.errors import DataWarning
from pybiomass.io import cache, images
from pybiomass.io.images import read_image


def rectangle_of_2000_px(mode):
    grey = np.full((120, 160), 60, np.uint8)
    grey[30:70, 40:90] = 200
    if mode == "I;16":
        return Image.fromarray(grey.astype(np.uint16) * 257)
    return Image.fromarray(grey).convert(mode)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("L", "png"),
        ("LA", "png"),
        ("RGBA", "png"),
        ("P", "png"),
        ("I;16", "png"),
        ("RGB", "tif"),
        ("I;16", "tif"),
        ("RGB", "bmp"),
    ],
)
def test_every_kind_of_image_gives_one_area(tmp_path, mode, suffix):
    rectangle_of_2000_px(mode).save(tmp_path / f"räka #1.{suffix}")
    assert list(pb.measure(tmp_path).area_px) == [2000]


def test_an_image_that_is_missing_or_cut_short_is_none(tmp_path):
    path = tmp_path / "image.png"
    assert read_image(np.nan) is None
    assert read_image(str(path)) is None
    rectangle_of_2000_px("RGB").save(path)
    path.write_bytes(path.read_bytes()[:60])
    assert read_image(str(path)) is None


def scene(brightness=1.0, grey=False):
    """A blurred, noisy animal with faint legs, in grey levels that are not rounded."""
    image = np.full((200, 240, 3), (35.0, 66.0, 94.0))
    for row in (70, 100, 130):
        image[row : row + 3, 30:190] = (80, 100, 110)
    image[draw.ellipse(100, 110, 50, 25, rotation=0.4)] = (170, 160, 62)
    image = brightness * gaussian_filter(image, (1, 1, 0)) + np.random.default_rng(0).normal(0, 1, image.shape)
    return image[..., 0].clip(0, 255) if grey else image.clip(0, 255)


def in_bits(image, bits):
    return (image * (2**bits - 1) / 255).round().astype(np.uint8 if bits == 8 else np.uint16)


def write(path, samples, **options):
    if path.suffix == ".png":
        path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(samples)))
    else:
        tifffile.imwrite(path, samples, **{"photometric": "rgb" if samples.ndim == 3 else "minisblack"} | options)
    return str(path)


def areas(paths):
    return pb.measure(pd.DataFrame({"path": paths, "specimen": range(len(paths))})).area_px.tolist()


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("brightness", one_in(3, [0.38, 1.4, 1, 0.35, 0.2]))  # a quarter of white lies at 0.37
def test_the_depth_and_alignment_of_the_samples_do_not_change_the_area(tmp_path, suffix, grey, brightness):
    image = scene(brightness, grey)
    versions = [in_bits(image, 8)]
    for bits in (10, 12, 14, 16):
        low = in_bits(image, bits)
        versions += [low, low << (16 - bits), in_bits(image, 8).astype(np.uint16) << (bits - 8)]
        for hot_value in (2**bits - 1, 65535):
            versions.append(low.copy())
            versions[-1][5, 5] = hot_value
    first, *others = areas([write(tmp_path / f"{n}.{suffix}", samples) for n, samples in enumerate(versions)])
    assert others == pytest.approx([first] * len(others), rel=0.02)


@pytest.mark.parametrize("factor", [1, 4, 16, 4095 / 255, 64, 256, 257])
@pytest.mark.parametrize("brightness", [1, 0.2])
def test_8_bit_data_that_were_scaled_up_come_back_exactly(tmp_path, factor, brightness):
    image = in_bits(scene(brightness), 8)
    path = write(tmp_path / "a.png", (image * float(factor)).round().astype(np.uint16))
    assert np.array_equal(read_image(path), image)


@pytest.mark.parametrize("white", [1, 255, 4095, 65535])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("grey", [False, True])
def test_floats_on_every_usual_scale_with_missing_pixels(tmp_path, white, dtype, grey):
    image = scene(grey=grey)
    floats = (image * white / 255).astype(dtype)
    floats[::7, ::7] = np.nan
    floats[:10] = np.nan
    floats[20, 20] = np.inf
    floats[30, 30] = 1e9
    expected, area = areas([write(tmp_path / "a.png", in_bits(image, 8)), write(tmp_path / "b.tif", floats)])
    assert area == pytest.approx(expected, rel=0.02)


COLOUR = in_bits(scene(), 8)
GREY = COLOUR[..., 0]
DEEP = COLOUR.astype(np.uint16) * 16
INKS = np.dstack([255 - COLOUR, np.zeros_like(GREY)])
TIFFS = {
    "uint32": (COLOUR.astype(np.uint32) * 0x01010101, {}),
    "12 bits in int32": (DEEP.astype(np.int32), {}),
    "12 bits in int16": (DEEP[..., 0].astype(np.int16), {}),
    "int16 from its least value": ((GREY.astype(int) * 257 - 32768).astype(np.int16), {}),
    "int8": ((GREY.astype(int) - 128).astype(np.int8), {}),
    "big-endian": (DEEP, {"byteorder": ">"}),
    "planar": (np.moveaxis(COLOUR, 2, 0), {"planarconfig": "separate"}),
    "planar, 12 bits": (np.moveaxis(DEEP, 2, 0), {"planarconfig": "separate"}),
    "alpha": (np.dstack([DEEP, np.full(GREY.shape, 65535, np.uint16)]), {}),
    "CMYK": (INKS, {"photometric": "separated"}),
    "CMYK, 16 bits": (INKS.astype(np.uint16) * 257, {"photometric": "separated"}),
    "min-is-white": (255 - GREY, {"photometric": "miniswhite"}),
    "min-is-white, 16 bits": (~(GREY.astype(np.uint16) * 257), {"photometric": "miniswhite"}),
    "min-is-white, 12 bits": (4095 - DEEP[..., 0], {"photometric": "miniswhite"}),
    "min-is-white, 12 of 16 bits": (~DEEP[..., 0], {"photometric": "miniswhite"}),
    "LZW": (DEEP, {"compression": "lzw", "predictor": True}),
    "deflate, in tiles": (DEEP, {"compression": "zlib", "tile": (64, 64)}),
    "LZW, 8 bits": (COLOUR, {"compression": "lzw"}),
    "PackBits": (COLOUR, {"compression": "packbits"}),
    "BigTIFF": (DEEP, {"bigtiff": True}),
    "ImageJ": (np.moveaxis(DEEP, 2, 0), {"imagej": True, "photometric": "minisblack", "metadata": {"axes": "CYX"}}),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_every_layout_of_tiff_gives_the_same_pixels(tmp_path, kind):
    samples, options = TIFFS[kind]
    expected = COLOUR if samples.ndim == 3 else np.dstack([GREY] * 3)
    assert np.array_equal(read_image(write(tmp_path / "Søren.tif", samples, **options)), expected)


@pytest.mark.parametrize("noise", [0.5, 2])
def test_a_dark_empty_frame_stays_empty_when_it_is_brightened(tmp_path, noise):
    empty = np.random.default_rng(0).normal((8, 15, 22), noise, (200, 240, 3)).clip(0)
    Image.fromarray(in_bits(empty, 8)).save(tmp_path / "a.jpg", quality=60)
    write(tmp_path / "b.png", in_bits(empty, 8))
    write(tmp_path / "c.png", in_bits(empty, 12))
    assert pb.measure(tmp_path).flag_empty.all()


def test_lossy_files_give_nearly_the_same_area(tmp_path):
    Image.fromarray(COLOUR).convert("CMYK").save(tmp_path / "inks.jpg", quality=98)
    lossy = write(tmp_path / "a.tif", COLOUR, compression="jpeg", compressionargs={"level": 98}, subsampling=(1, 1))
    first, *others = areas([write(tmp_path / "a.png", COLOUR), str(tmp_path / "inks.jpg"), lossy])
    assert others == pytest.approx([first] * 2, rel=0.02)


def test_a_thumbnail_is_passed_over_and_further_pages_are_named(tmp_path):
    with tifffile.TiffWriter(tmp_path / "pages.tif") as file:
        file.write(COLOUR[::4, ::4], subfiletype=1)
        file.write(DEEP)
        file.write(DEEP // 2)
    assert np.array_equal(read_image(str(tmp_path / "pages.tif")), COLOUR)
    with pytest.warns(DataWarning, match=r"first page of '.*pages.tif'"):
        pb.measure(tmp_path)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_is_turned_as_a_viewer_turns_it(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    tagged = Image.fromarray(COLOUR)
    tagged.info["exif"] = exif.tobytes()
    expected = np.asarray(ImageOps.exif_transpose(tagged))

    for name in ("a.png", "a.tif", "a.jpg"):
        Image.fromarray(COLOUR).save(tmp_path / name, exif=exif)
    Image.fromarray(COLOUR).quantize().save(tmp_path / "palette.tif", exif=exif)
    Image.fromarray(COLOUR).save(tmp_path / "lzw.tif", exif=exif, compression="tiff_lzw")
    write(tmp_path / "deep.tif", DEEP, extratags=[(0x0112, "H", 1, orientation)])
    png = imagecodecs.png_encode(DEEP)
    chunk = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
    chunk = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    (tmp_path / "deep.png").write_bytes(png[:-12] + chunk + png[-12:])

    for path in tmp_path.iterdir():
        assert np.abs(read_image(str(path)).astype(int) - expected).mean() < 2, path.name
    assert set(pb.measure(tmp_path).width_px) == {expected.shape[1]}


def test_the_cache_depends_on_all_the_code_that_decodes(monkeypatch):
    hashed = []
    monkeypatch.setattr(Path, "read_bytes", lambda file: hashed.append(file) or b"")
    cache._code_version.__wrapped__()
    assert set(Path(images.__file__).parent.glob("*.py")) <= set(hashed)


def test_damaged_exif_data_are_ignored(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "a.png", exif=b"Exif\0\0nonsense")
    assert np.array_equal(read_image(str(tmp_path / "a.png")), COLOUR)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_a_damaged_tiff_raises_no_error(tmp_path):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, DEEP[:20, :20], compression="zlib")
    whole = buffer.getvalue()
    path = tmp_path / "a.tif"
    for place in range(4, 250):
        for damaged in (whole[:place], whole[:place] + b"\x07" + whole[place + 1 :]):
            path.write_bytes(damaged)
            image = read_image(str(path))
            assert image is None or (image.dtype == np.uint8 and image.shape[2] == 3)


HEIC = b"\0\0\0\x18ftypheic" + bytes(100)


@pytest.mark.parametrize(("name", "cause"), [("a.HEIC", "HEIC"), ("a.jpg", "HEIC"), ("a.nef", "camera raw")])
def test_a_format_that_is_not_read_is_named(tmp_path, name, cause):
    path = tmp_path / name
    if cause == "HEIC":
        path.write_bytes(HEIC)
    else:
        write(path, COLOUR)  # as the preview in a raw file
    for source in (path, tmp_path, pd.DataFrame({"path": [path], "specimen": "a"})):
        with pytest.raises(pb.InputError, match=f"does not read {cause} images: '.*{name}'"):
            pb.measure(source)
    with pytest.warns(DataWarning, match=f"does not read {cause}"):
        assert np.isnan(areas([str(path), write(tmp_path / "b.png", COLOUR)])[0])
    with pytest.warns(DataWarning, match=f"does not read {cause}"):
        pb.measure(tmp_path)


@pytest.mark.filterwarnings("error::pybiomass.errors.DataWarning")
def test_a_raw_file_beside_its_own_jpeg_is_not_missed(tmp_path):
    write(tmp_path / "a.nef", COLOUR)
    Image.fromarray(COLOUR).save(tmp_path / "a.jpg")
    assert len(pb.measure(tmp_path)) == 1
