"""A served video holds pictures and sound, and nothing else."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest

from cbir.decoding.decode import decode_all
from cbir.decoding.unplaced import Unplaced
from tests.archive import shots, video

SECRETS = [b"latitude: 47.5", b"Above our house", b"Garden camera", b"Over the school"]


def drone_video(folder, name, codec, **options):
    """It has a title, a named track, a chapter, and a position in its subtitles for every frame."""
    (folder / "a.vtt").write_text(
        "WEBVTT\n"
        + "".join(f"\n00:0{i / 10:.3f} --> 00:0{i / 10 + 0.1:.3f}\nlatitude: 47.5{i}\n" for i in range(20))
    )
    plain = video(folder / f"plain-{name}", shots(1, 1), codec)
    with (
        av.open(plain) as pictures,
        av.open(folder / "a.vtt") as words,
        av.open(folder / name, "w", options=options) as out,
    ):
        out.metadata["title"] = "Above our house"
        streams = {
            each.streams[0].type: out.add_stream_from_template(each.streams[0]) for each in (pictures, words)
        }
        streams["video"].metadata["title"] = "Garden camera"
        out.set_chapters(
            [
                {
                    "id": 1,
                    "start": 0,
                    "end": 1,
                    "time_base": Fraction(1),
                    "metadata": {"title": "Over the school"},
                }
            ]
        )
        for packet in (each for source in (words, pictures) for each in source.demux() if each.size):
            packet.stream = streams[packet.stream.type]
            out.mux(packet)
    return (folder / name).read_bytes()


@pytest.mark.parametrize("options", [{"cluster_time_limit": "300"}, {"live": "1"}])
@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "libx264"), ("a.webm", "libvpx")])
def test_matroska_loses_its_subtitles_and_titles_in_every_range(tmp_path, name, codec, options):
    original = drone_video(tmp_path, name, codec, **options)
    playable = Unplaced(io.BytesIO(original))
    served = playable.read(0, playable.length)
    assert [(each in original, each in served) for each in SECRETS] == [(True, False)] * len(SECRETS)
    assert [each.digest for _, each in decode_all(served)] == [
        each.digest for _, each in decode_all(original)
    ]
    for start, end in np.sort(np.random.default_rng(0).integers(0, len(served), (30, 2))).tolist():
        assert playable.read(start, end) == served[start:end]
