"""Looks files up by the name in an annotation, and chooses among those that share it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from operator import eq

from cbir.core.errors import NotFound
from cbir.datasets.annotations import FRACTIONS, Annotated, Size
from cbir.datasets.naming import Name, is_generic, split_of


class NameIndex[T]:
    """Looks things up by the name of a file, however a tool has renamed it."""

    def __init__(self, named: Iterable[tuple[str, T]]) -> None:
        self._by_key: dict[str, list[tuple[Name, T]]] = defaultdict(list)
        for path, value in named:
            name = Name.of(path)
            self._by_key[name.key].append((name, value))

    def like(self, name: Name) -> list[tuple[Name, T]]:
        return self._by_key.get(name.key, [])

    def called(self, name: Name, any_suffix: bool) -> list[tuple[Name, T]]:
        """List the files of that name, or only those that have its very stem and suffix if any does."""
        found = [(file, value) for file, value in self.like(name) if name.calls(file, any_suffix)]
        found = [each for each in found if each[0].stem == name.stem] or found
        return [each for each in found if each[0].suffix == name.suffix] or found


def the_only[T](found: Iterable[T]) -> T:
    if len(distinct := set(found)) > 1:
        raise NotFound(f"{len(distinct)} pictures have that name, and --root would say which")
    return distinct.pop()


def _telling(name: Name) -> list[str]:
    """List the folders of a path that say which pictures they hold, the innermost first."""
    return [folder for folder in reversed(name.folders) if not is_generic(folder)]


def _shared(first: Iterable[str], second: Iterable[str]) -> int:
    return sum(takewhile(bool, map(eq, first, second, strict=False)))


def folders_agree(name: Name, file: Name, size: Size | None) -> bool:
    """A relative path must end the file's. One from another machine must end in the same folder."""
    if len({split_of(name.folders[-2:]), split_of(file.folders[-2:])} - {""}) > 1:
        return False
    shared = _shared(wanted := _telling(name), _telling(file))
    if name.foreign and (shared or (is_generic(name.folders[-1]) and size not in (None, FRACTIONS))):
        return True
    return shared == len(wanted)


def likeliest[T](entry: Annotated, name: Name, found: list[tuple[Name, T]]) -> list[T]:
    """Keep the files whose paths end most like the name, and of those the ones in the entry's split."""
    part = split_of([entry.part])
    ranks = [
        (_shared(name.folders[::-1], file.folders[::-1]), bool(part) and split_of(file.folders[-3:]) == part)
        for file, _ in found
    ]
    best = max(ranks)
    return [value for (_, value), rank in zip(found, ranks, strict=True) if rank == best]
