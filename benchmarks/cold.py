"""A cold `cbir search` by a new picture, beside an earlier cbir's, whose source is unpacked in OLD.

python -m benchmarks.cold DATA/voc OLD
"""

import shutil
import subprocess
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.data import WORK, Dataset
from benchmarks.indexing import CBIR, SAMPLES, scratch, seconds

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__)
@click.argument("folder", type=FOLDER)
@click.argument("old", type=FOLDER)
def main(folder: Path, old: Path) -> None:
    def run(source: Path, collection: Path, *arguments: str | Path) -> None:
        subprocess.run(
            [*CBIR, *arguments, "--collection", collection], cwd=source, check=True, capture_output=True
        )

    dataset, here, theirs = Dataset(folder), Path(__file__).parents[1], WORK / f"{folder.name}-old"
    if not theirs.exists():
        run(old, theirs, "index", dataset.pool, dataset.test)
    with scratch() as copy, dataset.collection("standard") as detailed:
        cases = {
            "the earlier cbir": (old, theirs),
            "this one, on its collection": (here, shutil.copytree(theirs, copy / "migrated")),
            "this one, with things": (here, detailed.db.directory),
        }
        times = [
            [seconds(partial(run, *case, "search", query)) for case in cases.values()]
            for query in sorted(SAMPLES.glob("countryside/*.jpg"))[:9]
        ]
    for name, median in zip(cases, medians := np.median(times, axis=0), strict=True):
        print(f"{name:30} {median:.2f} s, ratio {median / medians[0]:.2f}")


if __name__ == "__main__":
    main()
