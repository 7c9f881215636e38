"""Chooses the pictures that a concept learns from. An import may bring any number of answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from cbir.ranking.corpus import Corpus
from cbir.storage.marks import MarkRow

Role = Literal["yes", "guess", "no", "random"]
"""A "guess" is a leading result that serves as a weak positive. A "no" is to a picture or to its boxes."""

RANDOM = 100
"""So many random pictures serve as weak negatives."""
_MOST_YES, _MOST_NO = 200, 300
_RANDOM_SHARE = 0.15
"""Once there are noes, the random pictures have this share of the negatives' weight."""
_FEW_ANSWERS, _GUESSES, _GUESS_TRUST = 8, 10, 3
"""With fewer answers than the first, so many leading results are guesses, worth up to so many yeses."""


@dataclass(frozen=True)
class Sample:
    """`rows` have a role each, and the yeses come first. `counts` say how many answers each stands for."""

    rows: list[MarkRow]
    roles: np.ndarray
    counts: np.ndarray

    @classmethod
    def draw(cls, corpus: Corpus, answers: Sequence[MarkRow], leaders: Sequence[int] = ()) -> Sample:
        """The answers come in the order of their digests, so the first few are a fixed random sample.

        `leaders` are a first fit's best pictures: the noes that a sample would miss, and the guesses.
        """
        answered, leading = {row.picture for row in answers}, set(leaders)
        yes, no = ([row for row in answers if row.relevant == side] for side in (True, False))
        hard = [row for row in no if row.picture in leading][: _MOST_NO // 2] if len(no) > _MOST_NO else []
        guesses = [each for each in leaders if each not in answered][: cls._guesses(corpus, answers)]
        random = [
            each for each in corpus.sample(RANDOM).tolist() if each not in answered and each not in guesses
        ]
        groups: list[tuple[Role, list[MarkRow], int]] = [
            ("yes", yes, _MOST_YES),
            ("guess", [MarkRow(each, "cleared") for each in guesses], _GUESSES),
            ("no", hard, _MOST_NO),
            ("no", [row for row in no if row not in hard], _MOST_NO - len(hard)),
            ("random", [MarkRow(each, "cleared") for each in random], RANDOM),
        ]
        drawn = [(row, role, max(1, len(rows) / most)) for role, rows, most in groups for row in rows[:most]]
        rows, roles, counts = zip(*drawn, strict=True)
        return cls(list(rows), np.array(roles), np.array(counts))

    @staticmethod
    def _guesses(corpus: Corpus, answers: Sequence[MarkRow]) -> int:
        if not any(row.relevant for row in answers):
            return min(_GUESSES, max(1, corpus.size // 20))
        return min(_GUESSES, corpus.size // 20) if len(answers) < _FEW_ANSWERS else 0

    @classmethod
    def leaders_wanted(cls, corpus: Corpus, answers: Sequence[MarkRow]) -> int:
        if sum(not row.relevant for row in answers) > _MOST_NO:
            return _MOST_NO + _MOST_YES
        return (guesses := cls._guesses(corpus, answers)) and guesses + len(answers)

    @cached_property
    def ids(self) -> list[int]:
        return [row.picture for row in self.rows]

    def having(self, *roles: Role) -> np.ndarray:
        """Return the places of the pictures that have one of the roles."""
        return np.flatnonzero(np.isin(self.roles, roles))

    def only(self, kept: np.ndarray) -> Sample:
        return Sample(
            [row for row, keep in zip(self.rows, kept, strict=True) if keep],
            self.roles[kept],
            self.counts[kept],
        )

    @cached_property
    def boxed(self) -> float:
        """Return the share of the yeses that have a box."""
        return sum(bool(row.boxes) for row in self.rows) / max(1, len(self.having("yes")))

    @cached_property
    def is_scant(self) -> bool:
        """Tell whether there are too few yeses for them to show what they have in common."""
        return len(self.having("yes")) <= 2

    def weights(self, dropped: np.ndarray) -> np.ndarray:
        """Return each picture's weight, which is 0 if it is `dropped`. The two sides weigh 1 and -1."""
        yes, no = len(self.having("yes")), len(self.having("no"))
        trust = (
            _GUESS_TRUST * max(1, _FEW_ANSWERS - yes - no) / _FEW_ANSWERS * bool(len(self.having("guess")))
        )
        guessed, random = trust / max(trust + yes, 1e-9), _RANDOM_SHARE if no else 1
        weights = np.zeros(len(self.rows))
        for role, total in (
            ("yes", 1 - guessed),
            ("guess", guessed),
            ("no", random - 1),
            ("random", -random),
        ):
            members = (self.roles == role) & ~dropped
            weights[members] = total * self.counts[members] / self.counts[members].sum()
        # A few random pictures must not carry the weight of many, or the fit would learn them by heart.
        return np.where(self.roles == "random", np.maximum(weights, -2 / RANDOM), weights)
