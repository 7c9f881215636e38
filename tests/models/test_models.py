"""The graphs against outputs recorded from `transformers` by scripts/record_model_outputs.py.

The picture is the samples' coffee cup (CC0, Rachel Michetti).
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from cbir.core.errors import ModelUnavailable
from cbir.core.presets import PRESETS
from cbir.core.vectors import unit
from cbir.decoding.decode import decode
from cbir.models import checkpoints, towers
from cbir.models.detector import Detector
from cbir.models.encoder import Encoder
from cbir.models.graph import Graph
from cbir.models.inputs import squashed
from cbir.models.nouns import nouns, translated
from cbir.models.precision import Precision
from cbir.models.runtime import best_precision, open_session
from scripts.write_nouns import NOUNS

RECORDED = Path(__file__).parent / "recorded"
OUTPUTS = np.load(RECORDED / "outputs.npz")
PIXELS = decode(RECORDED / "picture.png").pixels
FAST = PRESETS["fast"]


def cosines(found, name):
    return (unit(found) * unit(OUTPUTS[name].astype(np.float32))).sum(axis=-1)


def weights_of(preset):
    return Path(hf_hub_download(preset.model, "model.safetensors", revision=preset.revision))


@pytest.mark.parametrize(
    ("name", "tower"), [("standard", towers.siglip_vision), ("fast", towers.dino_vision)]
)
def test_fp32_graph_gives_the_recorded_numbers(name, tower):
    with safe_open(weights_of(PRESETS[name]), "np") as weights:
        session = open_session(tower(weights.get_tensor, Graph(Precision.FLOAT)))
    pooled, patches = session.run(None, {"pixels": squashed(PIXELS)})
    np.testing.assert_allclose(pooled.ravel(), OUTPUTS[f"{name}_pooled"], atol=0.01, rtol=0.002)
    np.testing.assert_allclose(
        patches[0, :: OUTPUTS["every"]], OUTPUTS[f"{name}_patches"], atol=0.01, rtol=0.002
    )


@pytest.mark.parametrize("name", ["standard", "fast"])
@pytest.mark.parametrize("precision", [None, Precision.INT7])
def test_quantised_vectors_point_the_same_way(name, precision):
    pooled, patches = Encoder(PRESETS[name], precision=precision).image(PIXELS)
    assert cosines(pooled, f"{name}_pooled") > 0.99
    assert cosines(patches[:: OUTPUTS["every"]], f"{name}_patches").mean() > 0.95


@pytest.mark.parametrize("precision", [None, Precision.INT7])
def test_text_vectors_point_the_same_way(precision):
    encoder = Encoder(PRESETS["standard"], precision=precision)
    vectors = np.array([encoder.text(str(text))[0] for text in OUTPUTS["texts"]])
    assert cosines(vectors, "text_vectors").min() > 0.98


def test_words_past_the_models_length_are_dropped():
    encoder = Encoder(PRESETS["standard"])
    np.testing.assert_array_equal(encoder.text("cat " * 70), encoder.text("cat " * 70 + "dog"))


def test_the_chosen_precision_does_not_saturate():
    rng, graph = np.random.default_rng(0), Graph(best_precision())
    weight, x = rng.uniform(0.5, 1, (2, 32, 256)).astype(np.float32)
    product = graph.linear(graph.input("x", np.float32, [32, 256]), (weight, np.zeros(32, np.float32)))
    (found,) = open_session(graph.finish(product)).run(None, {"x": x})
    np.testing.assert_allclose(found, x @ weight.T, rtol=0.01)


def test_the_shipped_nouns_are_the_models_own():
    detector = Detector(Encoder(PRESETS["standard"]))
    assert len(nouns().detector) == len(NOUNS)
    for i in range(0, len(NOUNS), 90):
        words = detector.words(NOUNS[i])
        assert (nouns().detector @ words.detector).argmax() == i
        assert (nouns().encoder[:, 0] @ words.encoder[0]).argmax() == i


@pytest.mark.parametrize("word", ["собака", "狗"])
def test_the_detector_is_given_other_languages_through_the_nouns(word):
    words = translated(Detector(Encoder(PRESETS["standard"])).words(word))
    assert NOUNS[(nouns().detector @ words.detector).argmax()] == "dog"


def test_a_gpu_that_was_asked_for_is_not_replaced_by_the_cpu(monkeypatch):
    graph = Graph(Precision.FLOAT)
    model = graph.finish(graph.op("Abs", graph.input("x", np.float32, [1])))
    monkeypatch.setenv("CBIR_DEVICE", "gpu")
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(ModelUnavailable, match="CBIR_DEVICE=cpu"):
        open_session(model)
    monkeypatch.setenv("CBIR_DEVICE", "cpu")
    assert open_session(model).get_providers() == ["CPUExecutionProvider"]


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CBIR_CACHE", str(tmp_path / "cache"))


def test_a_local_folder_is_needed_only_once(empty_cache, tmp_path):
    link = tmp_path / "model.safetensors"
    link.symlink_to(weights_of(FAST))
    built = checkpoints.prepare(FAST, Precision.INT7, tmp_path)
    link.unlink()
    assert checkpoints.prepare(FAST, Precision.INT7, tmp_path) == built
    assert (built / "vision.weights").stat().st_size > 20e6


def test_a_folder_with_no_model_or_a_broken_one_is_named(empty_cache, tmp_path):
    with pytest.raises(ModelUnavailable, match=r"has no model\.safetensors"):
        checkpoints.prepare(FAST, Precision.INT7, tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(ModelUnavailable, match="is damaged"):
        checkpoints.prepare(FAST, Precision.INT7, tmp_path)


def test_offline_with_no_model_the_error_names_classic(empty_cache, tmp_path, samples):
    command = [
        sys.executable,
        "-c",
        "from cbir.cli import main; main()",
        "index",
        samples,
        "--collection",
        tmp_path / "c",
    ]
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert done.returncode == 1
    assert "--preset classic" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_graphs_from_an_earlier_version_serve_until_the_checkpoint_is_at_hand(tmp_path, monkeypatch):
    weights = weights_of(FAST)
    monkeypatch.setenv("CBIR_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    (earlier := tmp_path / f"fast-{FAST.revision[:8]}-uint8-1").mkdir()
    (earlier / "ready").touch()
    assert checkpoints.prepare(FAST, Precision.INT7) == earlier
    assert (checkpoints.prepare(FAST, Precision.INT7, weights.parent) / "vision.onnx").exists()
