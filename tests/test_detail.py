"""The detail pass from end to end, with the real models, on scenes that hold a small road sign."""

import json
import shutil
import threading

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw

from cbir import Collection
from cbir.cli import main
from cbir.core.errors import InvalidInput
from cbir.core.overlaps import overlaps
from cbir.core.presets import DETECTOR
from cbir.decoding.decode import Picture
from cbir.features.outline import Thing
from cbir.features.thing_records import THING, thing_boxes
from cbir.features.things import side_needed, views
from cbir.models import checkpoints
from cbir.ranking import corpus, keeper
from cbir.storage import attention, things
from indexer import detail, index_folders
from indexer.watch import WATCHING, watch_folders
from tests.storage.test_migrations import FORMAT_2, unpacked

WIDTH, HEIGHT, SIGN = 1280, 900, 44


def draw_sign(scene, kind, x, y):
    sign = Image.new("RGBA", (200, 200))
    pen = ImageDraw.Draw(sign)
    if kind == "no-entry":
        pen.ellipse((0, 0, 199, 199), "#d01818", "white", 8)
        pen.rectangle((35, 82, 165, 118), "white")
    else:
        pen.ellipse((0, 0, 199, 199), "#1848c0", "white", 8)
        pen.polygon([(100, 30), (150, 95), (115, 95), (115, 170), (85, 170), (85, 95), (50, 95)], "white")
    scene.paste(sign := sign.resize((SIGN, SIGN), Image.Resampling.LANCZOS), (x, y), sign)
    return x / WIDTH, y / HEIGHT, (x + SIGN) / WIDTH, (y + SIGN) / HEIGHT


@pytest.fixture(scope="module")
def scenes(samples, tmp_path_factory):
    """The folder, and the boxes of the no-entry signs. Two scenes in three hold another sign instead."""
    folder, rng, boxes = tmp_path_factory.mktemp("scenes").resolve(), np.random.default_rng(0), {}
    for i, source in enumerate(sorted((samples / "countryside").glob("*.jpg"))[:15]):
        scene, path = Image.open(source).resize((WIDTH, HEIGHT)), str(folder / f"{i:02}.jpg")
        places = [(int(rng.integers(50, 550)) + left, int(rng.integers(40, 300))) for left in (0, 620)]
        if i % 3:
            draw_sign(scene, "ahead", *places[i % 2])
        else:
            boxes[path] = [draw_sign(scene, "no-entry", *place) for place in places[: 1 + (i == 6)]]
        scene.save(path, quality=92)
    return folder, boxes


@pytest.fixture(scope="module")
def stores(scenes, tmp_path_factory):
    """After the quick pass alone, and after both."""
    quick, both = (tmp_path_factory.mktemp("store") / name for name in ("quick", "both"))
    assert index_folders([scenes[0]], quick, detail=False, workers=1).detailed == 0
    stages = []
    summary = index_folders((), shutil.copytree(quick, both), detail=True, on_progress=stages.append)
    assert (summary.described, summary.detailed) == (0, 15)
    told = next(i for i, each in enumerate(stages) if each.stage.startswith(detail.NOTICE))
    assert "15" in stages[told].stage and "minute" in stages[told].stage
    assert any(each.stage == detail.STAGE and each.seconds_left for each in stages[told:])
    return quick, both


@pytest.fixture
def quick(stores, tmp_path):
    return shutil.copytree(stores[0], tmp_path / "quick")


@pytest.fixture
def detailed(stores, tmp_path):
    with Collection.open(shutil.copytree(stores[1], tmp_path / "both")) as opened:
        yield opened


def found(collection, boxes):
    """The hits among the best five whose box is on a no-entry sign."""
    example = next(iter(boxes))
    return [
        hit
        for hit in collection.search(example, box=boxes[example][0]).results(5)
        if hit.path in boxes and overlaps(np.array([hit.box]), np.array(boxes[hit.path])).max() > 0.5
    ]


def status(store):
    return json.loads(CliRunner().invoke(main, ["status", "--json", "--collection", store]).stdout)


def test_a_small_sign_is_found_and_boxed_only_with_detail(scenes, quick, detailed):
    hits = found(detailed, scenes[1])
    assert len(hits) == 5 and sum(hit.score > 0 for hit in hits) >= 4
    search = detailed.search(hits[0].path, box=hits[0].box)
    for hit in hits[1:]:
        if len(scenes[1][hit.path]) == 1:
            search.mark(hit.path, box=hit.box)
    for hit in search.results(5):
        assert len(hit.boxes) == len(scenes[1][hit.path])
        assert overlaps(np.array(scenes[1][hit.path]), np.array(hit.boxes)).max(axis=1).min() > 0.5
    with Collection.open(quick) as coarse:
        assert [hit.path for hit in found(coarse, scenes[1])] == [next(iter(scenes[1]))]


