"""Read the frames of a video with FFmpeg, which is given the one open file and can open nothing else."""

import hashlib
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from cbir.core.errors import UnreadableImage
from cbir.decoding import shots
from cbir.decoding.frame import Frame
from cbir.decoding.light import from_code_points
from cbir.decoding.orientation import turned, turned_size
from cbir.decoding.raster import Raster
from cbir.decoding.signatures import HEAD_BYTES, VIDEOS, sniff
from cbir.decoding.sizes import Allowance, Size

_MOST_PIXELS = 8192 * 4352
_MOST_MISSING = 0.1
_UNSPECIFIED, _HD_ROWS = 2, 720
_SEEKS_BACK = (0, 2, 15)
# By the signs of a, b, c and d in the display matrix.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


def _av() -> Any:
    try:
        import av
    except ImportError as error:
        reason = "video needs the `video` extra: install cbir[video], or the av package"
        raise UnreadableImage(reason, passing=True) from error
    return av


@contextmanager
def _opened(file: BinaryIO) -> Iterator[Any]:
    """The demuxer is named, so that no playlist is ever taken for one; and no protocol is allowed."""
    av = _av()
    file.seek(0)
    demuxer = VIDEOS[sniff(file.read(HEAD_BYTES)) or ""]
    file.seek(0)
    options = {"protocol_whitelist": "none", "export_xmp": "1", "max_pixels": str(_MOST_PIXELS)}
    try:
        with av.open(file, "r", format=demuxer, options=options) as container:
            yield container
    except av.MemoryError:
        raise
    except av.FFmpegError as error:  # Some are OSErrors, which would be blamed on the drive.
        raise ValueError("FFmpeg cannot read it") from error


class Track:
    """Reads a container's first video track. Frames that no other needs are read only with `every_frame`."""

    def __init__(self, container: Any, every_frame: bool = False) -> None:
        cover = _av().stream.Disposition.attached_pic
        tracks = [each for each in container.streams.video if not each.disposition & cover]
        if not tracks:
            raise UnreadableImage("it has no video track: exclude it, if it is only sound")
        self._container, self.stream = container, tracks[0]
        if not (codec := self.stream.codec_context):
            raise UnreadableImage("its video codec is not one that cbir reads: convert it to H.264")
        self._origin = (container.start_time or 0) / 1e6
        codec.options = {"max_pixels": str(_MOST_PIXELS)}
        self.length: float = (container.duration or 0) / 1e6
        self.rate = float(self.stream.average_rate or self.stream.guessed_rate or 1)
        codec.skip_frame = "DEFAULT" if every_frame else "NONREF"
        codec.thread_type, codec.thread_count = "AUTO", 2

    def frames(self) -> Iterator[tuple[float, Any]]:
        """Yield the frames from the next key frame on, with a player's times. Raise at last if many fail.

        The packets say where key frames are. Old decoders never do, and a trimmed file hides its first one.
        """
        packets = failed = shown = 0
        end, began, damage = 0.0, False, _av().InvalidDataError
        for packet in self._container.demux():
            if packet.pts is not None:
                end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not self.stream or not (began := began or packet.is_keyframe):
                continue
            packets += 1
            try:
                decoded = packet.decode()
            except damage:
                failed, decoded = failed + 1, []
            for frame in decoded:
                failed += frame.is_corrupt
                if (stamp := frame.best_effort_timestamp) is not None and not frame.is_corrupt:
                    shown += 1
                    yield max(0.0, round(float(stamp * self.stream.time_base) - self._origin, 3)), frame
        if not shown or failed > _MOST_MISSING * packets or end + 0.5 < (1 - _MOST_MISSING) * self.length:
            raise EOFError("frames are missing")

    def frame_at(self, time: float) -> Any:
        """Some containers have no index, and a seek in them lands late."""
        for back in (*_SEEKS_BACK, time + 1):
            self._container.seek(round((self._origin + time - back) * 1e6) + 1000)
            with suppress(EOFError):
                for count, (found, frame) in enumerate(self.frames()):
                    if found == time or (found > time and (count or back > time)):
                        return frame
                    if found > time:
                        break
        raise EOFError("there is no such frame")

    def grey(self, frame: Any, size: Size) -> np.ndarray:
        """Return a frame's brightness, upright and at this size."""
        orientation = _orientation(frame)
        small = frame.reformat(*turned_size(size, orientation), "gray", interpolation="AREA", threads=1)
        return np.asarray(turned(Image.fromarray(small.to_ndarray()), orientation))

    def reduced(self, frame: Any, allowance: Allowance) -> Frame:
        size = max(1, round(frame.width * (self.stream.sample_aspect_ratio or 1))), frame.height
        target = allowance.target(size, 16 * frame.width * frame.height)
        convert = from_code_points(frame.color_primaries, frame.color_trc)
        # Players take untagged HD for BT.709, and FFmpeg takes it for BT.601.
        matrix = "ITU709" if frame.colorspace == _UNSPECIFIED and frame.height >= _HD_ROWS else None
        samples = frame.reformat(
            *target,
            "rgb48le" if convert else "rgb24",
            src_colorspace=matrix,
            interpolation=_scaling(),
            threads=1,
        ).to_ndarray()
        small = Raster.of(samples, np.iinfo(samples.dtype).max, convert).reduce(target)
        essence = hashlib.sha256(b"frame" + small.essence).digest()
        return replace(small, size=size, essence=essence, orientation=_orientation(frame))


def _scaling() -> Any:
    """The same pixels on every processor."""
    ways = _av().video.reformatter.Interpolation
    return ways.BICUBIC | ways.ACCURATE_RND | ways.BITEXACT | ways.FULL_CHR_H_INT


def _orientation(frame: Any) -> int:
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = (int(np.sign(round(each / 2**16))) for each in struct.unpack_from("=5i", bytes(matrix)))
    return _ORIENTATIONS.get((a, b, c, d), 1)


def _sketch(frame: Any) -> np.ndarray:
    return frame.reformat(32, 18, "rgb24", interpolation="AREA", threads=1).to_ndarray()


@contextmanager
def whole_track(file: BinaryIO) -> Iterator[Track]:
    with _opened(file) as container:
        yield Track(container, every_frame=True)


def read_frames(file: BinaryIO, allowance: Allowance) -> Iterator[tuple[float, Frame]]:
    """The frames worth keeping, with their times."""
    with _opened(file) as container:
        track = Track(container)
        for time, frame in shots.chosen(track.frames(), _sketch):
            yield time, track.reduced(frame, allowance)


def read_video(file: BinaryIO, allowance: Allowance, time: float | None) -> Frame:
    """The frame at a time, or else the first that is kept."""
    with _opened(file) as container:
        track = Track(container)
        frame = next(shots.chosen(track.frames(), _sketch))[1] if time is None else track.frame_at(time)
        return track.reduced(frame, allowance)


def read_tags(file: BinaryIO) -> dict[str, str]:
    """The container's, with the length in seconds as `duration`."""
    with _opened(file) as container:
        tags = {name.lower(): value for name, value in container.metadata.items()}
        return tags | {"duration": str((container.duration or 0) / 1e6)}


def data_packets(file: BinaryIO) -> list[tuple[int, int]]:
    """Where the tracks that are neither pictures nor sound lie in an MP4 file."""
    with _opened(file) as container:
        others = [each for each in container.streams if each.type not in ("video", "audio")]
        return [(entry.pos, entry.pos + entry.size) for each in others for entry in each.index_entries]
