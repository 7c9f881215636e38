"""Compare MIML-AL's model with MIMLBoost and k-nearest bags on MSRC, given the same answers."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.papers import datasets
from benchmarks.papers.datasets import Dataset
from benchmarks.papers.huang import LABELLED_AT_START, SETTINGS
from benchmarks.papers.measures import MEASURES, measure
from benchmarks.papers.mimlal import Answers, MimlAl
from benchmarks.papers.report import markdown_table, mean_and_error
from benchmarks.papers.rival_predictors import MimlBoost, NearestBags

Predictor = MimlAl | MimlBoost | NearestBags
Known = Callable[[np.ndarray, np.random.Generator], np.ndarray]

PREDICTORS: dict[str, Callable[[np.random.Generator], Predictor]] = {
    "MIML-AL's model": lambda rng: MimlAl(SETTINGS, rng),
    "The same without keys": lambda rng: MimlAl(replace(SETTINGS, instance_weight=0), rng),
    "MIMLBoost": lambda rng: MimlBoost(),
    "k-nearest bags": lambda rng: NearestBags(),
}


def few_answers(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Questions are random, since those that one predictor chooses would suit it best."""
    known = np.zeros_like(truth)
    known[: round(LABELLED_AT_START * len(truth))] = True
    known.flat[rng.choice(np.flatnonzero(~known), 400, replace=False)] = True
    return known


SUPERVISION: dict[str, Known] = {
    "5% of the pool and 400 random answers": few_answers,
    "The whole pool": lambda truth, rng: np.ones_like(truth),
}


def trial(data: Dataset, name: str, supervision: Known, seed: int) -> np.ndarray:
    """(9,) the six measures, then CPU milliseconds to fit, to score the test set, and to update."""
    rng = np.random.default_rng(seed)
    pool, test = data.split(rng)
    known = supervision(pool.truth, rng)
    rows = np.flatnonzero(known.any(axis=1))
    bags = pool.bags.take(rows)
    answers = Answers((np.where(pool.truth, 1, -1) * known)[rows], pool.keys[rows])
    clock = [time.process_time()]
    predictor = PREDICTORS[name](rng).fit(bags, answers)
    clock.append(time.process_time())
    scores = predictor.scores(test.bags)
    clock.append(time.process_time())
    predictor.update(bags, answers)
    clock.append(time.process_time())
    return np.concatenate([measure(scores, test.truth), 1000 * np.diff(clock)])


@click.command(help=__doc__)
@click.argument("data_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--splits", default=30, type=click.IntRange(2), show_default=True)
def main(data_dir: Path, splits: int) -> None:
    data = datasets.load(data_dir, "msrc")
    header = ["Predictor", *MEASURES, "Fit, ms", "Score test set, ms", "Update, ms"]
    for title, supervision in SUPERVISION.items():
        rows = []
        for name in PREDICTORS:
            with threadpool_limits(1):
                trials = np.array([trial(data, name, supervision, seed) for seed in range(splits)])
            quality = [f"{value:.3f}" for value in trials[:, :5].mean(axis=0)]
            times = [f"{value:.1f}" for value in np.median(trials[:, 6:], axis=0)]
            rows.append([name, *quality, mean_and_error(trials[:, 5]), *times])
        click.echo(f"{title}, mean of {splits} splits\n\n{markdown_table(header, rows)}\n")


if __name__ == "__main__":
    main()
