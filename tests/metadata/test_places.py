"""Places by any of their names, in options and in typed words."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from PIL import ExifTags, Image

from cbir import Collection, Scope
from cbir.browsing.phrases import understand
from cbir.cli import main
from cbir.metadata.places import named
from cbir.storage import captions, migrations
from cbir.storage.access import FILE_NAME
from indexer import index_folders
from indexer.remove import remove_folders
from tests.archive import BUDAPEST, photo, still

POSITIONS = {
    "bath": (51.3811, -2.3590),
    "boston": (42.3555, -71.0605),
    "budapest": BUDAPEST,
    "buffalo": (42.8864, -78.8784),
    "cambridge": (52.2053, 0.1218),
    "cologne": (50.9413, 6.9583),
    "dc": (38.8977, -77.0365),
    "frankfurt": (50.1106, 8.6821),
    "harvard": (42.3736, -71.1097),
    "london": (51.5007, -0.1246),
    "munich": (48.1374, 11.5755),
    "nyc": (40.7580, -73.9855),
    "ontario": (42.9849, -81.2453),
    "orange": (44.1381, 4.8075),
    "rome": (41.9031, 12.4663),
    "seville": (37.3861, -5.9926),
    "spring": (30.0799, -95.4172),
    "toronto": (43.6532, -79.3832),
    "vienna": (48.2082, 16.3738),
}


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    photos = tmp_path_factory.mktemp("places").resolve() / "photos"
    photo(photos / "typed.jpg", 0, "XMP:City=München", "XMP:Country=Deutschland")
    for name, (north, east) in POSITIONS.items():
        exif = Image.Exif()
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2017:05:04 10:00:00"}
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (north, 0, 0), 3: "EW"[east < 0], 4: (abs(east), 0, 0)}
        Image.fromarray(still(0, (64, 48))).save(photos / f"{name}.jpg", exif=exif)
    index_folders([photos], photos.parent / "store", preset="classic", workers=1)
    with Collection.open(photos.parent / "store") as opened:
        yield opened


def test_a_position_stays_on_its_side_of_a_border():
    assert named(*POSITIONS["rome"]) == [("town", "Rome"), ("region", "Lazio"), ("country", "Italy")]
    assert named(41.9022, 12.4539)[-1] == ("country", "Vatican City")
    assert ("town", "Cambridge") in named(42.3601, -71.0942)
    assert named(48.8584, 2.2945)[0] == ("town", "Paris")


def found(collection, place):
    return " ".join(sorted(path.rsplit("/", 1)[1][:-4] for path in collection.paths(Scope(place=place))))


@pytest.mark.parametrize(
    ("place", "names"),
    [
        ("München", "munich typed"),
        ("Munich", "munich typed"),
        ("Wien", "vienna"),
        ("Cologne", "cologne"),
        ("Seville", "seville"),
        ("Frankfurt", "frankfurt"),
        ("Roma", "rome"),
        ("Washington DC", "dc"),
        ("Washington, D.C.", "dc"),
        ("USA", "boston buffalo dc harvard nyc spring"),
        ("the UK", "bath cambridge london"),
        ("Deutschland", "cologne frankfurt munich typed"),
        ("Bayern", "munich"),
        ("London", "london ontario"),
        ("London, England", "london"),
        ("Cambridge, Massachusetts, USA", "harvard"),
        ("cambridge ma", "harvard"),
        ("Boston", "boston"),
        ("New York", "nyc"),
        ("Manhattan, New York", "nyc"),
        ("New York State", "buffalo nyc"),
        ("Buffalo, New York", "buffalo"),
        ("London, France", ""),
        ("York", ""),
    ],
)
def test_an_option_and_typed_words_find_a_place_by_any_name(collection, place, names):
    assert found(collection, place) == names
    words, filters = understand(collection.db, f"horses in {place}")
    if names:
        assert (words, found(collection, filters["place"])) == ("horses", names)
    else:
        assert "London" not in filters.values() and place.split(",")[0] in words


def test_each_counted_place_filters_to_its_count(collection):
    for place, files in collection.counts("place").items():
        merged = place in ("Munich", "München", "Germany", "Deutschland")
        assert merged or len(collection.paths(Scope(place=place))) == files, place


def test_a_place_with_no_files_says_so(collection):
    def run(place):
        return CliRunner().invoke(
            main, ["search", "--place", place, "--collection", str(collection.db.directory)]
        )

    misspelt, elsewhere = run("Budapset"), run("Oslo")
    assert misspelt.exit_code == 1 and 'No place called "Budapset" is known' in misspelt.stderr
    assert "here: Budapest" in misspelt.stderr
    assert (elsewhere.exit_code, elsewhere.stdout) == (0, "") and 'No file is from "Oslo"' in elsewhere.stderr


def test_a_places_names_go_with_its_last_file(collection, tmp_path):
    store = shutil.copytree(collection.db.directory, tmp_path / "store")
    remove_folders(collection.folders(), store)
    with Collection.open(store) as emptied:
        assert not emptied.db.rows("SELECT 1 FROM places UNION SELECT 1 FROM place_names")


def test_facts_of_format_2_serve_until_they_are_read_again(tmp_path):
    path = photo(tmp_path.resolve() / "photos/a.jpg", 0, "XMP:Description=Supper", at=POSITIONS["munich"])
    store = tmp_path / "store"
    store.mkdir()
    with closing(sqlite3.connect(store / FILE_NAME)) as old, old:
        for number in (1, 2):
            migrations.apply(old, number)
        old.execute("ATTACH ? AS new", [str(indexed(path, tmp_path / "new") / FILE_NAME)])
        for table in ("meta", "folders", "pictures", "bags", "thumbnails", "files"):
            columns = ", ".join(row[1] for row in old.execute(f"PRAGMA main.table_info({table})"))
            old.execute(f"INSERT OR REPLACE INTO main.{table} SELECT {columns} FROM new.{table}")
        old.execute("INSERT INTO facts SELECT id, file, name, taken, rating, caption FROM new.facts")
        old.execute("INSERT INTO tags VALUES (1, 'town', 'castrop-rauxel', 'Castrop-Rauxel')")
        old.execute("DELETE FROM unread")
        old.execute("DELETE FROM meta WHERE key = 'former_things'")  # Format 3 writes this.
    with Collection.open(store) as migrated:
        assert found(migrated, "Castrop-Rauxel") == "a" and captions.matching(migrated.db, "supper")
        assert index_folders([path.parent], store, workers=1).described == 0
        assert (found(migrated, "Castrop-Rauxel"), found(migrated, "München")) == ("", "a")


def indexed(path, store):
    index_folders([path.parent], store, preset="classic", workers=1)
    return store


BOTH = {"place": "Budapest", "taken": "2017"}


@pytest.mark.parametrize(
    ("text", "words", "filters"),
    [
        ("horses in Budapest 2016", "horses", {"place": "Budapest", "taken": "2016"}),
        ("Budapest 2017 horses", "horses", BOTH),
        ("2017 budapest horses", "horses", BOTH),
        ("horses budapest", "horses", {"place": "Budapest"}),
        ("photos of Budapest", None, {"place": "Budapest"}),
        ("Bath 2017", None, {"place": "Bath", "taken": "2017"}),
        ("horses in wien", "horses", {"place": "Vienna"}),
        ("baby in Bath", "baby", {"place": "Bath"}),
        ("baby in the bath in Bath", "baby in the bath", {"place": "Bath"}),
        ("flowers in spring 2017", "flowers in spring", {"taken": "2017"}),
        ("runner number 2017 in Budapest", "runner number 2017", {"place": "Budapest"}),
        ("horses in the united states", "horses", {"place": "United States"}),
        ("horses 2017", "horses", {"taken": "2017"}),
        ("horses in 1999", "horses", {"taken": "1999"}),
        ("horses before May 2019", "horses", {"taken": "..2019-04"}),
        ("4 May 2017", None, {"taken": "2017-05-04"}),
        ("2 horses on May 4, 2017", "2 horses", {"taken": "2017-05-04"}),
        ("May 2017 horses", "horses", {"taken": "2017-05"}),
        *(
            (text, text, {})
            for text in (
                *("baby in the bath", "woman in orange", "flowers in spring", "Woman In Orange", "Orange"),
                *("runner number 2017", "room 2017", "water buffalo", "boston terrier", "a map of Italy"),
                *("a cat in the bin", "look at us", "a 2017 calendar", "horses 1999", "in 4000 pieces"),
            )
        ),
    ],
)
def test_words_become_filters_only_when_they_clearly_are(collection, text, words, filters):
    assert understand(collection.db, text) == (words, filters)
