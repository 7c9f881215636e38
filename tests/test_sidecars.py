"""Labels as XMP keywords, checked with exiftool."""

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from cbir import Collection
from cbir.cli import main
from cbir.core.text import folded
from cbir.metadata import xmp, xmp_writing
from indexer import index_folders
from tests.archive import photo, tag
from tests.archive import tags_of as all_tags_of

EDITED = """<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- kept -->
 <R:RDF xmlns:R="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <R:Description R:about="" xmlns:darktable="http://darktable.sf.net/" xmlns:d="http://purl.org/dc/elements/1.1/"
   darktable:note="two&#xA;lines > one"{}
 </R:RDF>
</x:xmpmeta>"""
ENDINGS = [
    "/>",
    "><d:subject/></R:Description>",
    "><d:subject><R:Bag/></d:subject></R:Description>",
    "><d:subject><R:Seq><R:li>old</R:li></R:Seq></d:subject></R:Description>",
]


def tags_of(path):
    return {name: value for name, value in all_tags_of(path).items() if name != "XMP-cbir:Added"}


@pytest.fixture
def labelled(tmp_path):
    photos, store = tmp_path.resolve() / "photos", tmp_path / "store"
    photo(photos / "a.jpg", 0, "IPTC:Keywords=own")
    for number, name in enumerate(("b.jpg", "trip/c.jpg", "trip/c.png"), 1):
        photo(photos / name, number)
    index_folders([photos], store, preset="classic", workers=1)
    with Collection.open(store) as collection:
        labelling = collection.labelling(["ló & <b>", "cup"])
        for name in ("a.jpg", "b.jpg", "trip/c.jpg"):
            labelling.answer(photos / name, "ló & <b>", relevant=True)
        labelling.answer(photos / "b.jpg", "cup", relevant=False)

    def export(*arguments):
        command = ["labels", "export", *map(str, arguments), "--format", "xmp", "--collection", str(store)]
        return CliRunner().invoke(main, command)

    return photos, export


def test_sidecars_gain_keywords_and_lose_nothing(labelled):
    photos, export = labelled
    kept = (
        "Rating=3",
        "Subject=old",
        "HierarchicalSubject=a|old",
        "TagsList=a/old",
        "XMP-crs:Exposure2012=1",
    )
    before, shared = tags_of(tag(photos / "b.xmp", *kept)), tag(photos / "trip" / "c.xmp", "Rating=1")
    originals = {path: path.read_bytes() for path in [*photos.rglob("*.[jp]*g"), shared]}
    assert export(photos).exit_code == 0
    assert tags_of(photos / "a.jpg.xmp") == {"XMP-dc:Subject": ["own", "ló & <b>"]}
    lists = ("XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-digiKam:TagsList")
    assert tags_of(photos / "b.xmp") == before | {name: [*before[name], "ló & <b>"] for name in lists}
    assert sorted(path.name for path in photos.rglob("*.xmp")) == ["a.jpg.xmp", "b.xmp", "c.jpg.xmp", "c.xmp"]
    assert {path: path.read_bytes() for path in originals} == originals
    assert "written: 0. Up to date: 3." in export(photos).output


def test_another_folder_gets_the_sidecars_instead(labelled, tmp_path):
    photos, export = labelled
    old = tag(photos / "b.jpg.xmp", "Rating=3").read_bytes()
    assert export(tmp_path / "out").exit_code == 0
    assert tags_of(tmp_path / "out" / "b.jpg.xmp")["XMP-xmp:Rating"] == 3
    assert (tmp_path / "out" / "trip" / "c.jpg.xmp").exists()
    assert [path.read_bytes() for path in photos.rglob("*.xmp")] == [old]


def test_a_sidecar_that_cannot_be_understood_is_left_and_named(labelled):
    photos, export = labelled
    (photos / "b.xmp").write_text("<x:xmpmeta")
    done = export(photos)
    assert done.exit_code == 1 and "b.xmp as it was: it is not well-formed" in done.output
    assert (photos / "b.xmp").read_text() == "<x:xmpmeta" and (photos / "a.jpg.xmp").exists()


def test_nothing_is_written_unless_a_folder_is_named(labelled):
    photos, export = labelled
    assert export().exit_code == 1 and not list(photos.rglob("*.xmp"))


