"""Every group of duplicates in a collection, or between two of its folders. It only reports."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import chain, product
from typing import TYPE_CHECKING

import numpy as np

from cbir.core.errors import InvalidInput, NotFound, UnreadableImage
from cbir.decoding.decode import decode
from cbir.decoding.placeholders import is_placeholder
from cbir.duplicates import edits, evidence, videos
from cbir.duplicates.compared import Compared
from cbir.duplicates.copies import Duplicates
from cbir.duplicates.groups import KINDS, Group, Kind
from cbir.duplicates.neighbours import neighbours
from cbir.duplicates.origins import Judges, original
from cbir.images import Images
from cbir.metadata.values import kind_of
from cbir.ranking.threads import one_thread
from cbir.storage import files, stock
from cbir.storage.database import Database
from cbir.storage.files import Filter, PathLike
from cbir.storage.stock import Stocked

if TYPE_CHECKING:
    from scipy.cluster.hierarchy import DisjointSet

_BURST_SECONDS = 3
_Family = tuple[Stocked, ...]
"""These files stand as one in a wider group, where the first represents them."""


class Sweep:
    """Copies are gathered first, and only the best of them goes on to be compared with other pictures."""

    def __init__(
        self,
        db: Database,
        images: Images,
        copies: Duplicates,
        folder: PathLike | None,
        against: PathLike | None,
    ) -> None:
        self._db, self._copies = db, copies
        self._sides = [_filter(db, folder), *([] if against is None else [_filter(db, against)])]
        if self._sides[1:] == self._sides[:1]:
            raise InvalidInput("Name two different folders to compare.")
        self._view = lru_cache(1000)(
            lambda picture: edits.View(edits.grey(decode(images.thumbnail(picture)).pixels))
        )
        self._read = lru_cache(16)(lambda path: Compared.of(path, edits.COMPARED_SIDE))
        self._judges, self._found = Judges(self._view), list[Group]()
        self._shared: set[int] = set()  # Files with different bytes hold these pictures.

    @one_thread
    def groups(self, on_progress: Callable[[int, int], object]) -> list[Group]:
        db = self._db
        ids = [np.unique(np.array(stock.stills(db, side), np.int64)) for side in self._sides]
        resized, pairs = self._copies.groups(np.unique(np.concatenate(ids))), self._candidates(ids)
        held = self._on_disk({*stock.repeated_or_videos(db), *resized, *chain(*pairs)})
        forms = Counter(picture for picture, _ in {(each.id, each.content) for each in held})
        self._shared = {picture for picture, count in forms.items() if count > 1}
        families = self._merged("exact", self._exact(held))
        families = self._merged("metadata", _gathered(families, lambda file: self._own_key(file) or file.id))
        stills = [family for family in families if not family[0].is_video]
        alike = _gathered(stills, lambda file: self._own_key(file) or resized.get(file.id, [file.id])[0])
        alike += _copied_videos([family for family in families if family[0].is_video], self._view)
        families = self._merged("resized", chain(*map(_by_moment, alike)))
        self._relate([family for family in families if not family[0].is_video], pairs, on_progress)
        return sorted(self._found, key=lambda group: (KINDS.index(group.kind), -group.spare, group.files))

    def _exact(self, held: list[Stocked]) -> list[list[_Family]]:
        """Gather the files that have the same bytes, or the same pixels and nothing else."""
        found = defaultdict[Hashable, list[_Family]](list)
        for members in _gathered([(each,) for each in held], lambda file: file.content):
            file = members[0][0]
            is_bare = file.id in self._shared and not self._own_key(file) and evidence.is_bare(file.path)
            found[file.id if is_bare else file.content] += members
        return list(found.values())

    def _own_key(self, file: Stocked) -> bytes | None:
        """Return a key that only the same bytes share, for a file that its picture does not stand for."""
        # An older cbir gave some different files one picture.
        if file.outdated and file.id in self._shared and not file.is_video:
            with suppress(UnreadableImage):
                read = self._read(file.path)
                if read.hides_more or read.alpha is not None:
                    return file.content
        return file.content if file.is_video or _is_raw(file) else None

    def _merged(self, kind: Kind, gathered: Iterable[list[_Family]]) -> list[_Family]:
        """Report each set of families as a group, and return it as one family that its original leads."""
        merged = []
        for members in gathered:
            members.sort(key=lambda family: _rank(family[0]))
            is_reported = len(members) > 1 and self._spans(chain(*members))
            firsts = [family[0] for family in members]
            leader, is_sure = self._leader(kind, firsts) if is_reported else (firsts[0], False)
            members.sort(key=lambda family: family[0] != leader)
            merged.append(tuple(chain(*members)))
            if is_reported:
                # Between two folders every file is listed, since each is a leak.
                entries = list(merged[-1]) if self._sides[1:] else [family[0] for family in members]
                self._found.append(Group(kind, entries, _spare(entries), leader.path if is_sure else None))
        return merged

    def _leader(self, kind: Kind, files: list[Stocked]) -> tuple[Stocked, bool]:
        """Every frame of a burst is an original, and files with the same bytes cannot be told apart."""
        distinct = sorted({each.content: each for each in reversed(files)}.values(), key=_rank)
        judges = {"edited": self._judges.edits, "pair": _raw_one}
        return original(distinct[:1] if kind == "burst" else distinct, judges.get(kind, self._judges.copies))

    def _candidates(self, ids: list[np.ndarray]) -> set[tuple[int, int]]:
        pairs = {*stock.successive(self._db, _BURST_SECONDS), *stock.namesakes(self._db)}
        for one, other in zip(ids, ids[::-1], strict=True):
            if len(one) and len(other):
                pairs.update(neighbours(self._db, one, other), self._copies.prints.turned(one))
        return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}

    def _on_disk(self, ids: set[int]) -> list[Stocked]:
        """Return the unchanged files of some pictures. A file with several names comes once on a side."""
        found: dict[Hashable, Stocked] = {}
        held = {each for side in self._sides for each in stock.holding(self._db, sorted(ids), side)}
        for file in sorted(held, key=_rank):
            with suppress(OSError):
                status = os.stat(file.path)
                if files.picture_at(self._db, file.path) and not is_placeholder(status):
                    found.setdefault((self._side(file), file.content, _identity(file.path, status)), file)
        return list(found.values())

    def _side(self, file: Stocked) -> int:
        """Where one folder is in the other, its files are its own."""
        starts = [os.path.join(side.folder or b"", b"") for side in self._sides]
        return max(
            (len(start), i) for i, start in enumerate(starts) if os.fsencode(file.path).startswith(start)
        )[1]

    def _spans(self, held: Iterable[Stocked]) -> bool:
        return len(set(map(self._side, held))) == len(self._sides)

    def _relate(
        self, families: list[_Family], pairs: set[tuple[int, int]], on_progress: Callable[[int, int], object]
    ) -> None:
        """Report the edits, RAW pairs and bursts."""
        holding = defaultdict(set)
        for i, family in enumerate(families):
            for each in family:
                holding[each.id].add(i)
        both = chain(pairs, ((picture, picture) for picture in holding))
        links = sorted(
            {(min(two), max(two)) for a, b in both for two in product(holding.get(a, ()), holding.get(b, ()))}
        )
        links = [(i, j) for i, j in links if i != j and self._spans(families[i] + families[j])]
        joined = {kind: _disjoint(range(len(families))) for kind in KINDS[KINDS.index("edited") :]}
        for done, (i, j) in enumerate(links):
            on_progress(done, len(links))
            if not joined["edited"].connected(i, j) and (
                kind := self._relation(families[i][0], families[j][0])
            ):
                joined[kind].merge(i, j)
        for kind, sets in joined.items():
            self._merged(kind, ([families[i] for i in members] for members in sets.subsets()))

    def _relation(self, one: Stocked, other: Stocked) -> Kind | None:
        views, gap = (self._view(one.id), self._view(other.id)), _seconds_between(one, other)
        if (placed := edits.placing(*views)) is None:
            return None
        is_close = _stem(one) == _stem(other) or (gap is not None and gap <= _BURST_SECONDS)
        if not (is_close or edits.may_be_edit(*views, placed)):
            return None
        try:
            first, second = self._read(one.path), self._read(other.path)
        except UnreadableImage:
            return None
        seen = edits.overlay(first.pixels, second.pixels, views, placed)
        if _is_raw(one) != _is_raw(other):
            namesakes = _stem(one) == _stem(other)
            return "pair" if not gap and (seen.is_edit or (namesakes and seen.is_retake)) else None
        same_size = (one.width, one.height) == (other.width, other.height)
        if gap is not None and same_size and seen.is_retake and (gap or seen.has_moved or not seen.is_edit):
            return "burst" if gap <= _BURST_SECONDS else None
        return "edited" if seen.is_edit and first.may_be_version_of(second) else None


def _filter(db: Database, folder: PathLike | None) -> Filter:
    if folder is None:
        return files.ALL
    if not files.any_below(db, stored := files.stored_folder(db, folder)):
        raise NotFound(f"No indexed picture lies below {os.fspath(folder)}; add it with `cbir index`.")
    return Filter(stored)


def _is_raw(file: Stocked) -> bool:
    return kind_of(file.path, file.is_video) == "raw"


def _stem(file: Stocked) -> str:
    return os.path.splitext(os.path.basename(file.path))[0]


def _seconds_between(one: Stocked, other: Stocked) -> float | None:
    """Return the time between two files by one camera's clock, if both show it."""
    # A file's name, or a converted video, may give the time at which the copy was made.
    if "name" in (one.taken_from, other.taken_from) or (one.is_video and not one.camera):
        return None
    if one.camera != other.camera or not (one.taken and other.taken and one.taken[17:] and other.taken[17:]):
        return None
    return abs(datetime.fromisoformat(one.taken) - datetime.fromisoformat(other.taken)).total_seconds()


