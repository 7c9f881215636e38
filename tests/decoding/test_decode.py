"""Every kind of file decodes to the same picture as a clean copy, or is refused with a reason."""

import errno
import io
import os
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from cbir.decoding import frame, raster, read_png
from cbir.decoding.decode import (
    EXTENSIONS,
    MAX_PIXELS,
    PREVIEW_TYPE,
    decode,
    encode_preview,
    looks_like_image,
)
from tests.decoding import making
from tests.decoding.making import (
    CLEAN,
    GREY,
    LOSS,
    STORED,
    chunk,
    error,
    exif,
    png,
    png_of,
    refusal,
    save,
    tiff,
)

# Formats


@pytest.mark.parametrize("kind", LOSS)
def test_content_decides_the_format(kind, tmp_path):
    path = tmp_path / "wrong name.NEF"
    path.write_bytes(save(CLEAN, kind))
    assert looks_like_image(path.read_bytes()[:32])
    assert error(path) <= LOSS[kind]


def test_walking_a_folder_needs_no_heavy_import():
    code = "import sys, cbir.decoding.signatures; print({'numpy', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert {".jpe", ".jfif", ".hif", ".dib", ".apng", ".cr3"} <= EXTENSIONS


def test_ordinary_files_load_no_rare_decoder():
    rare = {"rawpy", "tifffile", "imagecodecs", "pillow_heif"}
    code = (
        "import sys; from cbir.decoding.decode import decode;"
        f"decode({save(CLEAN[:2], 'JPEG')}); decode({save(CLEAN[:2], 'PNG')});"
        f"print({rare} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "head", [b"", b"BMW service record, 2021", b"\0\0\0\x18ftypM4A \0\0\0\0isom", b"%!PS"]
)
def test_other_files_do_not_look_like_images(head):
    assert not looks_like_image(head)


def test_a_small_jpeg_has_exactly_pillows_pixels():
    data = save(CLEAN, "JPEG")
    assert error(data, np.asarray(Image.open(io.BytesIO(data)))) == 0


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF", "AVIF", "MPO"])
def test_the_first_frame_stands_for_the_file(kind):
    data = save(CLEAN, kind, save_all=True, append_images=[Image.fromarray(255 - CLEAN)])
    assert error(data) <= LOSS.get(kind, 2)


@pytest.mark.parametrize(
    "options",
    [
        {"byteorder": ">"},
        {"bigtiff": True},
        {"rowsperstrip": 7, "compression": "lzw", "predictor": True},
        {"tile": (48, 80)},
        {"tile": (48, 80), "compression": "zlib"},
    ],
)
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("samples", [CLEAN, CLEAN * np.uint16(256)], ids=["8", "16"])
def test_every_tiff_layout_gives_the_same_picture(samples, planar, options):
    stored = np.moveaxis(samples, 2, 0) if planar else samples
    assert error(tiff(stored, planarconfig="separate" if planar else "contig", **options)) == 0


def test_tiffs_of_other_colour_models():
    assert error(tiff(CLEAN, compression="jpeg")) < 2
    assert error(save(CLEAN, "TIFF", compression="jpeg")) < 2
    assert error(tiff(255 - GREY, photometric="miniswhite"), GREY) == 0
    assert error(save(GREY > 99, "TIFF", compression="group4"), (GREY > 99) * 255) == 0
    assert error(save(Image.fromarray(CLEAN).convert("LAB"), "TIFF")) < 2


# Size


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ((1, 1), (1, 1)),
        ((9000, 2), (1, 800)),
        ((1, 9000), (800, 1)),
        ((300, 3000), (250, 25)),
        ((1003, 601), (60, 100)),
    ],
)
def test_pictures_are_reduced_but_never_enlarged(kind, size, shape):
    picture = decode(save(Image.new("RGB", size, (200, 40, 90)), kind), max_side=100)
    assert (picture.width, picture.height) == size
    assert picture.pixels.shape == (*shape, 3)
    assert np.abs(picture.pixels - np.array([200, 40, 90])).max() <= 2


