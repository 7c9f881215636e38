"""A date is the local time where the picture was taken."""

import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbir import Collection, Scope
from cbir.core.errors import InvalidInput
from cbir.metadata import dates, sources, takeout
from cbir.metadata.gather import read_facts
from indexer import index_folders
from tests.archive import BUDAPEST, photo, shots, tag, video

SEATTLE, UTC = "+47.6062-122.3321/", "2022-01-01T04:30:00.000000Z"


def when(path):
    facts = read_facts(str(path))
    return facts.taken, facts.taken_from, facts.is_utc


@pytest.mark.parametrize(
    ("name", "tags", "taken"),
    [
        ("a", {"location": SEATTLE}, "2021-12-31T20:30:00"),
        ("a", {"com.samsung.android.utc_offset": "-0800"}, "2021-12-31T20:30:00"),
        ("a", {"com.samsung.android.utc_offset": "+0545", "location": SEATTLE}, "2022-01-01T10:15:00"),
        ("VID_20211231_202959", {}, "2021-12-31T20:30:00"),
        ("PXL_20220101_042959000", {"location": SEATTLE}, "2021-12-31T20:30:00"),
        ("a", {"firmware": "HD7.01.01.90.00", "location": SEATTLE}, "2022-01-01T04:30:00"),
        ("a", {}, None),
    ],
)
def test_a_videos_utc_becomes_local_time(tmp_path, name, tags, taken):
    tags = {"creation_time": UTC, **tags}
    path = video(tmp_path / f"{name}.mp4", shots(0.2), tags=tags, movflags="use_metadata_tags")
    assert when(path) == (taken or "2022-01-01T04:30:00", "video", not taken)


def test_a_time_that_a_video_has_twice_is_still_utc():
    first, _ = sources.of_video({"creation_time": f"{UTC};{UTC}"})["made"]
    assert dates.parsed(first, "video") == ("2022-01-01T04:30:00", "video", True)


@pytest.mark.parametrize(
    ("stated", "own", "at", "taken"),
    [
        ("22:30:00Z", (), BUDAPEST, "2017-07-02T00:30:00"),
        ("22:30:00+00:00", ("OffsetTimeOriginal=-04:00",), None, "2017-07-01T18:30:00"),
        ("22:30:00Z", ("DateTimeOriginal=2017:07:01 15:30:00",), None, "2017-07-01T15:30:00"),
        ("22:30:00Z", ("DateTimeOriginal=2017:07:01 22:30:00",), BUDAPEST, "2017-07-01T22:30:00"),
        ("22:30:00+02:00", (), BUDAPEST, "2017-07-01T22:30:00"),
    ],
)
def test_a_sidecars_utc_becomes_local_time(tmp_path, stated, own, at, taken):
    tag(tmp_path / "a.xmp", f"XMP:DateTimeOriginal=2017:07:01 {stated}")
    assert when(photo(tmp_path / "a.jpg", 0, *own, at=at)) == (taken, "sidecar", False)


def google(path, title, timestamp=1337515200, north=46.253, east=20.148):
    record = {"title": title, "description": "A walk", "photoTakenTime": {"timestamp": str(timestamp)}}
    path.write_text(json.dumps(record | {"geoData": {"latitude": north, "longitude": east}}))
    return path


LONG = "a-very-long-name-that-google-will-have-to-cut-short"


