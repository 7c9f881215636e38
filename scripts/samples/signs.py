"""Small things for the samples: signs, drawn here, that stand in wide landscapes; and a video of some."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance

Box = tuple[float, float, float, float]
Scene = tuple[Image.Image, list[tuple[str, Box]]]

WIDE = (1024, 683)
_RED, _BLUE, _WHITE, _DARK = "#c8202a", "#1c56b0", "#f2f0ea", "#22201e"
_VIDEO, _RATE, _SHOT_SECONDS = (768, 432), 12, 2


def _face(label: str) -> Image.Image:
    draw = ImageDraw.Draw(face := Image.new("RGBA", (200, 200)))
    if label == "warning sign":
        draw.polygon([(100, 0), (200, 185), (0, 185)], _RED)
        draw.polygon([(100, 46), (162, 163), (38, 163)], _WHITE)
        draw.rectangle((92, 85, 108, 130), _DARK)
        draw.ellipse((91, 138, 109, 156), _DARK)
    elif label == "no entry sign":
        draw.ellipse((0, 0, 199, 199), _RED, _WHITE, 7)
        draw.rectangle((32, 82, 168, 118), _WHITE)
    elif label == "arrow sign":
        draw.ellipse((0, 0, 199, 199), _BLUE, _WHITE, 7)
        draw.polygon([(35, 85), (110, 85), (110, 52), (172, 100), (110, 148), (110, 115), (35, 115)], _WHITE)
    else:
        draw.rounded_rectangle((0, 0, 199, 199), 20, _BLUE, _WHITE, 7)
        draw.polygon([(28, 155), (80, 55), (112, 112), (132, 85), (172, 155)], _WHITE)
    return face


def with_signs(view: Image.Image, labels: Sequence[str], rng: random.Random) -> Scene:
    """Draw each sign on a post, in a column of its own, to fill about a thousandth of the picture."""
    found, room = [], WIDE[0] // max(1, len(labels))
    for column, label in enumerate(labels):
        face = _face(label).rotate(rng.uniform(-7, 7), Image.Resampling.BICUBIC, expand=True)
        height = rng.randint(25, 34)
        width = round(height * rng.uniform(0.85, 1))
        face = face.crop(face.getbbox()).resize((width, height), Image.Resampling.LANCZOS)
        x, y = column * room + rng.randint(60, room - 90), round(WIDE[1] * rng.uniform(0.58, 0.8))
        post = x + width // 2, y + height // 2, x + width // 2, y + round(2.8 * height)
        ImageDraw.Draw(view).line(post, "#77746e", 3)
        view.paste(ImageEnhance.Brightness(face).enhance(rng.uniform(0.75, 1)), (x, y), face)
        found.append((label, (x / WIDE[0], y / WIDE[1], (x + width) / WIDE[0], (y + height) / WIDE[1])))
    return view, found


def _pan(scene: Image.Image) -> Iterator[np.ndarray]:
    height = WIDE[0] * 0.96 * _VIDEO[1] / _VIDEO[0]
    for left in np.linspace(0, 0.04 * WIDE[0], _RATE * _SHOT_SECONDS):
        box = left, WIDE[1] - height, min(WIDE[0], left + 0.96 * WIDE[0]), WIDE[1]
        yield np.asarray(scene.resize(_VIDEO, Image.Resampling.BICUBIC, box))


def write_video(path: Path, shots: Sequence[Image.Image], tags: dict[str, str]) -> None:
    with av.open(path, "w", options={"movflags": "faststart"}) as out:
        out.metadata.update(tags)
        stream = out.add_stream("libx264", _RATE, {"crf": "28"}, width=_VIDEO[0], height=_VIDEO[1])
        for pixels in (each for shot in shots for each in _pan(shot)):
            out.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        out.mux(stream.encode())