@pytest.mark.parametrize(
    "write", [png, tiff, lambda samples: tiff(samples, compression="zlib", rowsperstrip=9)]
)
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_reading_in_bands_changes_no_pixel(write, scale, monkeypatch):
    noisy = CLEAN // 2 + np.random.default_rng(0).integers(0, 9, CLEAN.shape, np.uint8)
    expected = decode(save(noisy, "BMP"), max_side=20).pixels
    monkeypatch.setattr(frame, "BAND_PIXELS", 500)
    monkeypatch.setattr(raster, "_KEEP_BYTES", 0)
    monkeypatch.setattr(read_png, "_STREAM_PIXELS", 0)
    monkeypatch.setattr(read_png, "_READ_BYTES", 100)
    assert np.array_equal(decode(write(noisy * scale), max_side=20).pixels, expected)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_200_megapixel_panorama_takes_less_memory_than_its_pixels(tmp_path):
    strips = [zlib.compress(bytes([90]) * 25_000 * 80)] * 100
    path = tmp_path / "panorama.tif"
    tifffile.imwrite(
        path, iter(strips), shape=(8000, 25_000), dtype="u1", compression="zlib", rowsperstrip=80
    )
    code = (
        "import sys; from cbir.decoding.decode import decode; p = decode(sys.argv[1]);"
        "print(p.width, p.pixels.min(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    width, darkest, peak_kb = map(int, subprocess.check_output([sys.executable, "-c", code, path]).split())
    assert (width, darkest) == (25_000, 90)
    assert peak_kb < 180_000


# Orientation and metadata


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
@pytest.mark.parametrize("orientation", STORED)
def test_orientation_is_applied_once(kind, orientation):
    data = save(STORED[orientation], kind, exif=exif(orientation))
    picture = decode(data, max_side=10)
    assert (picture.width, picture.height) == (96, 64)
    assert error(data) <= LOSS[kind]


def test_a_palette_tiff_is_turned_once():
    assert error(save(Image.fromarray(STORED[6]).quantize(), "TIFF", exif=exif(6))) < 6


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "metadata",
    [
        {"exif": exif(artist="Ada")},
        {"exif": exif(orientation=77)},
        {"exif": b"Exif\0\0not a TIFF header"},
        {"exif": b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12"},
        {"icc_profile": b"not a profile" * 20},
        {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
        {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()},
    ],
    ids=["artist", "orientation", "bad exif", "cut exif", "bad profile", "srgb", "wrong profile"],
)
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")  # pytest resets the filter that cbir sets.
def test_metadata_even_when_broken_changes_no_pixel(kind, metadata):
    assert np.array_equal(
        decode(save(CLEAN, kind, **metadata), 40).pixels, decode(save(CLEAN, kind), 40).pixels
    )


@pytest.mark.parametrize("segment", [b"\xff\xe2\0\x0eICC_PROFILE\0", b"\xff\xe0\0\x06JFIF"])
def test_a_jpeg_survives_a_cut_metadata_segment(segment):
    data = save(STORED[6], "JPEG", exif=exif(6))
    assert error(data[:2] + segment + data[2:], decode(data).pixels) == 0


def test_a_jpeg_that_lacks_only_its_end_marker_is_whole():
    data = save(CLEAN, "JPEG", icc_profile=swapped_profile())
    assert error(data[:-2], decode(data).pixels) == 0
    assert "truncated" in str(refusal(data[:-200]))


@pytest.mark.parametrize("kind", ["AVIF", "HEIC"])
def test_broken_exif_leaves_the_containers_rotation(kind):
    data = save(STORED[6], kind, exif=exif(6, artist="Ada"))
    assert b"MM\0*" in data
    assert error(data.replace(b"MM\0*", b"????")) <= LOSS[kind]


def test_a_png_survives_huge_or_damaged_text():
    text = PngImagePlugin.PngInfo()
    text.add_text("history", "x" * 3_000_000, zip=True)
    assert error(save(CLEAN, "PNG", pnginfo=text).replace(b"history", b"mystery")) == 0


# Camera RAW


def dng(orientation, preview, **preview_options):
    """A DNG whose sensor saw the stored picture, with `preview`, if any, on its first page."""
    return making.dng(STORED[orientation], orientation, preview, **preview_options)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("compression", [None, "jpeg"])
def test_a_raw_preview_is_upright_and_has_the_sensors_size(orientation, compression):
    data = dng(orientation, STORED[orientation], compression=compression)
    assert error(data) < 2
    assert (decode(data).width, decode(data).height) == (192, 128)


def test_a_raw_preview_that_is_upright_already_is_not_turned_again():
    assert error(dng(6, CLEAN)) == 0


@pytest.mark.parametrize("preview", [None, np.zeros((24, 16, 3), np.uint8)], ids=["none", "tiny"])
def test_a_raw_without_a_usable_preview_is_developed(preview):
    pixels = decode(dng(6, preview), max_side=96).pixels
    assert np.corrcoef(pixels.ravel(), CLEAN.ravel())[0, 1] > 0.95


# Colour


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("P", "PNG"),
        ("P", "BMP"),
        ("L", "JPEG"),
        ("LA", "PNG"),
        ("1", "PNG"),
    ],
)
def test_other_colour_modes_become_rgb(mode, kind):
    image = Image.fromarray(CLEAN).convert(mode)
    assert error(save(image, kind), np.asarray(image.convert("RGB"))) <= LOSS[kind]