def _raw_one(one: Stocked, other: Stocked) -> Stocked | None:
    return None if _is_raw(one) == _is_raw(other) else max(one, other, key=_is_raw)


def _rank(file: Stocked) -> tuple[object, ...]:
    """Order files by how likely each is to be the original. This alone never names one."""
    age = not file.taken, file.mtime_ns
    return (
        os.path.islink(file.path),
        not _is_raw(file),
        -file.area,
        age,
        -file.size,
        len(file.path),
        file.path,
    )


def _disjoint[T](items: Iterable[T]) -> DisjointSet:
    from scipy.cluster.hierarchy import DisjointSet  # It is slow to import, and no search needs it.

    return DisjointSet(items)


def _gathered(families: list[_Family], key: Callable[[Stocked], Hashable]) -> list[list[_Family]]:
    found = defaultdict(list)
    for family in families:
        found[key(family[0])].append(family)
    return list(found.values())


def _copied_videos(families: list[_Family], view: Callable[[int], edits.View]) -> list[list[_Family]]:
    joined = _disjoint(firsts := [family[0] for family in families])
    for one, other in videos.candidates(firsts, view):
        if not joined.connected(one, other) and videos.are_copies(one, other):
            joined.merge(one, other)
    return _gathered(families, joined.__getitem__)


def _by_moment(families: list[_Family]) -> Iterator[list[_Family]]:
    """Part the files that one camera took at different times, however still the scene was."""
    families = sorted(families, key=lambda family: _rank(family[0]))
    while families:
        later = {each for each in families if _seconds_between(families[0][0], each[0])}
        yield [each for each in families if each not in later]
        families = [each for each in families if each in later]


def _identity(path: str, status: os.stat_result) -> Hashable:
    """Links and bind mounts give one file several names. Some network drives give no file a number."""
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _spare(entries: list[Stocked]) -> int:
    """Links take no room."""
    sizes = {}
    for each in entries:
        with suppress(OSError):
            sizes[_identity(each.path, os.stat(each.path))] = each.size
    return max(0, sum(sizes.values()) - entries[0].size)
