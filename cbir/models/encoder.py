"""A preset's model, ready to run. Safe to share between threads."""

import os
from functools import cached_property

import numpy as np
from onnxruntime import InferenceSession
from tokenizers import CompiledTokenizer, Tokenizer

from cbir.core.presets import Preset
from cbir.models import checkpoints
from cbir.models.inputs import TEXT_LENGTH, squashed
from cbir.models.precision import Precision
from cbir.models.runtime import best_precision, open_session

_END_OF_TEXT = 1


class Encoder:
    """`threads` is per call; 0 means every core. Each graph loads when it is first used."""

    def __init__(
        self,
        preset: Preset,
        threads: int = 1,
        precision: Precision | None = None,
        folder: str | os.PathLike[str] | None = None,
    ) -> None:
        self._threads = threads
        self._directory = checkpoints.prepare(preset, precision or best_precision(), folder)

    @cached_property
    def _vision(self) -> InferenceSession:
        return open_session(self._directory / "vision.onnx", self._threads)

    @cached_property
    def _text(self) -> InferenceSession:
        return open_session(self._directory / "text.onnx", self._threads)

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        return Tokenizer.from_file(str(self._directory / checkpoints.TOKENIZER)).compile()

    def image(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(h, w, 3) uint8 to the picture's vector (width,) and its patches' (grid x grid, width)."""
        pooled, patches = self._vision.run(None, {"pixels": squashed(pixels)})
        return pooled.ravel(), patches[0]

    def text(self, words: str) -> np.ndarray:
        """(2, width): a vector to compare with pictures', and one to compare with patches'.

        Words past the model's 64 tokens are dropped.
        """
        ids = list(self._tokenizer.encode(words).ids)[:-1][: TEXT_LENGTH - 1]
        padded = np.array([ids + [_END_OF_TEXT] * (TEXT_LENGTH - len(ids))], np.int64)
        return np.reshape(self._text.run(None, {"ids": padded}), (2, -1))
