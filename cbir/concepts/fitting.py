"""Fits a concept's model to its words and answers. Searches and labels both come here."""

from typing import NamedTuple

import numpy as np

from cbir.concepts.absent import held_to_words
from cbir.concepts.region_examples import RegionExamples
from cbir.concepts.sample import RANDOM, Sample
from cbir.concepts.sampled_things import Meanings, SampledThings, things_of
from cbir.concepts.thing_examples import ThingExamples
from cbir.concepts.wording import Nouns
from cbir.features.records import neural
from cbir.features.thing_records import WIDTH, thing_vectors, word_points
from cbir.images import Images
from cbir.learning import calibration
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Density, Examples, Points
from cbir.ranking.corpus import Corpus
from cbir.ranking.embedder import Embedder
from cbir.ranking.scorer import Scorer
from cbir.storage.marks import MarkRow

_L2_STRENGTH = 0.05
"""This is the penalty for one yes. It falls as the root of the number of yeses or boxes."""
_LIKELY_POSITIVE = 0.45
"""A random picture is dropped when its score lies over this share of the way from a usual one to a yes's."""
_HOPELESS = -5.0
"""Boxes that score below this are not counted, and a model that knows nothing gives it to every picture."""


class Evidence(NamedTuple):
    """This is all that a model depends on, apart from the collection. Answers are in digest order."""

    words: str | None
    emphasis: str
    answers: tuple[MarkRow, ...]


class Fit(NamedTuple):
    """`held_out` has a calibrated score for each of `pictures`, from a model that was not told its answer."""

    scorer: Scorer
    pictures: np.ndarray
    held_out: np.ndarray
    meanings: Meanings

    def arrays(self) -> dict[str, np.ndarray]:
        own = {"pictures": self.pictures, "held_out": self.held_out, "meanings": self.meanings.points}
        return self.scorer.arrays() | own | {"odds": self.meanings.odds}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Fit:
        meanings = Meanings(arrays["meanings"], arrays["odds"])
        return cls(Scorer.from_arrays(arrays), arrays["pictures"], arrays["held_out"], meanings)


def fit(images: Images, corpus: Corpus, told: Evidence, by_things: bool) -> Fit:
    """Fit twice. The first fit finds the hard negatives and, while answers are few, some weak positives."""
    first = Round(images, corpus, told, by_things, Sample.draw(corpus, told.answers))
    wanted = Sample.leaders_wanted(corpus, told.answers)
    if not (first.is_taught and (wanted or by_things)):
        return first.calibrated()
    leaders = corpus.rank(first.scorer, wanted).ids[:wanted].tolist() if wanted else []
    found = Round(
        images, corpus, told, by_things, Sample.draw(corpus, told.answers, leaders), first
    ).calibrated()
    if told.words and not any(row.relevant for row in told.answers):
        return found._replace(scorer=held_to_words(images, corpus, found.scorer, told.words, told.answers))
    return found


