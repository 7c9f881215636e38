"""Which frames are kept of a video, and what they look like."""

import av
import numpy as np
import pytest

from cbir.core.errors import UnreadableImage
from cbir.core.moments import Moment
from cbir.decoding.decode import decode, decode_all
from cbir.decoding.shots import chosen
from tests.archive import shots, still, video


def error(picture, pixels):
    return np.abs(picture.pixels.astype(int) - pixels).mean()


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *(("a.mp4", "libx264"), ("a.mov", "libx265"), ("a.mkv", "libx264"), ("a.webm", "libvpx")),
        *(("a.avi", "mpeg4"), ("a.m2ts", "libx264"), ("a.ts", "libx264"), ("a.mpg", "mpeg2video")),
        *(("a.wmv", "wmv2"), ("a.flv", "flv")),
    ],
)
def test_each_shot_has_a_frame_that_can_be_read_again(tmp_path, name, codec):
    path = str(video(tmp_path / name, shots(1, 0.6, 1.2, rate=25), codec, rate=25))
    kept = list(decode_all(path))
    assert np.searchsorted([1, 1.6], [time for time, _ in kept]).tolist() == [0, 1, 2]
    assert [decode(Moment(path, time)).digest for time, _ in kept] == [each.digest for _, each in kept]
    assert decode(path).digest == kept[0][1].digest


def test_a_long_shot_has_a_frame_every_few_seconds(tmp_path):
    times = [time for time, _ in decode_all(str(video(tmp_path / "a.mp4", [still(0)] * 130)))]
    assert len(times) == 4 and all(4 <= gap < 4.6 for gap in np.diff(times))


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_frames_are_upright(tmp_path, degrees, mirrored):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    picture = decode(video(tmp_path / "a.mp4", [still(0)] * 5, prepare=turn))
    shown = np.rot90(still(0), degrees // 90)
    assert error(picture, shown[:, ::-1] if mirrored else shown) < 4


def test_pixels_that_are_not_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = 2

    picture = decode(video(tmp_path / "a.mp4", [still(0)] * 5, prepare=widen))
    assert (picture.width, picture.height) == (512, 192)


def test_hdr_is_tone_mapped(tmp_path):
    def describe(stream):
        codec = stream.codec_context
        codec.pix_fmt = "yuv420p10le"
        codec.color_primaries, codec.color_trc, codec.colorspace, codec.color_range = 9, 16, 9, 1

    to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    signal = still(1) / 255
    light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4) @ to_2020.T
    power = (light * 203 / 10_000) ** 0.1593017578125
    pq = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    frame = av.VideoFrame.from_ndarray(np.rint(pq * 65535).astype(np.uint16), "rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")
    assert error(decode(video(tmp_path / "a.mov", [frame], prepare=describe)), still(1)) < 7


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})]
)
def test_half_a_video_is_damaged(tmp_path, name, options):
    whole = video(tmp_path / name, shots(2, 2, 2), **options).read_bytes()
    with pytest.raises(UnreadableImage, match="truncated or damaged") as caught:
        list(decode_all(whole[: len(whole) // 2]))
    assert not caught.value.passing


def test_a_playlist_is_not_followed(tmp_path):
    video(tmp_path / "real.mp4", shots(1))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    with pytest.raises(UnreadableImage, match="not an image"):
        decode(tmp_path / "list.mp4")


@pytest.mark.parametrize(
    ("name", "codec", "layout"), [("a.avi", "msvideo1", "rgb555le"), ("a.mov", "qtrle", "rgb24")]
)
def test_a_codec_that_flags_no_key_frame_is_read(tmp_path, name, codec, layout):
    def prepare(stream):
        stream.codec_context.pix_fmt = layout

    path = str(video(tmp_path / name, shots(0.6, 0.6), codec, prepare=prepare))
    kept = list(decode_all(path))
    assert len(kept) == 2 and decode(Moment(path, kept[1][0])).digest == kept[1][1].digest


@pytest.mark.parametrize("key_frames_apart", [25, 250])
def test_a_video_that_was_trimmed_without_encoding_is_read_from_its_start(tmp_path, key_frames_apart):
    def prepare(stream):
        stream.codec_context.gop_size = key_frames_apart
        stream.codec_context.options = {"sc_threshold": "0"}

    # As `ffmpeg -ss 0.5 -i a.mp4 -c copy` does, this keeps the key frame and hides it with an edit list.
    whole, path = video(tmp_path / "a.mp4", shots(1.5, 1, 1), prepare=prepare), str(tmp_path / "b.mp4")
    with av.open(whole) as source, av.open(path, "w") as out:
        stream = out.add_stream_from_template(source.streams.video[0])
        for packet in (each for each in source.demux() if each.size):
            cut = round(0.5 / packet.time_base)
            packet.stream, packet.pts, packet.dts = stream, packet.pts - cut, packet.dts - cut
            out.mux(packet)
    kept = list(decode_all(path))
    assert np.searchsorted([1, 2], [time for time, _ in kept], "right").tolist() == [0, 1, 2]
    assert [decode(Moment(path, time)).digest for time, _ in kept] == [each.digest for _, each in kept]


@pytest.mark.parametrize("seed", range(4))
def test_a_time_lapse_keeps_at_most_40_frames_a_minute_and_covers_its_length(seed):
    random = np.random.default_rng(seed)
    greys = random.integers(0, 256, 1800).repeat(seed + 2)[:1800]
    times = np.array(
        [time for time, _ in chosen(zip(np.arange(1800) / 10, greys, strict=True), np.atleast_1d)]
    )
    assert (np.searchsorted(times, times + 60) - np.arange(len(times))).max() <= 40
    assert times[-1] > 170 and np.diff(times).max() < 8