def swapped_profile():
    """sRGB with its red and blue primaries exchanged."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
def test_a_profile_is_converted_to_srgb(kind):
    assert error(save(CLEAN[..., ::-1], kind, icc_profile=swapped_profile())) <= LOSS[kind] + 0.5


def test_a_grey_profile_is_converted_to_srgb():
    linear = bytes(imagecodecs.cms_profile("gray", gamma=1.0))
    assert error(save(np.full((4, 4), 55, np.uint8), "PNG", icc_profile=linear), np.full((4, 4), 128)) <= 1


def test_threads_get_the_same_pixels():
    files = [
        save(CLEAN, kind, icc_profile=swapped_profile()) for kind in ("JPEG", "PNG", "TIFF", "WEBP")
    ] * 10
    with ThreadPoolExecutor(4) as pool:
        pictures = list(pool.map(decode, files))
    assert all(error(data, picture.pixels) == 0 for data, picture in zip(files, pictures, strict=True))


# Depth


@pytest.mark.parametrize("write", [png, tiff])
@pytest.mark.parametrize("clean", [CLEAN, GREY], ids=["rgb", "grey"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_fewer_bits_in_a_16_bit_file_are_rescaled(write, clean, bits):
    assert error(write(np.rint(clean / 255 * (2**bits - 1)).astype(np.uint16)), clean) == 0


@pytest.mark.parametrize("write", [png, tiff])
@pytest.mark.parametrize("scale", [256, 257])
def test_a_dark_16_bit_copy_stays_dark(write, scale):
    assert error(write(CLEAN // 20 * np.uint16(scale)), CLEAN // 20) == 0


@pytest.mark.parametrize(
    "samples",
    [
        (GREY / 255).astype(np.float16),
        (GREY / 255).astype(np.float32),
        GREY.astype(np.float64),
        GREY * 1e-9,
        GREY * 0.37,
        GREY / 10 + 1000.5,
        GREY / 127.5 - 1,
        GREY.astype(np.int16) * 16 - 1000,
        GREY * np.int32(257),
        GREY * np.uint32(0x01010101),
    ],
    ids=lambda samples: f"{samples.dtype} to {samples.max():g}",
)
def test_float_and_wide_samples_are_rescaled_not_clipped(samples):
    assert error(tiff(samples), GREY) == 0


def test_a_stated_depth_is_believed():
    dark = tiff(np.zeros((4, 4), np.uint16) + 0x2020, byteorder="<")
    as_16, as_12 = (struct.pack("<HHIH", 258, 3, 1, bits) for bits in (16, 12))
    # Read as 12 bits, those bytes are 0x202 and 0x020 in turn.
    assert decode(dark.replace(as_16, as_12)).pixels[0, :, 0].tolist() == [32, 2, 32, 2]


@pytest.mark.filterwarnings("error")
def test_missing_values_do_not_upset_the_rest():
    samples = np.array([[np.nan, -np.inf, np.inf, -3.4e38, 0.2, 0.6]], np.float32)
    assert error(tiff(samples), np.array([[0, 0, 255, 0, 51, 153]])) == 0
    assert error(tiff(np.full((2, 2), np.nan)), np.zeros((2, 2))) == 0
    assert error(tiff(np.full((2, 2), -5.0)), np.zeros((2, 2))) == 0


def test_an_interlaced_16_bit_png():
    # Of a 2 x 1 picture, Adam7 stores one pixel in its first pass and one in its sixth.
    rows = struct.pack(">xHxH", 4095, 2048)
    assert error(png_of(2, 1, 16, 0, rows, interlaced=1), np.array([[255, 128]])) == 0


# Transparency


@pytest.mark.parametrize("inks", [(0, 0), (255, 255), (0, 255), (128, 128)])
@pytest.mark.parametrize(
    "write",
    [
        png,
        tiff,
        lambda art: png(art * np.uint16(257)),
        lambda art: png(art[..., 2:]),
        lambda art: tiff(art / 255),
        lambda art: tiff(art * (art[..., 3:] // 255), extrasamples=["assocalpha"]),
        lambda art: save(art, "GIF"),
        lambda art: save(art, "WEBP", lossless=True),
    ],
)
def test_line_art_stays_visible(write, inks):
    art = np.full((20, 20, 4), (*[inks[0]] * 3, 0), np.uint8)  # The hidden colour is the ink's.
    art[5], art[15] = ((ink, ink, ink, 255) for ink in inks)
    pixels = decode(write(art)).pixels[:, 0, 0].astype(int)
    assert (pixels[5], pixels[15]) == inks
    assert min(abs(pixels[10] - ink) for ink in inks) > 100


@pytest.mark.parametrize(
    ("depth", "row", "key"), [(4, b"\x50", 5), (8, b"\5\0", 5), (16, b"\5\1\0\0", 0x501)]
)
def test_a_transparent_grey_value(depth, row, key):
    data = png_of(2, 1, depth, 0, b"\0" + row, chunk(b"tRNS", struct.pack(">H", key)))
    assert error(data, np.array([[255, 0]])) == 0


def test_an_opaque_alpha_channel_changes_no_pixel():
    opaque = Image.fromarray(CLEAN).convert("RGBA")
    assert np.array_equal(decode(save(opaque, "PNG"), 17).pixels, decode(save(CLEAN, "PNG"), 17).pixels)


# Refusals


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "not an image"),
        (save(CLEAN, "EPS"), "not an image"),
        (b"IIRO" * 99, "RAW"),
    ],
    ids=["empty", "html", "eps", "raw"],
)
def test_other_content_is_refused_for_good(data, cause):
    assert cause in str(refusal(data))
    assert not refusal(data).passing


@pytest.mark.parametrize("kind", [*LOSS, "PNG16", "DNG"])
def test_a_truncated_file_is_called_so(kind, tmp_path):
    makers = {"PNG16": lambda: png(CLEAN * np.uint16(99)), "DNG": lambda: dng(1, None)}
    data = makers.get(kind, lambda: save(CLEAN, kind))()
    path = tmp_path / "secret"
    path.write_bytes(data[: len(data) * 2 // 3])
    reason = refusal(path)
    assert "truncated" in str(reason)
    assert "secret" not in str(reason)
    assert not reason.passing


def test_too_many_pixels_are_refused_from_the_header():
    assert 200_000_000 <= MAX_PIXELS < 30_000**2
    jpeg = save(CLEAN, "JPEG").replace(struct.pack(">HH", 64, 96), struct.pack(">HH", 30_000, 30_000))
    bmp = save(CLEAN, "BMP").replace(struct.pack("<II", 96, 64), struct.pack("<II", 30_000, 30_000))
    gif = save(CLEAN, "GIF").replace(struct.pack("<HH", 96, 64), struct.pack("<HH", 30_000, 30_000))
    for data in (jpeg, bmp, gif, png_of(30_000, 30_000, 8, 2, b""), png_of(1, 10**8, 8, 2, b"")):
        assert "too many pixels" in str(refusal(data))


def test_heic_without_its_decoder_names_the_extra(monkeypatch):
    data = save(CLEAN, "HEIC")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert "`heic` extra" in str(refusal(data))
    assert refusal(data).passing


@pytest.mark.parametrize(("code", "cause"), [(errno.EACCES, "permission"), (errno.EIO, "check the drive")])
def test_a_read_error_may_pass(code, cause, monkeypatch):
    def fail(path, mode):
        raise OSError(code, os.strerror(code), path)

    monkeypatch.setattr("cbir.decoding.decode.open", fail, raising=False)  # chmod does not stop root.
    assert cause in str(refusal(__file__))
    assert refusal(__file__).passing


def test_a_missing_file_may_return_but_a_folder_is_no_image(tmp_path):
    assert refusal(tmp_path / "gone.jpg").passing
    assert "folder" in str(refusal(tmp_path))


# Previews


@pytest.mark.parametrize(("max_side", "size"), [(48, (48, 32)), (288, (96, 64))])
def test_a_preview_is_reduced_and_bare(max_side, size):
    preview = Image.open(io.BytesIO(encode_preview(CLEAN, max_side, quality=80)))
    assert (preview.get_format_mimetype(), preview.size) == (PREVIEW_TYPE, size)
    assert not {"exif", "icc_profile", "xmp"} & set(preview.info)
    assert error(save(preview, "PNG"), np.asarray(Image.fromarray(CLEAN).resize(size))) < 4
