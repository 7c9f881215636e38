"""How long 32 seconds of 1080p take to index: python -m benchmarks.video [--preset classic]

The clip is four seconds of a pan with sensor noise, repeated, so it has a cut every four seconds.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from PIL import Image

from indexer import index_folders

RATE, SHOT, REPEATS = 30, 4, 8
CLIPS = {
    "H.264, 16 Mbit/s": ("libx264", "yuv420p", 16_000_000, {"preset": "veryfast"}),
    "HEVC, 10 bits, 9 Mbit/s": ("libx265", "yuv420p10le", 9_000_000, {"preset": "ultrafast"}),
}


def make(path, codec, layout, bits, options):
    scene = Image.open(Path(__file__).parent.parent / "sample_images/originals/pagoda.jpg")
    scene, noise = (
        np.asarray(scene.resize((2400, 1080))) // 8 * 7,
        np.random.default_rng(0).integers(0, 9, (1200, 1920, 1), np.uint8),
    )
    with av.open(path, "w") as out:
        stream = out.add_stream(codec, RATE, options)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt, encoder.bit_rate = 1920, 1080, layout, bits
        frames = (scene[:, 4 * i :][:, :1920] + noise[i * 37 % 120 :][:1080] for i in range(RATE * SHOT))
        packets = [
            each for pixels in frames for each in stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24"))
        ]
        packets += stream.encode()
        for repeat in range(REPEATS):
            for packet in packets:
                copy, later = av.Packet(bytes(packet)), round(repeat * SHOT / packet.time_base)
                copy.pts, copy.dts, copy.time_base = packet.pts + later, packet.dts + later, packet.time_base
                copy.stream, copy.is_keyframe = stream, packet.is_keyframe
                out.mux(copy)


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="standard")
    preset = parser.parse_args().preset
    for name, recipe in CLIPS.items():
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "clips")).mkdir()
            make(folder / "clip.mp4", *recipe)
            cpu, start = cpu_seconds(), time.monotonic()
            summary = index_folders([folder], Path(scratch, "store"), preset=preset, workers=1, detail=False)
            assert summary.images == 1
            print(f"{name}: {cpu_seconds() - cpu:.1f} s of CPU, {time.monotonic() - start:.1f} s in all")
