"""Files from phones, labs and editors look like their clean copies."""

import io
import itertools
import struct
from functools import partial

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin

from cbir.core.boxes import Box
from cbir.decoding.decode import decode, looks_like_image
from cbir.decoding.orientation import turned, turned_box
from tests.decoding.making import CLEAN, GREY, STORED, chunk, error, exif, png, png_of, refusal, save, tiff


def linear(signal):
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


LARGE = CLEAN.repeat(5, 0).repeat(5, 1)
LIGHT = linear(CLEAN / 255)
# ITU-R BT.2087, and Display P3's published matrix.
IN_2020 = LIGHT @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]).T
IN_P3 = LIGHT @ np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]).T


def deep(samples, bits):
    return np.rint(samples * (2**bits - 1)).astype(np.uint16)


# More formats


@pytest.mark.parametrize("kind", ["PPM", "TGA", "PCX", "SGI", "QOI", "DDS", "JPEG2000"])
def test_other_ordinary_formats(kind):
    data = save(CLEAN, kind)
    assert looks_like_image(data[:64])
    assert error(data) == 0
    assert "truncated" in str(refusal(data[: len(data) // 2]))


def test_an_icon_is_its_largest_picture():
    assert error(save(CLEAN[:, :64], "ICO", sizes=[(16, 16), (64, 64)]), CLEAN[:, :64]) == 0


@pytest.mark.parametrize("bits", [10, 16])
@pytest.mark.parametrize(("magic", "clean"), [(b"P5", GREY), (b"P6", CLEAN)], ids=["grey", "rgb"])
def test_deep_netpbm(magic, clean, bits):
    header = b"%b\n# made here\n96 64\n%d\n" % (magic, 2**bits - 1)
    assert error(header + deep(clean / 255, bits).astype(">u2").tobytes(), clean) == 0


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("clean", [CLEAN, GREY, np.dstack([CLEAN, GREY | 255])], ids=["rgb", "grey", "rgba"])
@pytest.mark.parametrize(
    "encode",
    [
        imagecodecs.jpegxl_encode,
        partial(imagecodecs.jpegxl_encode, distance=1, usecontainer=True),
        imagecodecs.jpeg2k_encode,
        partial(imagecodecs.jpeg2k_encode, codecformat="j2k"),
    ],
    ids=["jxl", "lossy jxl", "jp2", "j2k"],
)
def test_jpeg_xl_and_2000_at_any_depth(encode, clean, bits):
    samples = np.ascontiguousarray(clean) if bits == 8 else deep(clean / 255, bits)
    assert error(bytes(encode(samples, bitspersample=bits)), np.atleast_3d(clean)[..., :3]) < 2


P3_PROFILE = imagecodecs.cms_profile(
    "rgb", whitepoint=[0.3127, 0.329, 1], primaries=[0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1], gamma=1.8
)


@pytest.mark.parametrize("distance", [0, 1])
@pytest.mark.parametrize(
    ("signal", "colours"),
    [
        (LIGHT, {"transfer": "linear"}),
        (IN_2020, {"transfer": "linear", "primaries": 9}),
        (LIGHT ** (1 / 1.8), {"gamma": 1 / 1.8}),
        (IN_P3 ** (1 / 1.8), {"iccprofile": P3_PROFILE}),
    ],
    ids=["linear", "BT.2020", "gamma", "profile"],
)
def test_a_jpeg_xl_has_the_colours_that_it_states(signal, colours, distance):
    assert error(bytes(imagecodecs.jpegxl_encode(deep(signal, 16), distance=distance, **colours))) < 2


@pytest.mark.parametrize("spare", [1, 3])
def test_a_jpeg_xls_spare_channels_are_not_taken_for_alpha(spare):
    one, other = (
        bytes(
            imagecodecs.jpegxl_encode(np.dstack([CLEAN, *[depth] * spare]), photometric="rgb", extrasample=0)
        )
        for depth in (GREY, 255 - GREY)
    )
    assert error(one) == error(other) == 0
    assert decode(one).essence != decode(other).essence


def test_an_animated_jpeg_xl_shows_its_first_frame():
    assert error(bytes(imagecodecs.jpegxl_encode(np.stack([CLEAN, 255 - CLEAN])))) == 0


def test_a_jpeg_xl_that_is_cut_short_is_refused():
    data = bytes(imagecodecs.jpegxl_encode(CLEAN))
    for length in 20, len(data) // 2:
        assert "truncated" in str(refusal(data[:length]))


@pytest.mark.parametrize("orientation", STORED)
def test_a_jpeg_xl_made_from_a_jpeg_is_upright(orientation):
    data = save(STORED[orientation], "JPEG", exif=exif(orientation))
    assert error(bytes(imagecodecs.jpegxl_encode_jpeg(data))) < 2


def test_a_12_bit_jpeg():
    assert error(bytes(imagecodecs.jpeg8_encode(deep(CLEAN / 255, 12), 95, bitspersample=12))) < 2


def psd(planes, model, packed, version=1):
    rows = [row.astype(row.dtype.newbyteorder(">")).tobytes() for plane in planes for row in plane]
    if packed:
        rows = [bytes(imagecodecs.packbits_encode(row)) for row in rows]
        rows = [len(row).to_bytes(2 * version) for row in rows] + rows
    header = struct.pack(">4sH6xHIIHH", b"8BPS", version, len(planes), 64, 96, 8 * planes.itemsize, model)
    return header + bytes(8 + 4 * version) + packed.to_bytes(2) + b"".join(rows)


@pytest.mark.parametrize(("packed", "version"), [(False, 1), (True, 1), (True, 2)])
@pytest.mark.parametrize(
    ("samples", "model"),
    [
        (CLEAN, 3),
        (np.dstack([CLEAN, GREY, GREY]), 3),
        (CLEAN * np.uint16(257), 3),
        (LIGHT.astype(np.float32), 3),
        (np.dstack([CLEAN, GREY | 255]), 4),
    ],
    ids=["8", "saved selections", "16", "32", "cmyk"],
)
def test_photoshop(samples, model, packed, version):
    assert error(psd(np.moveaxis(samples, 2, 0), model, packed, version)) == 0


def test_a_picture_that_is_not_read_is_named():
    assert looks_like_image(b"gimp xcf v011")
    assert "XCF" in str(refusal(b"gimp xcf v011" + bytes(99)))


def test_a_very_tall_screenshot_is_no_sliver():
    assert decode(save(Image.new("L", (1080, 20_000)), "PNG")).pixels.shape == (2370, 128, 3)


# JPEGs that end early


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
@pytest.mark.parametrize("missing", [2, 3, 40])
@pytest.mark.parametrize("video", [b"", b"\0\0\0\x18ftypmp42\xff\xda\xff\xc0\xff\xd9", b"\0" * 99], ids=len)
def test_a_jpeg_that_ends_a_little_early(options, missing, video):
    assert error(save(LARGE, "JPEG", **options)[:-missing] + video, LARGE) < 2.5


def test_only_its_end_marker_is_missing_from_a_jpeg_with_a_grey_lower_half():
    data = save(np.vstack([CLEAN, CLEAN * 0 + 128]), "JPEG")
    assert decode(data[:-2]).digest == decode(data).digest


@pytest.mark.parametrize("share", [0.3, 0.5, 0.8])
def test_a_jpeg_that_lacks_much_is_damaged(share):
    data = save(LARGE, "JPEG")
    assert "truncated" in str(refusal(data[: int(share * len(data))]))


def test_half_of_a_tiled_heic_is_damaged():
    data = save(LARGE, "HEIC", tile_size=128)
    assert error(data, LARGE) < 3
    assert "truncated" in str(refusal(data[: len(data) * 9 // 10]))


# Rotation and cropping in metadata

XMP = [
    b'<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"/>',
    b"<rdf:Description xmlns:t='http://ns.adobe.com/tiff/1.0/'><t:Orientation>6</t:Orientation>",
]


@pytest.mark.parametrize("xmp", XMP)
def test_an_orientation_that_is_only_in_xmp(xmp):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp.decode(), zip=True)
    files = [save(STORED[6], kind, xmp=xmp) for kind in ("JPEG", "WEBP", "AVIF")]
    files += [save(STORED[6], "PNG", pnginfo=text), tiff(STORED[6], extratags=[(700, "B", len(xmp), xmp)])]
    assert all(error(data) < 3 for data in files)
    assert error(save(CLEAN, "JPEG", xmp=xmp, exif=exif(1))) < 2


@pytest.mark.parametrize("kind", ["HEIC", "AVIF"])
def test_an_orientation_that_is_only_in_a_containers_exif(kind):
    entry = b"\x01\x12\0\x03\0\0\0\x01\0"
    data = save(STORED[6], kind, exif=exif(1).replace(entry + b"\1", b"\x01\x11" + entry[2:] + b"\6"))
    assert error(data.replace(b"\x01\x11" + entry[2:], entry)) < 3


def test_a_malformed_comment_does_not_hide_the_orientation():
    entries = struct.pack(">HHLL", 270, 2, 999, 9999) + struct.pack(">HHLH2x", 274, 3, 1, 6)
    assert error(save(STORED[6], "JPEG", exif=b"Exif\0\0MM\0*\0\0\0\x08\0\x02" + entries + bytes(4))) < 2


def test_an_avif_is_cropped_before_it_is_turned():
    # A property of the right size is written as a profile, and then renamed.
    data = save(
        np.pad(STORED[6], ((2, 6), (8, 0), (0, 0))), "AVIF", exif=exif(6), icc_profile=b"x" * 28, quality=95
    )
    data = data.replace(b"colrprof" + b"x" * 28, b"clap" + struct.pack(">8i", 64, 1, 96, 1, 8, 2, -2, 1))
    links = data.index(b"ipma") + 15
    essential = bytes(link | 0x80 if link == 4 else link for link in data[links : links + data[links - 1]])
    assert error(data[:links] + essential + data[links + len(essential) :]) < 3


@pytest.mark.parametrize("orientation", STORED)
def test_a_box_turns_with_its_picture(orientation):
    image = Image.new("L", (10, 10))
    image.paste(255, (1, 2, 4, 9))
    expected = [edge / 10 for edge in turned(image, orientation).getbbox()]
    assert list(turned_box(Box(0.1, 0.2, 0.4, 0.9), orientation)) == expected


# HDR, wide and deep colour


def pq(light):
    power = (light * 203 / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(light):
    shown = light * 203 / 1000
    scene = shown * (shown @ [0.2627, 0.6780, 0.0593])[..., None] ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log(np.fmax(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def heic(signal, primaries=1, transfer=13):
    out, mode = io.BytesIO(), "RGB;16" if signal.ndim == 3 else "I;16"
    code = {"color_primaries": primaries, "transfer_characteristics": transfer}
    pillow_heif.from_bytes(mode, (96, 64), deep(signal, 16).tobytes()).save(out, quality=95, **code)
    return out.getvalue()


def avif(signal, primaries=1, transfer=13):
    return bytes(
        imagecodecs.avif_encode(
            deep(signal, 10), 95, bitspersample=10, primaries=primaries, transfer=transfer
        )
    )


def coded_png(signal, primaries=1, transfer=13):
    data = png(deep(signal, 16))
    return data[:33] + chunk(b"cICP", bytes([primaries, transfer, 0, 1])) + data[33:]


@pytest.mark.parametrize("write", [heic, avif, coded_png])
@pytest.mark.parametrize(
    ("signal", "code"),
    [(pq(IN_2020), (9, 16)), (hlg(IN_2020), (9, 18)), (1.055 * IN_P3 ** (1 / 2.4) - 0.055, (12, 13))],
    ids=["pq", "hlg", "p3"],
)
def test_colour_given_by_code_points(write, signal, code):
    assert error(write(signal.clip(0, 1), *code)) < 3


@pytest.mark.parametrize("write", [heic, avif])
def test_deep_grey(write):
    assert error(write(GREY / 255), GREY) < 2


def test_hdr_highlights_are_bright_and_keep_their_hue():
    ((white, red),) = decode(coded_png(pq(np.array([[[4, 4, 4], [4, 0.4, 0.4]]])), 1, 16)).pixels.tolist()
    assert (white, red) == ([255, 255, 255], [255, 89, 89])


@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
def test_a_16_bit_lab_tiff(photometric):
    # sRGB's red, blue and mid-grey, as CSS Color 4 gives them under D50.
    lab = np.array([[[54.29, 80.80, 69.89], [29.57, 68.29, -112.03], [53.59, 0, 0]]])
    samples = np.rint(lab * (655.35, 256, 256)).astype(int) + (0, 32768, 32768) * np.array(
        photometric == "icclab"
    )
    expected = np.array([[[255, 0, 0], [0, 0, 255], [128, 128, 128]]])
    assert error(tiff(samples.astype(np.uint16), photometric=photometric), expected) < 1


# Scientific files


@pytest.mark.parametrize("write", [png, tiff])
@pytest.mark.parametrize("bits", [4, 6, 10, 12])
def test_small_counts_and_hot_pixels(write, bits):
    samples = deep(GREY / 255, bits)
    clean = decode(write(samples)).pixels
    assert np.abs(clean[..., 0] - np.rint(samples / (2**bits - 1) * 255)).max() == 0
    samples[9, -1] = samples[30, -1] = 65535
    assert np.array_equal(decode(write(samples)).pixels, clean)


def test_the_frames_of_a_series_do_not_jump_in_brightness():
    tops = np.geomspace(200, 60_000, 300)
    means = [decode(tiff(np.rint(GREY / 255 * top).astype(np.uint16))).pixels.mean() for top in tops]
    assert max(abs(a - b) for a, b in itertools.pairwise(means)) < 3


def test_stars_stay_on_a_dark_sky():
    sky = np.random.default_rng(0).normal(100, 5, (100, 100)).astype(np.uint16)
    sky[50:52, 50:52] = 4000
    pixels = decode(tiff(sky)).pixels
    assert np.median(pixels) < 10 and pixels.max() > 240


@pytest.mark.parametrize(("dtype", "mark"), [("f4", -9999), ("f4", -999.5), ("i2", -32768), ("u2", 65535)])
def test_no_data_is_black_and_sets_no_level(dtype, mark):
    heights, expected = GREY.astype(dtype) + 300, GREY.copy()
    heights[:20, :20], expected[:20, :20] = mark, 0
    assert error(tiff(heights, extratags=[(42113, "s", 0, str(mark))]), expected) == 0


@pytest.mark.parametrize("photometric", ["minisblack", "rgb"])
@pytest.mark.parametrize("planar", [False, True])
def test_of_many_bands_the_first_three_are_shown(photometric, planar):
    bands = deep(np.dstack([CLEAN, GREY, 255 - GREY]) / 255, 12)
    options = {"planarconfig": "separate" if planar else "contig", "photometric": photometric}
    assert error(tiff(np.moveaxis(bands, 2, 0) if planar else bands, **options)) == 0


# Digests


def test_pictures_that_look_alike_have_digests_of_their_own():
    pages = [
        save(CLEAN, kind, save_all=True, append_images=[Image.fromarray(CLEAN // n)])
        for kind in ("TIFF", "PNG")
        for n in (2, 3)
    ]
    ranges = [tiff(GREY * scale) for scale in (0.37, 3.7)]
    checks = (np.indices((2048, 2048)).sum(axis=0) % 2 * 20 + 100).astype(np.uint8)
    fine = [save(each, kind, quality=95) for kind in ("PNG", "JPEG") for each in (checks, checks[::-1])]
    for files in (pages, ranges, fine):
        pictures = [decode(data) for data in files]
        assert pictures[0].look == pictures[1].look
        assert len({picture.digest for picture in pictures}) == len(files)


def test_metadata_and_a_lossless_change_of_format_keep_the_digest():
    opaque = Image.fromarray(LARGE).convert("RGBA")
    lossless = [
        save(LARGE, "PNG"),
        save(LARGE, "BMP"),
        save(opaque, "TIFF"),
        save(LARGE, "WEBP", lossless=True),
    ]
    jpegs = [save(LARGE, "JPEG"), save(LARGE, "JPEG", exif=exif(artist="Ada"), comment="x") + b"a video"]
    for files in (lossless, jpegs):
        assert len({decode(data, 100).digest for data in files}) == 1


def test_an_interlaced_png_that_is_too_large_is_refused_from_its_header():
    assert "limit is 640 MB" in str(refusal(png_of(15_000, 15_000, 16, 6, b"", interlaced=1)))