@pytest.mark.parametrize(
    ("name", "beside", "title"),
    [
        ("a.jpg", "a.jpg.json", "a.jpg"),
        ("a.b.jpg", "a.b.jpg.supplemental-metadata.json", "a.b.jpg"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json", "a.jpg"),
        ("a(1).jpg", "a.jpg(1).json", "a.jpg"),
        ("a(1).jpg", "a(1).jpg.json", "a(1).jpg"),
        ("a-edited.jpg", "a.jpg.json", "a.jpg"),
        ("a.jpg", "a.supplemental-metadata.json", "a"),
        (f"{LONG[:33]}.jpg", f"{LONG[:33]}.jpg.suppleme.json", f"{LONG[:33]}.jpg"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json", f"{LONG}.jpg"),
    ],
)
def test_takeouts_json_is_found_by_each_form_of_name(tmp_path, name, beside, title):
    google(tmp_path / beside, title)
    facts = read_facts(str(photo(tmp_path / name)))
    assert (facts.taken, facts.taken_from, facts.caption) == ("2012-05-20T14:00:00", "takeout", "A walk")
    assert ("town", "Szeged") in facts.places
    assert name.startswith(takeout.start_of_names(beside))


def test_another_pictures_json_is_not_taken(tmp_path):
    google(tmp_path / "a.jpg.json", "a.jpg")
    google(tmp_path / "b.json", "b.png")
    (tmp_path / "c.jpg.json").write_text('{"photoTakenTime": [], "geoData": 3, "description": 4}')
    assert [when(photo(tmp_path / name))[0] for name in ("a(1).jpg", "b.jpg", "c.jpg")] == [None] * 3


def test_takeout_corrects_a_date_but_not_the_cameras_time_zone(tmp_path):
    path = photo(tmp_path / "a.jpg", 0, "DateTimeOriginal=2012:05:20 05:00:00")
    google(tmp_path / "a.jpg.json", "a.jpg")
    assert when(path)[0] == "2012-05-20T05:00:00"
    google(tmp_path / "a.jpg.json", "a.jpg", 86400 * 365, 0, 0)
    assert when(path) == ("1971-01-01T00:00:00", "takeout", True)


def test_indexing_follows_takeouts_json_without_describing_anything(tmp_path):
    path, store = photo(tmp_path.resolve() / "photos/a(1).jpg"), tmp_path / "store"

    def taken():
        described = index_folders([path.parent], store, preset="classic", workers=1).described
        with Collection.open(store) as collection:
            return collection.facts(path).taken, described

    assert taken() == (None, 1)
    beside = google(path.parent / "a.jpg.supplemental-metadata(1).json", "a.jpg")
    assert taken() == ("2012-05-20T14:00:00", 0)
    beside.unlink()
    assert taken() == (None, 0)


@pytest.mark.parametrize(
    ("name", "taken"),
    [
        ("IMG-20190314-WA0003", "2019-03-14"),
        ("Screenshot_20200607-081530", "2020-06-07T08:15:30"),
        ("signal-2021-09-12-174501", "2021-09-12T17:45:01"),
        ("Screenshot 2020-06-07 at 8.15.30\u202fPM", "2020-06-07T20:15:30"),
        ("WhatsApp Image 2019-03-14 at 10.11.12 (1)", "2019-03-14T10:11:12"),
        ("Screenshot_2020-06-07-08-15-30-123_com.app", "2020-06-07T08:15:30"),
        ("IMG20190314101112", "2019-03-14T10:11:12"),
        ("20190314_101112345", "2019-03-14T10:11:12"),
        ("1965.06.01 wedding", "1965-06-01"),
        ("WP_20140101_001", "2014-01-01"),
        ("20190314_999999", "2019-03-14"),
        *(
            (name, None)
            for name in (
                *(
                    "IMG_2017",
                    "2008_000123",
                    "000020190314",
                    "20191345",
                    "20190300",
                    "2099-01-01",
                    "14-03-2019",
                ),
                *(
                    "20190314-ab12-4cde-8f00-0123456789ab",
                    "20190314_a3f9c2d1e0_o",
                    "fe20190314c0ffee0123abcd",
                ),
                "20190314999999",
            )
        ),
    ],
)
def test_a_date_in_a_name(name, taken):
    found = dates.in_name(f"/2001-02-03/{name}.jpg")
    assert (found and found.time) == taken


def test_a_name_is_the_last_resort(tmp_path):
    path = photo(tmp_path / "IMG-20190314-WA0003.jpg")
    assert when(path) == ("2019-03-14", "name", False)
    assert when(tag(path, "EXIF:CreateDate=2001:02:03 04:05:06")) == ("2001-02-03T04:05:06", "exif", False)


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("May 2017", "2017-05"),
        ("4 May 2017", "2017-05-04"),
        ("Sept. 4th, 2017", "2017-09-04"),
        ("2017/5/4", "2017-05-04"),
        ("May 2017 to June 2018", "2017-05..2018-06"),
        ("between May and June 2017", "2017-05..2017-06"),
        ("2016-2018", "2016..2018"),
        ("Since May 2017", "2017-05.."),
        ("Until 2018", "..2018"),
        ("before May 2019", "..2019-04"),
        ("before 2019", "..2018"),
        ("after December 2019", "2020-01.."),
        ("after 28 Feb 2020", "2020-02-29.."),
        ("the 1990s", "1990..1999"),
    ],
)
def test_periods_in_words(text, period):
    assert Scope(taken=text).taken == period == Scope(taken=period).taken


@pytest.mark.parametrize(
    "text", ["31 June 2017", "04/05/2017", "before", "before 0001", "June 2018 to May 2017"]
)
def test_what_is_no_period_is_refused(text):
    with pytest.raises(InvalidInput, match="such as"):
        Scope(taken=text)


@settings(derandomize=True, deadline=None)
@given(st.datetimes(datetime(1971, 1, 1), datetime(2025, 1, 1)))
def test_any_day_is_read_back_from_its_words_and_from_a_name(moment):
    assert Scope(taken=f"{moment.day} {moment:%B %Y}").taken == moment.date().isoformat()
    assert dates.in_name(f"IMG_{moment:%Y%m%d_%H%M%S}.jpg").time == moment.isoformat(timespec="seconds")