@pytest.mark.parametrize("ending", ENDINGS)
def test_any_way_of_writing_a_packet_is_added_to(tmp_path, ending):
    (path := tmp_path / "a.xmp").write_text(EDITED.format(ending))
    before = tags_of(path)
    path.write_bytes(xmp_writing.with_keywords(path.read_bytes(), ["new"], "me"))
    assert tags_of(path) == before | {"XMP-dc:Subject": ["old", "new"] if "old" in ending else ["new"]}
    assert b"<!-- kept -->" in path.read_bytes() and b"two&#xA;lines" in path.read_bytes()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), min_size=1, unique_by=folded
    )
)
def test_any_keyword_is_read_back_and_added_once(words):
    packet = xmp_writing.with_keywords(xmp_writing.EMPTY, words, "me")
    assert xmp.read(packet)["dc:subject"] == words
    assert xmp_writing.with_keywords(packet, words, "me") == packet
    assert xmp_writing.with_keywords(packet, [], "another collection") == packet
    assert xmp.read(xmp_writing.with_keywords(packet, words[1:], "me"))["dc:subject"] == words[1:]


def answer(photos, name, label, relevant):
    with Collection.open(photos.parent / "store") as collection:
        collection.labelling([label]).answer(photos / name, label, relevant=relevant)


def reindex(photos):
    index_folders([photos], photos.parent / "store", workers=1)


def test_a_new_sidecar_hides_nothing_that_the_file_says(labelled):
    photos, export = labelled
    words = (
        "Rating=4",
        "Description=Line one\nand <two>",
        "Title=Tea",
        "Label=Red",
        "Creator=A",
        "Subject=Granny",
    )
    trees = ("HierarchicalSubject=People|Family|Granny", "TagsList=People/Family/Granny")
    before = tags_of(tag(photos / "b.jpg", *(f"XMP:{each}" for each in words + trees)))
    tag(photos / "b.jpg", "XMP:GPSLatitude=47.5", "XMP:GPSLongitude=19", "XMP-tiff:Orientation#=1")
    tag(photos / "a.jpg", "EXIF:Rating=2", "IPTC:Caption-Abstract=At the fair", "EXIF:Copyright=Mine")
    reindex(photos)
    assert export(photos).exit_code == 0
    lists = ("XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-digiKam:TagsList")
    del before["XMP-x:XMPToolkit"]
    assert tags_of(photos / "b.jpg.xmp") == before | {name: [*before[name], "ló & <b>"] for name in lists}
    assert tags_of(photos / "a.jpg.xmp") == {
        "XMP-xmp:Rating": 2,
        "XMP-dc:Description": "At the fair",
        "XMP-dc:Rights": "Mine",
        "XMP-dc:Subject": ["own", "ló & <b>"],
    }


@pytest.mark.parametrize("folder", ["photos", "elsewhere"])
def test_only_a_keyword_that_cbir_added_goes_with_its_yes(labelled, folder):
    photos, export = labelled
    out = photos.parent / folder
    for name, label in (("a.jpg", "own"), ("a.jpg", "cup"), ("trip/c.jpg", "cup")):
        answer(photos, name, label, True)
    export(out)
    tag(out / "a.jpg.xmp", "Subject+=mine")  # ExifTool writes the whole packet anew.
    tag(out / "trip/c.jpg.xmp", "HierarchicalSubject=Things|cup")
    for name in ("a.jpg", "b.jpg", "trip/c.jpg"):
        for label in ("own", "cup", "ló & <b>"):
            answer(photos, name, label, False)
    export(out, "--label", "own")
    assert tags_of(out / "a.jpg.xmp")["XMP-dc:Subject"] == ["own", "ló & <b>", "cup", "mine"]
    assert export(out).exit_code == 0
    assert tags_of(out / "a.jpg.xmp")["XMP-dc:Subject"] == ["own", "mine"]
    assert not tags_of(out / "b.jpg.xmp").get("XMP-dc:Subject")
    assert tags_of(out / "trip/c.jpg.xmp")["XMP-dc:Subject"] == ["cup"]


def test_a_renamed_label_replaces_its_keyword(labelled):
    photos, export = labelled
    export(photos)
    with Collection.open(photos.parent / "store") as collection:
        collection.labelling().rename("ló & <b>", "horse")
    export(photos)
    assert tags_of(photos / "a.jpg.xmp")["XMP-dc:Subject"] == ["own", "horse"]
