"""Every group of duplicates in a collection, or between two of its folders. It only reports."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime
from functools import lru_cache
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from cbir.core.errors import InvalidInput, NotFound
from cbir.decoding.decode import decode
from cbir.duplicates import edits
from cbir.duplicates.copies import Duplicates
from cbir.duplicates.neighbours import neighbours
from cbir.images import Images
from cbir.metadata.values import kind_of
from cbir.ranking.threads import one_thread
from cbir.storage import files, stock
from cbir.storage.database import Database
from cbir.storage.files import Filter, PathLike
from cbir.storage.stock import Stocked

KINDS = ("exact", "resized", "edited", "pair", "burst")
_BURST_SECONDS = 3
_Family = tuple[Stocked, ...]
"""Files that stand as one in a wider group, the best first."""


class Group(NamedTuple):
    """`entries` are its files, the best first. `spare` is how many bytes the others take."""

    kind: str
    entries: list[Stocked]
    spare: int

    @property
    def files(self) -> list[str]:
        return [each.path for each in self.entries]


class Total(NamedTuple):
    """`others` counts the files that are not their group's best."""

    kind: str
    groups: int
    others: int
    spare: int


def totals(groups: list[Group]) -> list[Total]:
    kinds = {kind: [each for each in groups if each.kind == kind] for kind in KINDS}
    return [
        Total(
            kind, len(found), sum(len(each.entries) - 1 for each in found), sum(each.spare for each in found)
        )
        for kind, found in kinds.items()
        if found
    ]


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
        self._db, self._images, self._copies = db, images, copies
        self._sides = [_filter(db, folder), *([] if against is None else [_filter(db, against)])]
        if self._sides[1:] == self._sides[:1]:
            raise InvalidInput("Name two different folders to compare.")
        self._view = lru_cache(1000)(
            lambda picture: edits.View(edits.grey(decode(images.thumbnail(picture)).pixels))
        )
        self._pixels = lru_cache(16)(lambda picture: images.pixels(picture, edits.COMPARED_SIDE))

    @one_thread
    def groups(self, on_progress: Callable[[int, int], object]) -> list[Group]:
        db = self._db
        ids = [np.unique(np.array(stock.stills(db, side), np.int64)) for side in self._sides]
        resized, pairs = self._copies.groups(np.unique(np.concatenate(ids))), self._candidates(ids)
        held = self._intact({*stock.repeated(db), *resized, *chain(*pairs)})
        exact = _gathered(held, lambda each: each.content if each.is_video or _is_raw(each) else each.id)
        stills = [family for family in exact if not family[0].is_video]
        alike = _gathered_families(stills, lambda best: _copy_key(best, resized))
        found: list[tuple[str, list[_Family]]] = [("exact", [(each,) for each in family]) for family in exact]
        found += [("resized", members) for members in alike]
        found += self._related([tuple(chain(*members)) for members in alike], pairs, on_progress)
        groups = [group for kind, members in found if (group := self._group(kind, members))]
        return sorted(groups, key=lambda group: (KINDS.index(group.kind), -group.spare, group.files))

    def _candidates(self, ids: list[np.ndarray]) -> set[tuple[int, int]]:
        pairs = {*stock.successive(self._db, _BURST_SECONDS), *stock.namesakes(self._db)}
        for one, other in zip(ids, ids[::-1], strict=True):
            if len(one) and len(other):
                pairs.update(neighbours(self._db, one, other), self._copies.prints.turned(one))
        return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}

    def _intact(self, ids: set[int]) -> list[Stocked]:
        """Nobody should be told to keep a file that has gone or changed."""
        held = {each for side in self._sides for each in stock.holding(self._db, sorted(ids), side)}
        return [each for each in held if os.path.isfile(each.path) and files.picture_at(self._db, each.path)]

    def _side(self, file: Stocked) -> int:
        """Where one folder is in the other, its files are its own."""
        starts = [os.path.join(side.folder or b"", b"") for side in self._sides]
        return max(
            (len(start), i) for i, start in enumerate(starts) if os.fsencode(file.path).startswith(start)
        )[1]

    def _spans(self, held: Iterable[Stocked]) -> bool:
        return len(set(map(self._side, held))) == len(self._sides)

    def _related(
        self, families: list[_Family], pairs: set[tuple[int, int]], on_progress: Callable[[int, int], object]
    ) -> list[tuple[str, list[_Family]]]:
        from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and no search needs it.

        holding = defaultdict(set)
        for i, family in enumerate(families):
            for each in family:
                holding[each.id].add(i)
        both = chain(pairs, ((picture, picture) for picture in holding))
        links = sorted(
            {(min(two), max(two)) for a, b in both for two in product(holding.get(a, ()), holding.get(b, ()))}
        )
        links = [(i, j) for i, j in links if i != j and self._spans(families[i] + families[j])]
        joined = {kind: DisjointSet(range(len(families))) for kind in KINDS[2:]}
        for done, (i, j) in enumerate(links):
            on_progress(done, len(links))
            if not joined["edited"].connected(i, j) and (
                kind := self._relation(families[i][0], families[j][0])
            ):
                joined[kind].merge(i, j)
        return [
            (kind, sorted((families[i] for i in members), key=lambda family: _rank(family[0], kind)))
            for kind, sets in joined.items()
            for members in sets.subsets()
            if len(members) > 1
        ]

    def _relation(self, one: Stocked, other: Stocked) -> str | None:
        views, gap = (self._view(one.id), self._view(other.id)), _seconds_between(one, other)
        if (placed := edits.placing(*views)) is None:
            return None
        is_close = _stem(one) == _stem(other) or (gap is not None and gap <= _BURST_SECONDS)
        if not (is_close or edits.may_be_edit(*views, placed)):
            return None
        seen = edits.overlay(self._pixels(one.id), self._pixels(other.id), views, placed)
        if _is_raw(one) != _is_raw(other):
            namesakes = _stem(one) == _stem(other)
            return "pair" if not gap and (seen.is_edit or (namesakes and seen.is_retake)) else None
        same_size = (one.width, one.height) == (other.width, other.height)
        if gap is not None and same_size and seen.is_retake and (gap or seen.has_moved or not seen.is_edit):
            return "burst" if gap <= _BURST_SECONDS else None
        return "edited" if seen.is_edit else None

    def _group(self, kind: str, members: list[_Family]) -> Group | None:
        """Between two folders every file is listed, since each is a leak."""
        entries = list(chain(*members)) if self._sides[1:] else [family[0] for family in members]
        return Group(kind, entries, _spare(entries)) if members[1:] and self._spans(entries) else None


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
    """By one camera's clock, if both files show it."""
    if one.camera != other.camera or not (one.taken and other.taken and one.taken[17:] and other.taken[17:]):
        return None
    return abs(datetime.fromisoformat(one.taken) - datetime.fromisoformat(other.taken)).total_seconds()


