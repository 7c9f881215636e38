"""Paths that name one frame of a video."""

from typing import Self


class Moment(str):
    """A video's path, and a `time` in it. So whatever takes a hit's path gets the frame that was found."""

    time: float

    def __new__(cls, path: str, time: float = 0) -> Self:
        moment = super().__new__(cls, path)
        moment.time = time
        return moment


def at(path: str, time: float | None) -> str:
    return path if time is None else Moment(path, time)


def time_of(path: object) -> float | None:
    return path.time if isinstance(path, Moment) else None
