"""What files say of themselves, as exiftool writes it."""

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from cbir.metadata.gather import read_facts
from cbir.metadata.places import named
from cbir.metadata.values import Facts
from tests.archive import BUDAPEST, FLORENCE, SYDNEY, photo, shots, still, tag, video

EXIF = ("EXIF:DateTimeOriginal=2017:12:31 23:30:00", "OffsetTimeOriginal=-08:00", "Make=NIKON CORPORATION")
XMP = ("XMP:Subject=ló", "XMP:Subject=<b>&", "XMP:Rating=4", "XMP:Description=At the fair")


def saved(path):
    if path.suffix == ".heic":
        pillow_heif.from_pillow(Image.fromarray(still(0))).save(path)
    elif path.suffix == ".jxl":
        import imagecodecs

        path.write_bytes(imagecodecs.jpegxl_encode(still(0), usecontainer=True))
    else:
        photo(path)
    return tag(path, *EXIF, "EXIF:Model=NIKON D70", *XMP, at=BUDAPEST)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic", "avif", "jxl", "jp2"])
def test_every_format_gives_the_same_facts_in_local_time(tmp_path, suffix):
    facts = read_facts(str(saved(tmp_path / f"a.{suffix}")))
    assert facts[:6] == ("photo", "2017-12-31T23:30:00", "NIKON D70", 4, "At the fair", ("ló", "<b>&"))
    assert facts.places[-3:] == (("town", "Budapest"), ("region", "Budapest"), ("country", "Hungary"))


@pytest.mark.parametrize("charset", ["CodedCharacterSet=UTF8", "CodedCharacterSet="])
def test_iptc_in_either_encoding(tmp_path, charset):
    tags = ("Keywords=fête", "DateCreated=1965:06:00", "City=Orléans", "Caption-Abstract=Une fête")
    path = photo(tmp_path / "a.jpg", 0, "m", *(f"IPTC:{each}" for each in (charset, *tags)))
    assert read_facts(str(path)) == Facts(
        "photo", "1965-06", None, None, "Une fête", ("fête",), (("town", "Orléans"),), "iptc"
    )


@pytest.mark.parametrize("name", ["a.xmp", "a.jpg.xmp", "a.XMP"])
def test_a_sidecar_corrects_the_file_and_adds_keywords(tmp_path, name):
    path = saved(tmp_path / "a.jpg")
    tags = ("DateTimeOriginal=1999:01:02 03:04:05+09:00", "Rating=-1", "HierarchicalSubject=Animals|Horse")
    tag(tmp_path / name, *(f"XMP:{each}" for each in tags), at=SYDNEY)
    facts = read_facts(str(path))
    assert (facts.taken, facts.rating, facts.camera) == ("1999-01-02T03:04:05", -1, "NIKON D70")
    assert facts.keywords == ("Animals", "Horse", "ló", "<b>&")
    assert {("town", "Sydney"), ("country", "Australia")} <= set(facts.places)


def test_a_malformed_fact_costs_only_itself(tmp_path):
    path = saved(tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes().replace(b"2017:12:31", b"2017:13:45"))
    (tmp_path / "a.xmp").write_text('<!DOCTYPE a [<!ENTITY b "c">]><x')
    facts = read_facts(str(path))
    assert (facts.taken, facts.rating, facts.camera) == (None, 4, "NIKON D70")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic", "jxl"])
def test_no_damage_raises(tmp_path, suffix):
    path, random = saved(tmp_path / f"a.{suffix}"), np.random.default_rng(0)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(150):
        data, places = whole.copy(), random.integers(-1500, 1500, 30)
        data[places] = random.choice([0, 1, 5, 16, 127, 255], 30)
        path.write_bytes(data[: random.choice([len(data), random.integers(2000)])])
        assert read_facts(str(path)).kind == "photo"


def test_a_phones_video_has_its_local_time_and_its_place(tmp_path):
    tags = {
        "creation_time": "2018-01-01T07:30:00Z",
        "com.apple.quicktime.creationdate": "2017-12-31T23:30:00-0800",
        "com.apple.quicktime.location.ISO6709": "+43.7731+011.2560+050.000/",
        "com.apple.quicktime.make": "Apple",
        "com.apple.quicktime.model": "iPhone 8",
    }
    path = video(tmp_path / "a.mov", shots(0.5), tags=tags, movflags="use_metadata_tags")
    facts = read_facts(str(path), is_video=True)
    assert facts[:3] == ("video", "2017-12-31T23:30:00", "Apple iPhone 8")
    assert facts.places == tuple(named(*FLORENCE))


def test_places():
    assert named(*FLORENCE) == [("town", "Florence"), ("region", "Tuscany"), ("country", "Italy")]
    assert ("town", "Paris") in named(48.8584, 2.2945)
    assert ("town", "Jersey City") in named(40.7282, -74.0776)
    assert ("country", "Fiji") in named(-16.8, -179.99)
    assert named(30, -40) == []