def _usual_things(embedder: Embedder, pictures: tuple[int, ...]) -> tuple[np.ndarray, Nouns]:
    """Return the mean of some random pictures' things, and the nouns as they fit those."""
    records = embedder.stored(pictures).things.instances
    records = records[:: max(1, len(records) // 2000)]
    return thing_vectors(records).mean(axis=0), Nouns.among(records)


def _likely_positives(sample: Sample, scores: np.ndarray) -> np.ndarray:
    """Mark the random pictures that are so like the positives that they would be wrong as negatives."""
    random, positives = sample.roles == "random", sample.having("yes", "guess")
    if not (random.any() and len(positives)):
        return np.zeros(len(scores), bool)
    # In a small collection most of the random pictures may be positives, and then the noes say what is usual.
    usual = min(np.quantile(scores[each], 0.3) for each in (random, sample.roles == "no") if each.any())
    return random & (scores > usual + _LIKELY_POSITIVE * max(0, scores[positives].mean() - usual))


class Round:
    """This is one fit of MPDD to a sample. Its `scorer` is not calibrated."""

    def __init__(
        self,
        images: Images,
        corpus: Corpus,
        told: Evidence,
        by_things: bool,
        sample: Sample,
        earlier: Round | None = None,
    ) -> None:
        embedder, words = corpus.bags, told.words if corpus.preset.reads_text else None
        self._embedder, self._drawn, self._emphasised = embedder, sample.rows, told.emphasis != "subject"
        self._things: ThingExamples | None = None
        if earlier and earlier._drawn == sample.rows:
            self._things = earlier._things
        elif by_things:
            self._things = _thing_examples(images, corpus, sample, words)
        self._sample = sample = self._things.source.sample if self._things else sample
        self.is_taught = bool(words or len(sample.having("yes")))
        text, trust = images.text_vector(words) if words else None, self._things.trust if self._things else 1
        self._climb(RegionExamples(embedder, sample, told.emphasis, text, trust, not by_things), earlier)

    def _climb(self, regions: RegionExamples, earlier: Round | None) -> None:
        sample, things, space = self._sample, self._things, self._embedder.space
        start, prior, scores = regions.start, regions.prior, regions.start.scores(regions.bags)
        if things:
            start, prior = start._replace(thing=things.start), prior._replace(thing=things.prior)
            weights = sample.weights(
                _likely_positives(sample, scores + things.source.records.max(things.start_scores))
            )
            examples = Examples(
                regions.bags, *things.bags(weights, earlier.points.thing if earlier else None)
            )
        else:
            examples = Examples.without_things(
                regions.bags, sample.weights(_likely_positives(sample, scores))
            )
        yeses = max(1, sum(max(1, len(row.boxes)) for row in sample.rows if row.relevant))
        self._density = Density(examples, prior, space.squares, _L2_STRENGTH / yeses**0.5)
        self._maximum = self._density.climb(start) if (examples.weights > 0).any() else start

        points, edges = regions.unscaled(self._maximum), np.zeros((4, WIDTH + 1), np.float32)
        if things:
            thing = points.thing * things.scale
            points = points._replace(thing=thing, bias=points.bias - float(thing @ things.source.mean))
            edges = things.edges() if earlier else edges
        self.points: Points = points
        self.scorer = Scorer(*space.narrowed(points), edges, 1 - sample.boxed, self._emphasised)

    def calibrated(self) -> Fit:
        sample, meanings = self._sample, self._things.source.meanings if self._things else Meanings()
        if not len(
            positives := sample.having("yes") if len(sample.having("yes")) else sample.having("guess")
        ):
            return Fit(self.scorer.calibrated(1, -_HOPELESS), np.zeros(0, np.int64), np.zeros(0), meanings)
        own, boxes = self._held_out()
        best, answered = (
            boxes.max(boxes.instances),
            np.isin(sample.roles, ["no", "yes"][: 1 + (len(positives) > 1)]),
        )
        # Every box of a settled picture is judged. Of any other picture, only the best box says something.
        settled = np.array([row.complete or row.verdict == "no" for row in sample.rows]) & bool(self._things)
        judged = answered[boxes.owner] & (settled[boxes.owner] | (boxes.instances == best[boxes.owner]))
        objects = answered * np.where(settled, [len(row.boxes) for row in sample.rows], sample.roles == "yes")
        usual = (
            sample.having("random") if len(sample.having("random")) > 10 else sample.having("no", "random")
        )
        held = calibration.HeldOut(
            float(best[positives].mean() + own[positives].mean()) / 2,
            best[usual] if len(usual) else own[positives] - 1,
            boxes.instances[judged],
            sample.counts[boxes.owner[judged]],
            float(objects @ sample.counts),
        )
        slope, threshold = calibration.calibrate(held)
        ids = np.array(sample.ids)[answered]
        return Fit(
            self.scorer.calibrated(slope, threshold), ids, slope * (best[answered] - threshold), meanings
        )

    def _held_out(self) -> tuple[np.ndarray, Bags]:
        """Return each picture's fitted score, and the scores of its best boxes had it been held out."""
        context, changes = self._density.held_out(self._maximum)
        stored = self._embedder.stored(self._sample.ids)
        if not (things := self._things):
            own = self.scorer.scores(stored)
            return own, Bags.bare(own + context, np.ones(len(own), np.intp))
        most = max((2 * len(row.boxes) + 3 for row in self._sample.rows if row.complete), default=1)
        stored = stored._replace(things=things.source.records)
        found, scores, rows = self.scorer.detect(stored, _HOPELESS if most > 1 else np.inf, most)
        moves = context[found.owner] + (
            things.source.vectors(rows) * things.scale * changes[found.owner]
        ).sum(axis=1)
        return found.max(scores), Bags.bare(scores + moves, found.sizes)


def _thing_examples(images: Images, corpus: Corpus, sample: Sample, words: str | None) -> ThingExamples:
    """Prepare the things of those of a sample's pictures that have any."""
    records = things_of(images, corpus.bags, sample.rows)
    if not records.sizes.all():
        sample, records = sample.only(records.sizes > 0), records.take(np.flatnonzero(records.sizes))
    mean, nouns = corpus.bags.kept(_usual_things, corpus.detailed_sample(RANDOM))
    crops = neural(corpus.bags.stored([row.crop for row in sample.rows if row.crop]).bags.whole)
    point = word_points(images.words(words)) if words else None
    return ThingExamples(
        SampledThings(sample, records, mean), point, nouns, crops.mean(axis=0) if len(crops) else None
    )