def test_a_box_is_described_from_the_pixels_where_no_thing_is_stored(scenes, detailed):
    example = next(iter(scenes[1]))
    picture, box = detailed.images.find(example), np.array(scenes[1][example])
    records = things.read(detailed.db, [picture]).instances
    elsewhere = records[overlaps(box, thing_boxes(records))[0] == 0]
    detailed.db.rows("UPDATE things SET records = ? WHERE picture = ?", elsewhere.tobytes(), picture)
    assert len([hit for hit in found(detailed, scenes[1]) if hit.path != example]) == 4


def test_an_upload_without_a_box_is_detailed_and_asked_about_thing_by_thing(scenes, detailed, tmp_path):
    Image.open(next(iter(scenes[1]))).crop((0, 0, WIDTH - 9, HEIGHT)).save(tmp_path / "upload.png")
    asked = detailed.search(tmp_path / "upload.png").questions(8)
    signs = [
        overlaps(np.array([each.box]), np.array(scenes[1][each.path])).max()
        for each in asked
        if each.path in scenes[1]
    ]
    assert max(signs) > 0.5
    assert max(each.box.area for each in asked) > 10 * SIGN**2 / WIDTH / HEIGHT


def test_words_find_the_sign_and_nothing_for_what_is_absent(scenes, detailed):
    hits = detailed.search(text="no entry sign").results(5)
    assert sum(hit.path in scenes[1] and hit.box.area < 0.005 for hit in hits) >= 4
    assert detailed.search(text="xqzzt").matches() == detailed.search(text="a giraffe").matches() == []


def test_the_choice_is_remembered_and_a_stopped_pass_resumes_with_the_leaders(scenes, quick):
    assert index_folders((), quick).detailed == status(quick)["detailed"] == 0
    with Collection.open(quick) as collection:
        collection.db.set_meta(detail=1)
        last = next(reversed(collection.corpus().holders(collection.corpus().ids[-1:]).values()))[0]
        collection.search(last.path).results()
        leaders, stop = attention.pictures(collection.db), threading.Event()
        summary = index_folders(
            (),
            quick,
            workers=1,
            stop=stop,
            on_progress=lambda now: now.stage == detail.STAGE and now.done and stop.set(),
        )
        done = [picture for _, picture in things.since(collection.db, 0)]
        assert summary.stopped and 0 < len(done) == status(quick)["detailed"] < 14
        assert done == leaders[: len(done)]
        collection.db.rows(
            "INSERT INTO things SELECT NULL, id, x'' FROM pictures WHERE id IN (?, ?)", *leaders[-2:]
        )
        assert [job.picture for job in detail._jobs(collection.db)] == [
            *leaders[len(done) : -2],
            last.picture,
        ]


@pytest.mark.parametrize("kept", [0, 1])
def test_a_half_detailed_collection_shows_both_halves_and_boxes_what_it_can(scenes, detailed, kept):
    for path in sorted(scenes[0].iterdir())[1 - kept :: 2]:
        detailed.db.rows("DELETE FROM things WHERE picture = ?", detailed.images.find(path))
    have = set(things.detailed_among(detailed.db, range(20)))
    example = next(iter(scenes[1]))
    with Collection.open(detailed.db.directory) as half, pytest.MonkeyPatch.context() as patch:
        patch.setattr("cbir.concepts.models.LEAST_DETAILED", 3)
        hits = [
            hit for hit in half.search(example, box=scenes[1][example][0]).results(15) if hit.path != example
        ]
        halves = [half.images.find(hit.path) in have for hit in hits]
    assert len(set(halves[:6])) == 2
    assert [isinstance(hit.region, Thing) for hit in hits] == halves


def test_without_the_detector_a_run_says_so_and_searches_work(scenes, quick, tmp_path, monkeypatch):
    directory = checkpoints._directory
    monkeypatch.setattr(
        checkpoints,
        "_directory",
        lambda model, *rest: tmp_path / "detector" if model == DETECTOR else directory(model, *rest),
    )
    done = CliRunner().invoke(main, ["index", "--detail", "--model-dir", tmp_path, "--collection", quick])
    assert done.exit_code == 0
    assert "613 MB" in done.stderr and "will miss small things" in done.stderr
    with Collection.open(quick) as collection:
        assert len(collection.search(text="a field").results(3)) == 3


def test_a_new_file_is_detailed_while_watching_and_on_a_cluster(scenes, detailed, tmp_path):
    (folder := tmp_path / "more").mkdir()
    stop, store = threading.Event(), detailed.db.directory

    def add(progress):
        if progress.stage == WATCHING and not any(folder.iterdir()):
            Image.open(next(iter(scenes[1]))).rotate(3).save(tmp_path / "new.png")
            (tmp_path / "new.png").rename(folder / "new.png")

    def heard(summary):
        if summary.detailed:
            stop.set()

    before = detailed.search(next(iter(scenes[1])))
    before.results()
    watch_folders([folder], store, cluster="local", workers=1, on_progress=add, on_summary=heard, stop=stop)
    assert status(store)["detailed"] == 16
    assert isinstance(next(hit for hit in before.results() if "new.png" in hit.path).region, Thing)


