"""How long a click takes over HTTP, beside a whole-image peer's round, in collections mixed from real bags.

python -m benchmarks.latency DATA/voc --size 10000 --size 100000
"""

import re
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click
import faiss
import numpy as np
import psutil
import requests

from benchmarks import peers
from benchmarks.data import Dataset
from benchmarks.indexing import seconds
from benchmarks.large import ROOT, Oracle, mixed_collection
from cbir import Collection
from cbir.features.records import neural
from cbir.images import PictureId
from cbir.ranking.threads import one_thread
from cbir.storage import pictures

CBIR = [sys.executable, "-c", "from cbir.cli import main; main()"]
CLICKS = 12
THINKING = 1.0
"""Each of several users waits 0 to twice so many seconds between clicks."""


def report(name: str, times: list[float]) -> None:
    median, slow = np.percentile(times, [50, 95]) * 1000
    print(f"  {name:44} p50 {median:6.0f} ms   p95 {slow:6.0f} ms   ({len(times)} timed)", flush=True)


@contextmanager
def serving(directory: Path) -> Iterator[tuple[str, psutil.Process]]:
    with subprocess.Popen(
        [*CBIR, "serve", "--port", "0", "--collection", directory], stdout=subprocess.PIPE
    ) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline().decode())[0], psutil.Process(server.pid)
        finally:
            server.terminate()


class User:
    """Clicks as the page does, answering truthfully, and keeps the time that each click took."""

    def __init__(self, url: str, oracle: Oracle) -> None:
        self._url, self._oracle, self._session = url, oracle, requests.Session()
        self.times: list[float] = []

    def post(self, path: str, **options: Any) -> dict[str, Any]:
        start = time.perf_counter()
        response = self._session.post(f"{self._url}api/{path}", **options)
        self.times.append(time.perf_counter() - start)
        response.raise_for_status()
        return response.json()

    def _answer(self, picture: str, label: str) -> dict[str, Any]:
        relevant, box = self._oracle(picture, label)
        return {"picture": picture, "verdict": "yes" if relevant else "no", "box": box}

    def refine(self, search: str, label: str, folder: str = "", thinking: float = 0) -> list[float]:
        rng, query = np.random.default_rng(len(label)), {"folder": folder}
        shown = self._session.get(f"{self._url}api/searches/{search}", params=query).json()
        for _ in range(CLICKS):
            time.sleep(rng.uniform(0, 2 * thinking))
            answer = self._answer(shown["questions"][0]["picture"], label)
            shown = self.post(f"searches/{search}/marks", json=answer, params=query)
        return self.times[-CLICKS:]

    def label(self, answers: int) -> list[float]:
        question = self._session.get(f"{self._url}api/labels").json()["question"]
        for _ in range(answers):
            answer = {**self._answer(question["picture"], question["label"]), "label": question["label"]}
            question = self.post("labels/answers", json=answer)["question"]
        return self.times[-answers:]


