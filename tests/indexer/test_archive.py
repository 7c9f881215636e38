"""Facts and videos, as files come, change and go."""

import shutil

import pytest

from cbir import Collection, Scope
from cbir.core.errors import InvalidInput
from cbir.images import PictureId
from indexer.rebuild import rebuild_collection
from indexer.remove import remove_folders
from tests.archive import BUDAPEST, FLORENCE, PHOTOS, photo, shots, tag, video
from tests.indexer.helpers import assert_sound, names, query, skipped


def found(store, **filters):
    with Collection.open(store) as collection:
        hits = collection.search(PHOTOS[0]).results(50, Scope(**filters))
    return "".join(sorted({hit.path.rsplit("/", 1)[1][0] for hit in hits}))


def test_filters(index, photos, store):
    photo(photos / "a.jpg", 0, "DateTimeOriginal=2017:06:01 00:00:00", "Subject=Horse", at=BUDAPEST)
    photo(photos / "b 100%.jpg", 1, "DateTimeOriginal=2018:12:31 23:59:59", "Model=Canon EOS", at=FLORENCE)
    photo(photos / "trip" / "c Émile.jpg", 2, "DateTimeOriginal=2019:01:01 00:00:00", "XMP:City=Győr")
    video(photos / "d.mp4", shots(1))
    index()
    periods = ["2017", "2017-6", "2017-07", "2017-06-01..2018", "2018-12-31..", "..2018"]
    assert [found(store, taken=each) for each in periods] == ["a", "a", "", "ab", "bc", "ab"]
    assert [found(store, place=each) for each in ("budapest", "Tuscany", "ITALY", "gyor")] == [*"abbc"]
    assert [found(store, name=each) for each in ("%", "éMILE", "trip")] == ["b", "c", ""]
    assert (found(store, keyword="horse"), found(store, camera="canon"), found(store, kind="video")) == (
        *"abd",
    )
    assert found(store, taken="2017..", folder=photos / "trip") == "c"
    assert found(store, keyword="horse", place="Italy") == ""


@pytest.mark.parametrize("taken", ["17", "2017-13", "2017-02-30", "2018..2017", "..", "June"])
def test_a_senseless_date_is_refused(taken):
    with pytest.raises(InvalidInput, match="2017-06-01"):
        Scope(taken=taken)


@pytest.mark.parametrize("name", ["a.xmp", "a.jpg.xmp"])
def test_a_sidecar_is_followed_without_describing_anything(index, photos, store, name):
    photo(photos / "a.jpg")
    index()
    for word in ("horse", "pony"):
        tag(photos / name, f"Subject={word}")
        assert index().described == 0
        assert query(store, "SELECT value FROM tags WHERE field = 'keyword'") == [(word,)]
    (photos / name).unlink()
    index()
    assert found(store, keyword="pony") == ""


def test_facts_follow_a_file_and_go_with_it(index, photos, store):
    photo(photos / "z.jpg", 1)
    path = photo(photos / "a.jpg", 0, "Subject=horse")
    index()
    tag(path.rename(photos / "b.jpg"), "Subject=pony")
    index()
    assert (found(store, keyword="horse"), found(store, keyword="pony")) == ("", "b")
    (photos / "b.jpg").unlink()
    index()
    assert query(store, "SELECT value FROM tags") == [("photo",)]


def test_a_video_is_one_file_whose_frames_are_found_and_marked(index, photos, store):
    clip = video(photos / "a.mp4", shots(1, 1, 1))
    assert (index().images, index().described) == (1, 0)
    with Collection.open(store) as collection:
        search = collection.search(photo(photos.parent / "example.png", 2))
        best = search.results(1)[0]
        assert best.path == str(clip) and 2 <= best.time < 3
        search.mark(best.path)
        assert (search.marks()[-1].picture, search.marks()[-1].time) == (best.picture, best.time)
        assert collection.images.pixels(collection.images.find(PictureId(best.picture))).shape == (
            192,
            256,
            3,
        )


def test_a_video_moves_changes_and_is_removed_whole(index, photos, store):
    clip = video(photos / "a.mp4", shots(1, 1, 1))
    index()
    frames = query(store, "SELECT time, picture FROM searchable ORDER BY time")
    clip = clip.rename(photos / "b.mp4")
    summary = index()
    assert (summary.described, summary.reused, summary.removed) == (0, 1, 1)
    assert query(store, "SELECT time, picture FROM searchable ORDER BY time") == frames
    query(store, "UPDATE meta SET value = 'older' WHERE key = 'revision'")
    assert rebuild_collection("classic", store).described == 3
    video(clip, shots(2))
    index()
    assert names(store, photos) == ["b.mp4"]
    assert_sound(store)
    remove_folders([photos], store)
    assert query(store, "SELECT 1 FROM files UNION SELECT 1 FROM facts UNION SELECT 1 FROM pictures") == []


def test_a_damaged_video_is_skipped_with_a_reason(index, photos, store):
    clip = video(photos / "a.mp4", shots(1))
    clip.write_bytes(clip.read_bytes()[:3000])
    index()
    assert "damaged MP4" in skipped(store)["a.mp4"]


def test_a_live_photos_clip_belongs_to_its_still(index, photos, store):
    video(photos / "IMG_1.MOV", shots(2))
    video(photos / "IMG_2.MOV", shots(7))
    shutil.copy(photo(photos / "IMG_1.JPG"), photos / "IMG_2.JPG")
    assert index().live_clips == 1
    assert set(names(store, photos)) == {"IMG_1.JPG", "IMG_2.JPG", "IMG_2.MOV"} and not skipped(store)
    (photos / "IMG_1.JPG").rename(photos / "other.jpg")
    index()
    assert "IMG_1.MOV" in names(store, photos)
    (photos / "other.jpg").rename(photos / "IMG_1.jpg")
    index()
    assert "IMG_1.MOV" not in names(store, photos)


def test_a_short_video_that_only_shares_a_stills_name_is_indexed(index, photos, store):
    video(photos / "other scene.mov", shots(2))
    photo(photos / "other scene.jpg", 2)
    video(photos / "years later.mov", shots(2), tags={"creation_time": "2021-05-01T10:00:00Z"})
    photo(photos / "years later.jpg", 0, "DateTimeOriginal=2014:05:01 10:00:00")
    summary = index()
    assert (summary.images, summary.live_clips) == (4, 0)


def test_an_older_collection_gains_facts_without_a_model(index, photos, store):
    photo(photos / "a.jpg", 0, "Subject=horse")
    index()
    # As the migration from format 1 leaves it.
    for sql in (
        "DELETE FROM facts",
        "UPDATE files SET outdated = 1",
        "INSERT INTO unread SELECT path FROM files",
    ):
        query(store, sql)
    assert (index().described, found(store, keyword="horse")) == (0, "a")
