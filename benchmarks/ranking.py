"""Ranking quality by the feedback protocol, beside whole-image and tiled peers.

python -m benchmarks.ranking DATA/voc --preset standard
"""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Literal

import click
import numpy as np

from benchmarks import peers
from benchmarks.data import WORK, Dataset
from benchmarks.peers import Peer, TopPeer, Vectors
from benchmarks.thing_peers import ThingPeer
from cbir.core.boxes import Box
from cbir.features.thing_records import BLOCKS, CODED
from cbir.searching.search import Search

ROUNDS, QUESTIONS = 3, 10


class Product:
    """A search that takes the product's own questions."""

    def __init__(self, search: Search, query: str | None = None) -> None:
        self.search, self._asked, self.shown = search, {query}, dict[str, Box]()

    def mark(self, path: str, relevant: bool, box: Box | None) -> None:
        self.search.mark(path, relevant=relevant, box=box)

    def ranked(self, folder: Path) -> list[str]:
        """As `results` does, without the cost of a box for each."""
        ranker = self.search._results(folder).ranker
        ids = ranker.best(10**6).ids
        holders = ranker.corpus.holders(ids)
        return [file.path for picture in ids.tolist() for file in holders[picture]]

    def ask(self, count: int, folder: Path) -> list[str]:
        self.shown = {question.path: question.box for question in self.search.questions(count, within=folder)}
        return list(self.shown)

    def _first_unasked(self, paths: list[str], count: int) -> list[str]:
        chosen = [path for path in paths if path not in self._asked][:count]
        self._asked.update(chosen)
        return chosen


class AsksUncertain(Product):
    """Without MIML-AL: the pictures that MPDD is least sure of, and the part of each that it matches best."""

    def ask(self, count: int, folder: Path) -> list[str]:
        results, said = self.search._results(folder), self.search._model().said
        ids, scores = results.ranker.candidates(count, [mark.picture for mark in said])
        self.shown = {hit.path: hit.box for hit in results.hits(ids[np.argsort(np.abs(scores))[:count]])}
        return list(self.shown)


class MarksTop(Product):
    def ask(self, count: int, folder: Path) -> list[str]:
        best = self.search.results(count + len(self._asked), within=folder)
        return self._first_unasked([hit.path for hit in best], count)


class MarksRandom(Product):
    _rng = np.random.default_rng(0)

    def ask(self, count: int, folder: Path) -> list[str]:
        return self._first_unasked(self._rng.permutation(sorted(map(str, folder.iterdir()))).tolist(), count)


Start = Callable[[str, str, Box | None], Product | Peer | ThingPeer]


def protocol(
    dataset: Dataset,
    start: Start,
    person: Literal["draws", "ticks", "judges crops"] = "draws",
    wrong: float = 0,
    queries: list[tuple[str, str]] | None = None,
) -> np.ndarray:
    """Means on `test/`: AP before and after each round; then the share of right boxes, and F1, at the end."""
    rng, figures = np.random.default_rng(0), []
    for query, label in queries or dataset.queries:
        known = dataset.boxes[label] if person == "draws" else {}
        search, rounds = start(query, label, known.get(query)), []
        for done in range(ROUNDS + 1):
            rounds.append(dataset.average_precision(search.ranked(dataset.test), label))
            for path in search.ask(QUESTIONS, dataset.pool) if done < ROUNDS else []:
                if (truth := dataset.truth(path, label)) is None:
                    if isinstance(search, Product):
                        search.search.skip(path)
                elif person == "judges crops" and isinstance(search, Product):
                    search.mark(path, dataset.is_right(path, label, search.shown[path]), search.shown[path])
                else:
                    relevant = truth != (rng.random() < wrong)
                    search.mark(path, relevant, known.get(path) if relevant else None)
        figures.append(
            rounds + (_outcome(dataset, search.search, label) if isinstance(search, Product) else [])
        )
    return np.nanmean(figures, axis=0)


def _outcome(dataset: Dataset, search: Search, label: str) -> list[float]:
    true = [path for path in dataset.boxes[label] if path.startswith(str(dataset.test))]
    right = [
        dataset.is_right(hit.path, label, hit.box) for hit in search.chosen(dict.fromkeys(true), dataset.test)
    ]
    matched = [
        truth for hit in search.matches(dataset.test) if (truth := dataset.truth(hit.path, label)) is not None
    ]
    search.delete()
    return [float(np.mean(right)), 2 * sum(matched) / (len(matched) + len(true))]


def cases(dataset: Dataset, preset: str) -> dict[str, Callable[[], np.ndarray]]:
    collection, run = dataset.collection(preset), partial(protocol, dataset)
    vectors = cache(partial(Vectors, dataset, collection))

    def product(kind: type[Product] = Product) -> Start:
        return lambda query, _, box: kind(collection.search(query, box=box), query)

    def peer(scorer: peers.Scorer = peers.logistic, tiled: bool = False, kind: type[Peer] = Peer) -> Start:
        return lambda query, _, box: kind(vectors(tiled), scorer, query, box)

    found = {
        "cbir": lambda: run(product()),
        "cbir-top": lambda: run(product(MarksTop)),
        "cbir-random": lambda: run(product(MarksRandom)),
        "cbir-wrong": lambda: run(product(), wrong=0.1),
        "peer-rocchio": lambda: run(peer(peers.rocchio)),
        "peer-svm": lambda: run(peer(peers.svm)),
        "peer-logistic": lambda: run(peer()),
    }
    if not collection.preset.model:
        found["peer-rbf-svm"] = lambda: run(peer(partial(peers.svm, kernel="rbf")))
    if any(box for known in dataset.boxes.values() for box in known.values()):
        found["cbir-no-boxes"] = lambda: run(product(), "ticks")
        found["peer-no-boxes"] = lambda: run(peer(), "ticks")
        if collection.preset.finds_things:
            names = [("", label) for label in sorted({label for _, label in dataset.queries})]
            found |= {
                "cbir-text": lambda: run(
                    lambda _, label, __: Product(collection.search(text=label.replace("_", " "))),
                    queries=names,
                ),
                "cbir-crops": lambda: run(product(), "judges crops"),
                "uncertain-crops": lambda: run(product(AsksUncertain), "judges crops"),
                "peer-things": lambda: run(
                    lambda query, _, box: ThingPeer(collection, slice(CODED), query, box)
                ),
                "peer-detector": lambda: run(
                    lambda query, _, box: ThingPeer(collection, BLOCKS[0], query, box)
                ),
                "peer-tiles": lambda: run(peer(tiled=True)),
                "peer-tiles-top": lambda: run(peer(tiled=True, kind=TopPeer)),
                "peer-tiles-no-boxes": lambda: run(peer(tiled=True), "ticks"),
            }
    return found


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--preset", default="standard")
@click.option("--only", multiple=True, help="Run only the cases named.")
def main(folder: Path, preset: str, only: tuple[str, ...]) -> None:
    dataset = Dataset(folder)
    kept = WORK / f"ranking-{dataset.folder.name}-{preset}.json"
    print("mAP after 0, 10, 20 and 30 marks | then the share of right boxes, and the F1 of the matches")
    for name, case in cases(dataset, preset).items():
        if name in only or not only:
            figures = case()
            print(
                f"{name:20}",
                " | ".join(" ".join(f"{x:.3f}" for x in row) for row in np.split(figures, [ROUNDS + 1])),
                flush=True,
            )
            earlier = json.loads(kept.read_text()) if kept.exists() else {}
            kept.write_text(json.dumps({**earlier, name: figures[: ROUNDS + 1].tolist()}))


if __name__ == "__main__":
    main()
