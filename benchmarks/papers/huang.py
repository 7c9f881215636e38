"""Reproduce the experiments of Huang, Gao and Chen, "Multi-Instance Multi-Label Active Learning"."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.papers import datasets
from benchmarks.papers.datasets import Dataset
from benchmarks.papers.measures import MEASURES, measure
from benchmarks.papers.mimlal import NO_KEY, Answers, MimlAl, Settings
from benchmarks.papers.report import markdown_table, mean_and_error, plot_curves
from benchmarks.papers.strategies import METHODS, Method
from cbir.learning.bags import Bags

SETTINGS = Settings(subspace=200, norm_bound=10)
LABELLED_AT_START = 0.05


def learning_curve(
    data: Dataset, method: Method, seed: int, queries: int, stride: int, refit: bool
) -> np.ndarray:
    """(queries // stride + 1, 6) test measures. A seed gives every method the same split and first model."""
    rng = np.random.default_rng(seed)
    pool, test = data.split(rng)
    truth = np.where(pool.truth, 1, -1)
    values, keys = np.zeros_like(truth), np.full_like(truth, NO_KEY)
    first = round(LABELLED_AT_START * len(truth))
    values[:first] = truth[:first]
    if queries > (values == 0).sum():
        raise click.UsageError(f"the pool holds only {(values == 0).sum()} questions")

    def answered() -> tuple[Bags, Answers]:
        rows = np.flatnonzero(values.any(axis=1))
        return pool.bags.take(rows), Answers(values[rows], keys[rows])

    model = MimlAl(SETTINGS, rng).fit(*answered())
    curve = [measure(model.scores(test.bags), test.truth)]
    for count, (bag, label) in enumerate(islice(method.ask(model, pool.bags, values, rng), queries), 1):
        values[bag, label] = truth[bag, label]
        if truth[bag, label] > 0:
            keys[bag, label] = method.key(pool, bag, label, rng)
        model.update(*answered(), steps=1)
        if count % stride == 0:
            if refit:
                model.fit(*answered())
            curve.append(measure(model.scores(test.bags), test.truth))
    return np.array(curve)


def summary(curves: np.ndarray) -> str:
    """curves: (n_methods, n_splits, n_points, 6) to a table of the last point."""
    final = curves[:, :, -1]
    rows = [["(before any query)", *(f"{value:.3f}" for value in curves[0, :, 0].mean(axis=0)), ""]]
    for index, method in enumerate(METHODS):
        # Methods share their splits, so the paired difference is far less noisy than either mean.
        lead = mean_and_error(final[0, :, -1] - final[index, :, -1], "+.3f") if index else ""
        rows.append([method.name, *(f"{value:.3f}" for value in final[index].mean(axis=0)), lead])
    return markdown_table(["Method", *MEASURES, "MIML-AL's lead in micro-F1"], rows)


@click.command(help=__doc__)
@click.argument("data_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--dataset", "names", multiple=True, type=click.Choice(list(datasets.TITLES)), help="All if omitted."
)
@click.option("--splits", default=30, type=click.IntRange(2), show_default=True)
@click.option("--queries", default=400, type=click.IntRange(1), show_default=True)
@click.option(
    "--stride", default=20, type=click.IntRange(1), show_default=True, help="Queries between tests."
)
@click.option("--refit", is_flag=True, help="Fit from scratch before each test.")
@click.option("--figures", default="docs/figures", type=click.Path(path_type=Path), show_default=True)
def main(
    data_dir: Path, names: Sequence[str], splits: int, queries: int, stride: int, refit: bool, figures: Path
) -> None:
    if queries % stride:
        raise click.UsageError("--queries must be a multiple of --stride")
    figures.mkdir(parents=True, exist_ok=True)
    for name in names or datasets.TITLES:
        data = datasets.load(data_dir, name)
        with threadpool_limits(1):
            curves = np.array(
                [
                    [learning_curve(data, method, seed, queries, stride, refit) for seed in range(splits)]
                    for method in METHODS
                ]
            )
        title = f"{datasets.TITLES[name]}, mean of {splits} splits"
        means = {method.name: curve.mean(axis=0) for method, curve in zip(METHODS, curves, strict=True)}
        plot_curves(means, np.arange(0, queries + 1, stride), title, figures / f"huang_{name}.png")
        click.echo(f"{title}, after {queries} queries\n\n{summary(curves)}\n")


if __name__ == "__main__":
    main()