def _rank(file: Stocked, kind: str = "exact") -> tuple[object, ...]:
    """Sorts the best first. An edit may well be a larger file than its original, but is a newer one."""
    age, weight = (not file.taken, file.mtime_ns), -file.size
    ties = (age, weight) if kind == "edited" else (weight, age)
    return (
        os.path.islink(file.path),
        not _is_raw(file),
        -file.width * file.height,
        ties,
        len(file.path),
        file.path,
    )


def _gathered(held: Iterable[Stocked], key: Callable[[Stocked], Hashable]) -> list[_Family]:
    found = defaultdict(list)
    for each in sorted(held, key=_rank):
        found[key(each)].append(each)
    return [tuple(family) for family in found.values()]


def _copy_key(file: Stocked, resized: dict[int, list[int]]) -> Hashable:
    """A RAW file is never a mere copy, nor is anything a mere copy of one."""
    return file.content if _is_raw(file) else resized.get(file.id, [file.id])[0]


def _gathered_families(families: list[_Family], key: Callable[[Stocked], Hashable]) -> list[list[_Family]]:
    """But frames that a camera took seconds apart stay apart, however still the scene."""
    whole, found = {family[0]: family for family in families}, []
    for first, *rest in _gathered(whole, key):
        later = [each for each in rest if _seconds_between(first, each)]
        found.append([whole[each] for each in (first, *rest) if each not in later])
        found += _gathered_families([whole[each] for each in later], key)
    return found


def _spare(entries: list[Stocked]) -> int:
    """Links take no room."""
    sizes = {
        (status.st_dev, status.st_ino): status.st_size for status in (os.stat(each.path) for each in entries)
    }
    return sum(sizes.values()) - entries[0].size
