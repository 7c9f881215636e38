"""How much of the exact top 20 the faiss path returns, in a large collection mixed from real bags.

python -m benchmarks.recall DATA/voc --size 100000 --preset standard
"""

from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from benchmarks.data import Dataset
from benchmarks.large import Oracle, mixed_collection
from cbir import Collection
from cbir.concepts.ranker import DEPTH
from cbir.images import PictureId
from cbir.ranking.corpus import Corpus
from cbir.ranking.embedder import chunks
from cbir.ranking.scorer import Scorer, score_all

TOP = 20


def learned_concepts(mixed: Collection, oracle: Oracle, labels: list[str]) -> dict[str, list[Scorer]]:
    """The concepts of real searches of the collection, by kind."""
    found = defaultdict(list)
    for label in labels:
        for boxed in (True, False):
            picture, box = oracle.example(label, 2 + boxed)
            search = mixed.search(PictureId(picture))
            search.mark(PictureId(picture), box=box if boxed else None)
            found["first page"].append(search._model().scorer)
            for _ in range(2):
                for question in search.questions(10):
                    relevant, box = oracle(question.picture, label)
                    search.mark(PictureId(question.picture), relevant, box if boxed else None)
            found["20 marks, boxes" if boxed else "20 marks, no boxes"].append(search._model().scorer)
            search.emphasis = "colour" if boxed else "texture"
            found[f"20 marks, {search.emphasis}"].append(search._model().scorer)
            search.delete()
    return found


def exact_tops(corpus: Corpus, concepts: list[Scorer]) -> np.ndarray:
    """(concepts, TOP) picture ids, from one pass over the collection."""
    ids = corpus.ids
    scores = score_all(concepts, (corpus.bags.stored(part, keep=False) for part in chunks(ids)))
    return ids[np.argpartition(-scores, TOP, axis=1)[:, :TOP]]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--preset", default="standard")
@click.option("--size", default=100_000)
@click.option("--detail/--no-detail", default=True, help="Whether the pictures have things.")
def main(folder: Path, preset: str, size: int, detail: bool) -> None:
    dataset = Dataset(folder)
    real = dataset.collection(preset)
    mixed = Collection.open(mixed_collection(real, size, detail))
    kinds = learned_concepts(mixed, Oracle(dataset, real, mixed), sorted(dataset.boxes))
    tops = iter(exact_tops(mixed.corpus(), [concept for kind in kinds.values() for concept in kind]))
    for name, concepts in kinds.items():
        found = [np.isin(next(tops), mixed.corpus().rank(each, DEPTH).ids[:TOP]).mean() for each in concepts]
        print(f"{name:20} {np.mean(found):.1%} of the exact top {TOP}, over {len(found)} searches")


if __name__ == "__main__":
    main()
