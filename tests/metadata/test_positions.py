"""A position is right or absent."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbir.metadata import positions, xmp
from cbir.metadata.gather import read_facts
from cbir.metadata.sources import of_xmp
from tests.archive import SYDNEY, photo

CAPE_TOWN = pytest.approx((-33.9249, 18.4241), abs=1e-4)


def packet(prefix="exif", **values):
    namespaces = " ".join(f'xmlns:{each}="{xmp.NAMESPACES[each]}"' for each in ("rdf", prefix))
    items = "".join(f"<{prefix}:{name}>{value}</{prefix}:{name}>" for name, value in values.items())
    return f"<rdf:RDF {namespaces}><rdf:Description>{items}</rdf:Description></rdf:RDF>".encode()


def position(data):
    return next(filter(None, of_xmp(data)["position"]), None)


@pytest.mark.parametrize(
    ("north", "east", "sides"),
    [
        ("33,55.494S", "18,25.446E", ("", "")),
        ("33,55,29.64S", "18,25,26.76E", ("", "")),
        ("33.9249", "18.4241", ("S", "E")),
        ("33,55.494N", "18,25.446E", ("South", "East")),
        ("-33.9249", "18.4241", ("S", "E")),
        ("-33.9249", "18.4241", ("", "")),
        ("S33.9249", "E 18.4241", ("", "")),
        ("33,9249 S", "18,4241 E", ("", "")),
        ("33/1 55/1 2964/100", "18/1 25446/1000 0/0", ("S", "E")),
        ("33 deg 55' 29.64\" S", "18° 25' 26.76\" E", ("", "")),
    ],
)
def test_each_way_of_writing_a_position(north, east, sides):
    data = packet(GPSLatitude=north, GPSLongitude=east, GPSLatitudeRef=sides[0], GPSLongitudeRef=sides[1])
    assert position(data) == CAPE_TOWN


@pytest.mark.parametrize(
    "north", ["33,75.4S", "33,55.4E", "33,55.4", "33/0 55/1 S", "95.1S", "nan", "3e1S", ""]
)
def test_a_position_in_doubt_is_absent(north):
    assert position(packet(GPSLatitude=north, GPSLongitude="18,25.446E")) is None


@pytest.mark.parametrize("name", ["GpsLongitude", "GpsLongtitude"])
def test_a_drones_position(name):
    assert position(packet("drone-dji", GpsLatitude="-33.9249", **{name: "+18.4241"})) == CAPE_TOWN


@pytest.mark.parametrize(
    "text", ["-33.9249+018.4241+010.000/", "-3355.494+01825.446/", "-335529.6+0182526.8/"]
)
def test_a_videos_position(text):
    assert positions.iso_6709(text) == CAPE_TOWN


def test_degrees_without_a_hemisphere_do_not_outrank_exif(tmp_path):
    (tmp_path / "a.xmp").write_bytes(packet(GPSLatitude="33.8568", GPSLongitude="151.2153"))
    assert ("town", "Sydney") in read_facts(str(photo(tmp_path / "a.jpg", at=SYDNEY))).places
    assert not read_facts(
        str(photo(tmp_path / "b.jpg", 0, "EXIF:GPSLatitude=33.9", "EXIF:GPSLongitude=18.4"))
    ).places


@settings(derandomize=True, deadline=None)
@given(st.floats(-90, 90))
def test_any_latitude_is_read_back(north):
    whole, minutes = divmod(abs(north) * 60, 60)
    text = f"{whole:.0f},{minutes:.6f}{'NS'[north < 0]}"
    assert positions.written_degrees(text, "", "NS", False) == pytest.approx(north, abs=1e-6)
