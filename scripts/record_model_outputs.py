"""Record what `transformers` makes of a picture and some words, for tests/models/test_models.py.

Needs torch, transformers, sentencepiece and protobuf, which cbir itself does without.
"""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer

RECORDED = Path(__file__).parent.parent / "tests" / "models" / "recorded"
SIGLIP, DINO = "google/siglip-base-patch16-224", "facebook/dinov2-small"
TEXTS = ["a cup of coffee", "Two RED bicycles, near the café!"]
EVERY = 16
"""One patch in so many is kept."""


def main() -> None:
    picture = Image.open(RECORDED / "picture.png").convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)

    def normalised(mean: list[float], spread: list[float]) -> torch.Tensor:
        return torch.tensor((np.asarray(picture) / 255 - mean) / spread).permute(2, 0, 1)[None].float()

    siglip = AutoModel.from_pretrained(SIGLIP)
    standard = siglip.vision_model(normalised([0.5] * 3, [0.5] * 3))
    fast = AutoModel.from_pretrained(DINO)(normalised([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
    ids = AutoTokenizer.from_pretrained(SIGLIP)(TEXTS, padding="max_length", return_tensors="pt").input_ids
    outputs = {
        "standard_pooled": standard.pooler_output[0],
        "standard_patches": standard.last_hidden_state[0, ::EVERY],
        "fast_pooled": fast.pooler_output[0],
        "fast_patches": fast.last_hidden_state[0, 1::EVERY],
        "text_vectors": siglip.text_model(ids).pooler_output,
    }
    arrays = {name: value.detach().numpy().astype(np.float16) for name, value in outputs.items()}
    np.savez_compressed(RECORDED / "outputs.npz", texts=TEXTS, every=EVERY, **arrays)


if __name__ == "__main__":
    main()
