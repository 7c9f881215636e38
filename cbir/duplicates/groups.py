"""The groups that a report on duplicates lists, and their totals."""

from typing import Literal, NamedTuple, get_args

from cbir.storage.stock import Stocked

Kind = Literal["exact", "metadata", "resized", "edited", "pair", "burst"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Group(NamedTuple):
    """`best` is the path of the first entry if the files show that to be the original, and otherwise None.

    `spare` is how many bytes all but the first file take.
    """

    kind: Kind
    entries: list[Stocked]
    spare: int
    best: str | None

    @property
    def files(self) -> list[str]:
        return [each.path for each in self.entries]


class Total(NamedTuple):
    """`others` counts the files that are not the first of their group."""

    kind: Kind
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
