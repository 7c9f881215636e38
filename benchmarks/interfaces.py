"""What a person does besides answering, through Python, HTTP and the command, in synthetic collections.

python -m benchmarks.interfaces DATA/voc --size 10000 --size 100000
"""

import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import requests

from benchmarks.data import Dataset
from benchmarks.indexing import CBIR, seconds
from benchmarks.large import ROOT, Oracle, mixed_collection
from benchmarks.latency import marked_search, serving
from cbir import Collection, Scope
from cbir.images import PictureId
from cbir.searching.marking import Said
from cbir.searching.search import Search

Works = Iterator[tuple[str, Callable[[], object]]]
"""Each is timed once, in turn, so none profits from a repeat."""
LABEL = "timed"


def in_python(mixed: Collection, search: Search) -> Works:
    yield "results in a folder", partial(search.results, 20, f"{ROOT}/3")
    yield "results in a year and a town", partial(search.results, 20, Scope(taken="2017", place="Town 3"))
    yield "500 results", partial(search.results, 500)
    yield "the matches", search.matches
    said = [Said(PictureId(hit.picture)) for hit in search.unmarked(200)]
    yield "200 marks, then results", lambda: (search.mark_all(said, copies=True), search.results())
    yield "undo, then results", lambda: (search.undo(), search.results())
    yield "label 500 hits", partial(mixed.label_hits, search, search.results(500), LABEL)
    yield "results with that label", partial(search.results, 20, Scope(label=LABEL))


def over_http(mixed: Collection, search: Search, url: str) -> Works:
    def call(path: str, method: str = "GET", **body: object) -> Callable[[], object]:
        return lambda: requests.request(method, f"{url}api/{path}", json=body or None).raise_for_status()

    own = f"searches/{search.id}"
    yield "the first round after start-up", call(own)
    yield "results 2,000 to 2,060", call(f"{own}/results?offset=2000&n=60")
    yield "count the matches", call(f"{own}/matches")
    yield "export the matches as CSV", call(f"{own}/export?format=csv")
    yield "take the top 1,000", call(own, "PATCH", top=1000)
    yield "a round under that line", call(f"{own}/undo", "POST")
    yield "put the line back", call(own, "PATCH", line=0)
    yield "a round in a folder", call(f"{own}?folder={ROOT}/4")
    yield "a round in a year", call(f"{own}?taken=2018")
    yield "the files of a town", call("pictures?place=Town+3")
    yield "a folder's files", call(f"pictures?folder={ROOT}/4")
    yield "count the places", call("counts?by=place")
    mixed.db.touch()
    yield "status, after a change", call("status")
    yield "folders, after a change", call("folders")
    yield "the timeline, after a change", call("counts?by=taken")
    yield "a round, after a change", call(own)


def by_command(directory: Path, search: Search) -> Works:
    for words in (
        "status",
        "counts place",
        "search --taken 2017",
        "search --saved ID",
        "search --saved ID --matches",
        "search --text dog",
        "labels list",
    ):
        command = [*CBIR, *words.replace("ID", search.id).split(), "--collection", directory]
        yield words, partial(subprocess.run, command, check=True, capture_output=True)


def measure(dataset: Dataset, real: Collection, size: int) -> Iterator[tuple[str, float]]:
    with Collection.open(directory := mixed_collection(real, size)) as mixed:
        for label in mixed.labelling().labels:
            mixed.labelling().delete(label)
        search = mixed.open_search(marked_search(mixed, Oracle(dataset, real, mixed), "dog", 10))
        yield from ((f"Python: {name}", seconds(work)) for name, work in in_python(mixed, search))
        with serving(directory) as (url, _):
            yield from ((f"HTTP: {name}", seconds(work)) for name, work in over_http(mixed, search, url))
        search.redo()
        yield from ((f"cbir {name}", seconds(work)) for name, work in by_command(directory, search))
        search.delete()
        mixed.labelling().delete(LABEL)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--size", "sizes", multiple=True, type=int, default=[10_000, 100_000])
def main(folder: Path, sizes: tuple[int, ...]) -> None:
    dataset, times = Dataset(folder), defaultdict(list)
    real = dataset.collection("standard")
    for size in sizes:
        for name, taken in measure(dataset, real, size):
            times[name].append(taken)
    print(f"{'ms':44}", *(f"{size:9,}" for size in sizes))
    for name, row in times.items():
        print(f"{name:44}", *(f"{1000 * taken:9,.0f}" for taken in row))


if __name__ == "__main__":
    main()
