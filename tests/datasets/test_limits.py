"""Large and malformed input gets a result, or one clear line."""

import json
import random
import tracemalloc
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cbir import Box, CbirError
from cbir.datasets import recognising, unpacking
from cbir.datasets.changes import same_boxes
from cbir.label_import import import_labels
from tests.datasets.test_layouts import LAYOUTS, ROW
from tests.datasets.writing import answers, coco, put


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", "[" * 200_000, "nested too deeply"),
        ("data.yaml", "names: " + "[" * 2000, "nested too deeply"),
        ("data.yaml", "train: x\nnc: 1e400", "not a list of YOLO classes"),
        ("a.json", coco("shed.jpg", {"bbox": [1, 2, 3, 10**400]}), "Annotation 1"),
        ("a.json", coco(categories=[{"id": i, "name": f"c{i}"} for i in range(5001)]), "5,000 labels"),
        ("a.zip", "PK", "damaged"),
    ],
    ids=range(6),
)
def test_a_hopeless_file_is_refused_in_one_line(name, content, words, take):
    with pytest.raises(CbirError, match=words) as raised:
        take({name: content}, name)
    assert "\n" not in str(raised.value)


def test_a_file_past_the_limit_is_refused_unread(own, tmp_path):
    with (tmp_path / "a.json").open("wb") as file:
        file.truncate(600_000_001)
    with pytest.raises(CbirError, match="limit of 600 MB"):
        import_labels(own, tmp_path / "a.json")


def test_running_out_of_memory_is_a_refusal(take, monkeypatch):
    monkeypatch.setattr(recognising, "contents", lambda file: bytes(2**62))
    with pytest.raises(CbirError, match="not enough memory"):
        take({"a.json": coco()})


def test_outlines_are_not_held_in_memory(tmp_path):
    put(tmp_path, {"a.json": coco("shed.jpg", *[{"segmentation": [[12.25] * 100]}] * 1000)})
    tracemalloc.start()
    recognising.read(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * (tmp_path / "a.json").stat().st_size


def test_thousands_of_boxes_in_one_picture_import_twice(take):
    files = {"a.json": coco("shed.jpg", *({"bbox": [i % 100, i // 100, 5, 5]} for i in range(8000)))}
    assert (take(files).boxes, take(files).unchanged) == (8000, 1)


@pytest.mark.parametrize("seed", range(5))
def test_boxes_are_the_same_in_any_order_and_but_for_rounding(seed):
    rng = random.Random(seed)
    boxes = [Box(*(rng.randrange(20) / 20 for _ in range(4))) for _ in range(200)]
    others = [Box(*(edge + rng.uniform(-9e-6, 9e-6) for edge in box)) for box in rng.sample(boxes, 200)]
    assert same_boxes(tuple(boxes), tuple(others))
    assert not same_boxes(tuple(boxes), (others[0]._replace(y1=others[0].y1 + 3e-5), *others[1:]))


def test_a_folder_with_links_to_itself_is_read_once(take, own, tmp_path):
    for name in "a", "b":
        (put(tmp_path / "set", {"classes.txt": "cat"}) / name).symlink_to(".")
    assert take({"labels/shed.txt": ROW}).boxes == 1


def packed(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_a_zip_reaches_no_file_outside_itself(own, farm, tmp_path):
    put(tmp_path / "outside", {"labels/shed.txt": ROW, "x.jpg": farm / "shed.jpg"})
    for files, words in [
        ({"../x.json": "{}"}, "not a path inside the set"),
        (
            {"data.yaml": f"train: {tmp_path}/outside/images\nnames: [cat]"},
            "^data.yaml names folders that are not",
        ),
        ({"a.json": json.dumps(coco(f"{tmp_path}/outside/x.jpg"))}, "not indexed"),
    ]:
        with pytest.raises(CbirError, match=words):
            import_labels(own, packed(tmp_path / "a.zip", files))


def test_a_zip_from_windows_or_macos_reads_the_same(own, tmp_path):
    files = {"set\\classes.txt": "cat", "set\\labels\\shed.txt": ROW, "__MACOSX/set/._classes.txt": "\0"}
    import_labels(own, packed(tmp_path / "a.zip", files))
    assert len(answers(own)) == 1


def test_a_zip_that_unpacks_past_the_limit_is_refused(own, tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED", 1000)
    with pytest.raises(CbirError, match="may hold up to"):
        import_labels(own, packed(tmp_path / "a.zip", {"a.json": " " * 1001}))


ODD = [None, True, -1, 1e308, "", "\0", "\ud800", "x" * 300, [], [[]], {}, {"a": 1}]


def spoilt(content, rng):
    """Return a document with one value replaced, or a text with one piece replaced."""
    if isinstance(content, dict | list | tuple) and content and rng.random() < 0.9:
        copy = dict(content) if isinstance(content, dict) else list(content)
        key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
        nested = isinstance(copy[key], dict | list | tuple)
        copy[key] = spoilt(copy[key], rng) if nested else rng.choice(ODD)
        return copy
    if isinstance(content, str):
        at = rng.randrange(len(content))
        piece = rng.choice(["", "\n", ",", '"', "[", ": ", "nan", "e999", " ", "\0", "é", "-"])
        return content[:at] + piece + content[at + rng.randrange(6) :]
    return rng.choice([None, [], {}])


@settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(list(LAYOUTS)), st.integers())
def test_any_spoilt_set_gives_a_result_or_one_line(own, farm, tmp_path_factory, name, seed):
    rng, files = random.Random(seed), dict(LAYOUTS[name])
    target = rng.choice([name for name in files if not name.endswith(".jpg")])
    files[target] = spoilt(files[target], rng)
    files |= {name: farm / "shed.jpg" for name in files if name.endswith(".jpg")}
    try:
        done = import_labels(own, put(tmp_path_factory.mktemp("spoilt"), files), dry_run=True)
    except CbirError as error:
        assert "\n" not in str(error)
    else:
        assert done.answers == done.added
