"""The model that proposes boxes, ready to run. Safe to share between threads."""

import os
import re
from functools import cached_property
from typing import NamedTuple

import numpy as np
from onnxruntime import InferenceSession
from PIL import Image
from tokenizers import CompiledTokenizer, Tokenizer, models

from cbir.core.presets import DETECTOR
from cbir.models import checkpoints
from cbir.models.encoder import Encoder
from cbir.models.inputs import OWL_CELLS, OWL_PATCH, OWL_TEXT_LENGTH
from cbir.models.nouns import Words, general_nouns, phrase
from cbir.models.precision import Precision
from cbir.models.runtime import best_precision, open_session

_START, _END = 49406, 49407


class Proposals(NamedTuple):
    """boxes: (n, 4) fractions. vectors: (n, 512). objectness: (n,) logits."""

    boxes: np.ndarray
    vectors: np.ndarray
    objectness: np.ndarray


class Detector:
    """`encoder` is the preset's, which reads words too. `threads` is per call; 0 means every core."""

    def __init__(
        self,
        encoder: Encoder,
        threads: int = 1,
        precision: Precision | None = None,
        folder: str | os.PathLike[str] | None = None,
    ) -> None:
        self._encoder, self._threads = encoder, threads
        self._directory = checkpoints.prepare_detector(precision or best_precision(), folder)

    @cached_property
    def _vision_graph(self) -> InferenceSession:
        return open_session(self._directory / "vision.onnx", self._threads)

    @cached_property
    def _text_graph(self) -> InferenceSession:
        return open_session(self._directory / "text.onnx", self._threads)

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        files = (str(self._directory / name) for name in DETECTOR.other_files)
        return Tokenizer(models.BPE(*files, end_of_word_suffix="</w>", unk_token="<|endoftext|>")).compile()

    def words(self, text: str) -> Words:
        return Words(self._encoder.text(phrase(text)), self._text(text))

    def _text(self, text: str) -> np.ndarray:
        pieces = re.findall(r"[^\W\d_]+|\d|[^\w\s]+", text.lower())
        ids = [_START, *(each for piece in pieces for each in self._tokenizer.encode(piece).ids)]
        ids = [*ids[: OWL_TEXT_LENGTH - 1], _END]
        padded = np.array([ids + [0] * (OWL_TEXT_LENGTH - len(ids))], np.int64)
        vector = self._text_graph.run(None, {"ids": padded})[0][0, len(ids) - 1]
        return vector / np.linalg.norm(vector)

    def propose(self, pixels: np.ndarray) -> Proposals:
        """A box for each patch of (h, w, 3) uint8.

        The model was trained on padded squares, and stretching its positions spoils its boxes. So a
        picture fills the top left of the square, and the padding is left out. A large one is squashed.
        """
        height, width = pixels.shape[:2]
        scale = max(1, OWL_CELLS * OWL_PATCH / max(width, height)) / OWL_PATCH
        across, down = (min(OWL_CELLS, max(1, round(side * scale))) for side in (width, height))
        sized = Image.fromarray(pixels).resize(
            (across * OWL_PATCH, down * OWL_PATCH), Image.Resampling.BICUBIC
        )
        patches = (
            np.asarray(sized)
            .reshape(down, OWL_PATCH, across, -1)
            .swapaxes(1, 2)
            .reshape(1, down * across, -1)
        )
        cells = np.arange(OWL_CELLS**2).reshape(OWL_CELLS, OWL_CELLS)[:down, :across].reshape(1, -1)
        classes, shapes = self._vision_graph.run(None, {"patches": patches, "cells": cells})
        centres, sizes = np.split(
            (1 + np.tanh(shapes[0] / 2)) / 2 * np.tile([OWL_CELLS / across, OWL_CELLS / down], 2), 2, axis=1
        )
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
        vectors, shift, gain = np.split(classes[0], [-2, -1], axis=1)
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        gain = np.where(gain > 0, gain + 1, np.exp(np.minimum(gain, 0)))
        # The model has no output for objectness. Its best fit to such words as "object" stands for one.
        objectness = ((vectors @ general_nouns().T + shift) * gain).max(axis=1)
        return Proposals(boxes.astype(np.float32), vectors, objectness)
