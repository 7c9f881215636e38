"""Ranking quality by the feedback protocol, through the public Python API, beside whole-image peers.

python -m benchmarks.ranking DATA/voc --preset standard
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks import peers
from benchmarks.data import WORK, Dataset
from benchmarks.peers import Peer, Vectors
from cbir.boxes import Box
from cbir.searching.search import Search

ROUNDS, QUESTIONS = 3, 10


class Product:
    """A search that takes the product's own questions."""

    def __init__(self, search: Search, query: str | None = None) -> None:
        self.search, self._asked = search, {query}

    def mark(self, path: str, relevant: bool, box: Box | None) -> None:
        self.search.mark(path, relevant=relevant, box=box)

    def ranked(self, folder: Path) -> list[str]:
        return [hit.path for hit in self.search.results(10**6, within=folder)]

    def ask(self, count: int, folder: Path) -> list[str]:
        return [question.path for question in self.search.questions(count, within=folder)]

    def _first_unasked(self, paths: list[str], count: int) -> list[str]:
        chosen = [path for path in paths if path not in self._asked][:count]
        self._asked.update(chosen)
        return chosen


class MarksTop(Product):
    def ask(self, count: int, folder: Path) -> list[str]:
        best = self.search.results(count + len(self._asked), within=folder)
        return self._first_unasked([hit.path for hit in best], count)


class MarksRandom(Product):
    _rng = np.random.default_rng(0)

    def ask(self, count: int, folder: Path) -> list[str]:
        return self._first_unasked(self._rng.permutation(sorted(map(str, folder.iterdir()))).tolist(), count)


def protocol(
    dataset: Dataset,
    start: Callable[[str, str, Box | None], Product | Peer],
    boxes: bool = True,
    wrong: float = 0,
    queries: list[tuple[str, str]] | None = None,
) -> np.ndarray:
    """(2, ROUNDS + 1) mean AP on `test/` before and after each round: of all objects, and of small ones."""
    rng, figures = np.random.default_rng(0), []
    for query, label in queries or dataset.queries:
        known = dataset.boxes[label] if boxes else {}
        search, rounds = start(query, label, known.get(query)), []
        for done in range(ROUNDS + 1):
            ranked = search.ranked(dataset.test)
            rounds.append([dataset.average_precision(ranked, label, small) for small in (False, True)])
            for path in search.ask(QUESTIONS, dataset.pool) if done < ROUNDS else []:
                if (truth := dataset.truth(path, label)) is not None:
                    relevant = truth != (rng.random() < wrong)
                    search.mark(path, relevant, known.get(path) if relevant else None)
        if isinstance(search, Product):
            search.search.delete()
        figures.append(rounds)
    return np.nanmean(figures, axis=0).T


def cases(dataset: Dataset, preset: str, fp32: bool) -> dict[str, Callable[[], np.ndarray]]:
    collection, run = dataset.collection(preset), partial(protocol, dataset)
    vectors = Vectors.of(dataset, collection, fp32)

    def product(kind: type[Product]) -> Callable[[str, str, Box | None], Product]:
        return lambda query, _, box: kind(collection.search(query, box=box), query)

    def peer(scorer: peers.Scorer, crop: bool = False) -> Callable[[], np.ndarray]:
        return lambda: run(lambda query, _, box: Peer(vectors, scorer, query, box if crop else None))

    found = {
        "cbir": lambda: run(product(Product)),
        "cbir-top": lambda: run(product(MarksTop)),
        "cbir-random": lambda: run(product(MarksRandom)),
        "cbir-wrong": lambda: run(product(Product), wrong=0.1),
        "peer-rocchio": peer(peers.rocchio),
        "peer-svm": peer(peers.svm),
        "peer-logistic": peer(peers.logistic),
    }
    if not collection.preset.model:
        found["peer-rbf-svm"] = peer(partial(peers.svm, kernel="rbf"))
    if any(box for known in dataset.boxes.values() for box in known.values()):
        found["cbir-no-boxes"] = lambda: run(product(Product), boxes=False)
        found["peer-crop"] = peer(peers.logistic, crop=True)
        if collection.preset.reads_text:
            names = [("", label) for label in dataset.boxes]
            found["cbir-text"] = lambda: run(
                lambda _, label, __: Product(collection.search(text=label)), queries=names
            )
    return found


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--preset", default="standard")
@click.option("--only", multiple=True, help="Run only the cases named.")
@click.option("--fp32", is_flag=True, help="Run the model again in fp32 for the peers.")
def main(folder: Path, preset: str, only: tuple[str, ...], fp32: bool) -> None:
    dataset = Dataset(folder)
    kept = WORK / f"ranking-{dataset.folder.name}-{preset}.json"
    print("mAP after 0, 10, 20 and 30 marks | the same for objects under 5% of the picture")
    for name, case in cases(dataset, preset, fp32).items():
        if name in only or not only:
            figures = case()
            print(f"{name:14}", " | ".join(" ".join(f"{x:.3f}" for x in row) for row in figures), flush=True)
            earlier = json.loads(kept.read_text()) if kept.exists() else {}
            kept.write_text(json.dumps({**earlier, name: figures[0].tolist()}))


if __name__ == "__main__":
    main()