def test_things_are_found_through_faiss(scenes, detailed, monkeypatch):
    for module, name, value in [
        (corpus, "EXACT_LIMIT", 5),
        (corpus, "_SPARE", -59),
        (keeper, "_THINGS_TRAINED_ON", 15),
    ]:
        monkeypatch.setattr(module, name, value)
    keeper.update_index(detailed.db)
    assert (detailed.db.directory / "things.faiss").exists()
    example = next(iter(scenes[1]))
    concept = detailed.search(example, box=scenes[1][example][0])._model().scorer
    leaders = detailed.corpus()._index.nearest(concept.space, concept.points, 30, 15)[:5]
    assert {files[0].path for files in detailed.corpus().holders(leaders).values()} == set(scenes[1])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_tiny_collection_can_be_searched_and_marked_to_the_last_picture(detailed, size):
    detailed.db.rows("DELETE FROM files WHERE picture > ?", size)
    detailed.db.rows("DELETE FROM pictures WHERE id > ?", size)
    first = detailed.search(text="a field").results(1)[0].path
    for search in (
        detailed.search(first),
        detailed.search(first, box=(0.1, 0.2, 0.5, 0.6)),
        detailed.search(text="a sign"),
    ):
        for turn in range(size + 1):
            scores = [hit.score for hit in search.results()]
            assert len(scores) == size and np.isfinite(scores).all()
            assert search.likely_matches() == len(search.matches())
            for question in search.questions(1):
                search.mark(question.path, turn == 1, question.box)


def test_things_from_another_model_are_not_used(detailed):
    detailed.db.set_meta(things="an older detector")
    assert status(detailed.db.directory)["detailed"] == 0
    assert not detailed.search(text="a sign")._model().scorer.uses_things


def test_other_presets_have_no_detail(collection):
    with pytest.raises(InvalidInput, match="standard"):
        index_folders((), collection.db.directory, detail=True)


@pytest.mark.parametrize(
    ("size", "count"),
    [((1360, 800), 1), ((4032, 3024), 1), ((8000, 6000), 7), ((6000, 700), 5), ((30000, 8000), 13)],
)
def test_tiles_follow_from_the_size(size, count):
    assert len(views(*size)) == count
    assert side_needed(*size) <= min(8192, max(size))


def test_a_tiny_thing_in_a_very_large_picture_gets_its_own_box(samples, detailed):
    scene = Image.open(samples / "countryside/004.jpg").resize((WIDTH, HEIGHT))
    box = np.array([draw_sign(scene, "no-entry", 700, 200)]) * [0.2, 1, 0.2, 1] + [0.4, 0, 0.4, 0]
    panorama = Image.open(samples / "countryside/006.jpg").resize((5 * WIDTH, HEIGHT))
    panorama.paste(scene, (2 * WIDTH, 0))
    boxes = thing_boxes(detailed.images.describer.things(Picture(np.asarray(panorama), *panorama.size)))
    assert overlaps(box, boxes).max() > 0.5


def test_a_crowd_of_things_with_no_name_is_boxed_and_counted(samples, tmp_path):
    rng, truth = np.random.default_rng(0), {}
    (folder := tmp_path / "crowds").mkdir()
    for i, source in enumerate(sorted((samples / "mountains").glob("*.jpg"))[:5]):
        scene, count = Image.open(source).resize((WIDTH, HEIGHT)), [60, 30, 0, 0, 100][i]
        cells = [divmod(int(cell), 9) for cell in rng.permutation(13 * 9)[:count]]
        truth[str(folder / f"{i}.png")] = [
            draw_sign(scene, "ahead", 30 + 95 * x, 30 + 95 * y) for x, y in cells
        ]
        scene.save(folder / f"{i}.png")
    *taught, unseen = truth
    index_folders([folder], tmp_path / "store")
    with Collection.open(tmp_path / "store") as collection:
        labelling = collection.labelling(["k7"])
        for path in taught:
            labelling.answer(path, "k7", bool(truth[path]), boxes=truth[path] or None, complete=True)
        boxes = np.array([each.box for each in labelling.detections()[unseen]])
    assert len(boxes) == pytest.approx(100, abs=5)
    assert (overlaps(np.array(truth[unseen]), boxes).max(axis=1) > 0.5).sum() >= 95


def test_things_of_format_2_are_searched_at_once_and_replaced_by_the_next_pass(tmp_path):
    with Collection.open(unpacked("standard", tmp_path, FORMAT_2)) as collection:
        ids, label = collection.corpus().ids.tolist(), collection.labelling().labels[0]
        assert things.read(collection.db, ids).sizes.tolist() == [40] * 4
        assert all(isinstance(hit.region, Thing) for hit in collection.search(text="a cat").results(4))
        assert "cat" in collection.search(text="a cat").results(1)[0].path
        before = collection.labelling().answers(label)
        assert things.queue_former(collection.db) == things.count_lacking(collection.db) == 4
        things.add(collection.db, ids[0], np.zeros(7, THING).tobytes())
        assert things.read(collection.db, ids).sizes.tolist() == [7, 40, 40, 40]
        assert [each[0] for each in things.lacking(collection.db)] == ids[1:]
        assert collection.labelling().answers(label) == before