def marked_search(mixed: Collection, oracle: Oracle, label: str, marks: int) -> str:
    """A search that has been given about so many truthful marks."""
    picture, box = oracle.example(label)
    search = mixed.search(PictureId(picture))
    search.mark(PictureId(picture), box=box)
    for count in [10] + [marks // 4] * 4 * (marks > 10):
        questions = search.questions(count)
        with mixed.db.transaction():
            for question in questions:
                search.mark(PictureId(question.picture), *oracle(question.picture, label))
    return search.id


def peer_rounds(mixed: Collection, marks: Iterable[int]) -> dict[str, list[float]]:
    """Logistic regression on whole images, then the top 20 by faiss or by a scan; with no HTTP or storage."""
    corpus = mixed.corpus()
    vectors = np.vstack(
        [neural(pictures.wholes(mixed.db, part)) for part in np.array_split(corpus.ids, corpus.size // 1000)]
    )
    lists = int(np.sqrt(len(vectors)))
    index = faiss.index_factory(vectors.shape[1], f"IVF{lists},PQ192x4fs,RFlat", faiss.METRIC_INNER_PRODUCT)
    index.train(vectors[:20_000])
    index.add(vectors)
    index.k_factor, faiss.extract_index_ivf(index).nprobe = 10, lists // 3

    tops = {
        "faiss": lambda point: index.search(point[None], 20),
        "a scan": lambda point: np.argpartition(-(vectors @ point), 20),
    }

    @one_thread
    def one(count: int, way: str) -> None:
        tops[way](peers.fitted_logistic(vectors[: count // 2], vectors[count // 2 : count], vectors)[0])

    return {
        f"{count} marks, {way}": [seconds(partial(one, count, way)) for _ in range(CLICKS)]
        for count in marks
        for way in tops
    }


def measure(dataset: Dataset, real: Collection, size: int, detail: bool) -> None:
    print(f"{size:,} pictures")
    directory, labels = mixed_collection(real, size, detail), sorted(dataset.boxes)
    with Collection.open(directory) as mixed:
        oracle, labelling = Oracle(dataset, real, mixed), mixed.labelling()
        for label in labelling.labels:
            labelling.delete(label)
        labelling.add(*labels)
        for label in labels:
            for picture, box in (oracle.example(label, nth) for nth in range(2)):
                labelling.answer(PictureId(picture), label, box=box)
        searches = {
            marks: [(marked_search(mixed, oracle, label, marks), label) for label in labels[:count]]
            for marks, count in ((10, 16), (500, 8))
        }
        with serving(directory) as (url, server):
            user = partial(User, url, oracle)
            report(
                "first search after start-up",
                [seconds(lambda: requests.get(f"{url}api/searches/{searches[10][0][0]}"))],
            )
            for marks, made in searches.items():
                report(f"round, {marks} marks", [t for each in made[-4:] for t in user().refine(*each)])
                with ThreadPoolExecutor(8) as pool:
                    times = pool.map(lambda each: user().refine(*each, thinking=THINKING), made[:8])
                    report(f"round, {marks} marks, eight users", np.concatenate(list(times)))
            filtered = [user().refine(*each, folder=f"{ROOT}/3") for each in searches[10][8:12]]
            report("round, 10 marks, in a tenth of the files", np.concatenate(filtered))
            report("labelling answer, 20 labels", user().label(60))
            starts(user(), dataset)
            print(f"  server memory {server.memory_info().rss / 1e9:.2f} GB")
        for search in mixed.searches(named=False):
            search.delete()
        for name, times in peer_rounds(mixed, searches).items():
            report(f"peer's round, {name}", times)
    query = [*CBIR, "search", dataset.queries[0][0], "--collection", directory]
    report(
        "cold `cbir search`, new image", [seconds(partial(subprocess.check_output, query)) for _ in range(2)]
    )
    print(f"  disk {sum(file.stat().st_size for file in directory.iterdir()) / size / 1000:.1f} KB a picture")


def starts(user: User, dataset: Dataset) -> None:
    for path, _ in dataset.queries[:6]:
        user.post("searches/uploads", files={"image": Path(path).read_bytes()})
    for label in sorted(dataset.boxes)[:6]:
        user.post("searches", json={"text": label})
    for name, times in (("upload query", user.times[:6]), ("text query", user.times[6:])):
        report(f"{name}, the first", times[:1])
        report(name, times[1:])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--size", "sizes", multiple=True, type=int, default=[10_000])
@click.option("--detail/--no-detail", default=True, help="Whether the pictures have things.")
def main(folder: Path, sizes: tuple[int, ...], detail: bool) -> None:
    dataset = Dataset(folder)
    real = dataset.collection("standard")
    report("`cbir --help`", [seconds(partial(subprocess.check_output, [*CBIR, "--help"])) for _ in range(5)])
    for size in sizes:
        measure(dataset, real, size, detail)


if __name__ == "__main__":
    main()
