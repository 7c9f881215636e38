"""Indexing against peers on the same cores: `python -m benchmarks.indexing --help`.

The pictures are distinct crops of the sample images, or of those in --source.
"""

import io
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np
import psutil
from PIL import Image

from cbir.core.presets import PRESETS
from cbir.models.inputs import squashed
from indexer import detail, index_folders
from indexer.executors import worker_count
from indexer.pool import KEEP_MEMORY, ONE_THREAD
from indexer.progress import Progress

SAMPLES = Path(__file__).parent.parent / "sample_images"
SMALL, TWELVE_MEGAPIXELS = (500, 375), (4000, 3000)
CBIR = [sys.executable, "-c", "from cbir.cli import main; main()"]

source_option = click.option(
    "--source", type=click.Path(exists=True, path_type=Path), default=SAMPLES, help="A folder of JPEGs."
)


def count_option(default: int) -> Callable[..., Any]:
    return click.option("--count", default=default, show_default=True, help="How many files.")


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)


def make_pictures(folder: Path, source: Path, count: int, size: tuple[int, int] = SMALL) -> list[Path]:
    """A thousand to a folder. Enlarged ones get sensor-like noise, so that they weigh what photographs do."""
    originals, random = sorted(source.rglob("*.jpg")), np.random.default_rng(0)
    noise = random.integers(0, 12, (*size[::-1], 1), np.uint8) if size > SMALL else 0
    paths = [folder / str(number // 1000) / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        with Image.open(originals[number % len(originals)]) as image:
            box = (random.uniform(0, 0.15, 4) + np.array([0, 0, 0.85, 0.85])) * (image.size * 2)
            pixels = np.asarray(image.convert("RGB").resize(size, Image.Resampling.BILINEAR, tuple(box)))
        Image.fromarray(np.minimum(pixels, 243) + noise).save(path, quality=90)
    return paths


def steady_rate(times: list[tuple[float, int]]) -> float:
    """Images a second from the first of some (time, done) to the last, which leaves start-up out."""
    if len(times) < 2:
        raise click.ClickException("The run was too short to time; raise --count.")
    return (times[-1][1] - times[0][1]) / (times[-1][0] - times[0][0])


def stage_rates(folder: Path, preset: str, **options: Any) -> dict[str, float]:
    """Of each pass, as a whole: hashing, decoding, the models, regions, the thumbnail and the commit."""
    times: dict[str, dict[int, float]] = {}

    def note(progress: Progress) -> None:
        if progress.stage in ("Indexing", detail.STAGE) and progress.done:
            times.setdefault(progress.stage, {}).setdefault(progress.done, time.perf_counter())

    with scratch() as store:
        index_folders([folder], store, preset=preset, on_progress=note, **options)
    return {
        stage: steady_rate([(when, done) for done, when in each.items()]) for stage, each in times.items()
    }


def our_rate(folder: Path, preset: str, **options: Any) -> float:
    return stage_rates(folder, preset, detail=False, **options)["Indexing"]


def peer_rate(peer: Callable[[Path], object], paths: list[Path], preset: str) -> float:
    """As many single-threaded processes as the indexer uses. The peer stores nothing."""
    workers = worker_count(PRESETS[preset])
    os.environ.update(ONE_THREAD | KEEP_MEMORY)
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        times = [(time.perf_counter(), done) for done, _ in enumerate(pool.imap_unordered(peer, paths))]
    return steady_rate(times[workers - 1 :])


@cache
def _float_encoder() -> Any:
    from cbir.models.encoder import Encoder
    from cbir.models.precision import Precision

    return Encoder(PRESETS["standard"], precision=Precision.FLOAT)


def whole_image_peer(path: Path) -> object:
    """Plain Pillow, then the same model in fp32, for the whole image's vector."""
    with Image.open(path) as image:
        return _float_encoder().image(np.asarray(image.convert("RGB")))[0]


@cache
def _vit_b32() -> Any:
    """Its speed needs no trained weights."""
    from cbir.models.graph import Graph, Layer, Mlp
    from cbir.models.precision import Precision
    from cbir.models.runtime import open_session
    from cbir.models.towers import encode

    graph, random = Graph(Precision.FLOAT), np.random.default_rng(0)
    norm = np.ones(768, np.float32), np.zeros(768, np.float32)

    def linear(out: int = 768, into: int = 768) -> tuple[np.ndarray, np.ndarray]:
        return random.standard_normal((out, into), np.float32) / 50, np.zeros(out, np.float32)

    def layer(_: int) -> Layer:
        mlp = Mlp(norm, linear(out=3072), linear(into=3072), "QuickGelu")
        return Layer(norm, [linear() for _ in "qkv"], linear(), mlp)

    x = graph.linear_of_bytes(graph.input("patches", np.uint8, [1, 49, 3072]), linear(into=3072)[0])
    x = graph.norm(graph.op("Concat", norm[0][None, None], x, axis=1), norm)
    return open_session(graph.finish(encode(graph, x, layer)))


def vit_b32_peer(path: Path) -> object:
    """What Immich and rclip run: plain Pillow, then a ViT-B/32 in fp32."""
    with Image.open(path) as image:
        pixels = squashed(np.asarray(image.convert("RGB")))
    return _vit_b32().run(None, {"patches": pixels.reshape(7, 32, 7, 96).swapaxes(1, 2).reshape(1, 49, -1)})


def classic_peer(path: Path) -> object:
    """The same map, passes, resolutions and features, by MiniSom's and scikit-image's own functions."""
    from minisom import MiniSom
    from skimage import color, feature, transform

    with Image.open(path) as image:
        pixels = transform.resize(np.asarray(image.convert("RGB")), (128, 128))
    colours = transform.resize(pixels, (32, 32)).reshape(-1, 3)
    som = MiniSom(3, 3, 3, random_seed=0)
    som.pca_weights_init(colours)
    som.train_batch_offline(colours, 8)
    cells = np.array([np.ravel_multi_index(som.winner(colour), (3, 3)) for colour in colours])
    regions = cells.reshape(32, 32).repeat(4, 0).repeat(4, 1)
    levels = (color.rgb2gray(pixels) * 15.99).astype(np.uint8)
    bag = []
    for inside in regions == np.unique(regions)[:, None, None]:
        pairs = feature.graycomatrix(np.where(inside, levels, 16), [1, 2, 4], [0, np.pi / 2], 17, True)
        pairs = pairs[:16, :16].sum(axis=3, keepdims=True)
        texture = [
            feature.graycoprops(pairs, name) for name in ("contrast", "energy", "entropy", "correlation")
        ]
        bag.append(np.append(pixels[inside].mean(axis=0), texture))
    return bag, np.histogramdd(color.rgb2hsv(pixels).reshape(-1, 3), 8)[0]


def race(folder: Path, paths: list[Path], preset: str, peer: Callable[[Path], object]) -> None:
    ours, theirs = our_rate(folder, preset), peer_rate(peer, paths, preset)
    click.echo(f"cbir {ours:.2f} images/s, peer {theirs:.2f} images/s, ratio {ours / theirs:.2f}")


@click.group()
def main() -> None:
    """Each command prints cbir's figure, its peer's, and their ratio."""


@main.command()
@count_option(40)
@click.option("--large", is_flag=True, help="12-megapixel JPEGs, in place of 500 x 375.")
@source_option
def standard(count: int, large: bool, source: Path) -> None:
    """`standard` against the same model, whole-image, in fp32 ONNX Runtime."""
    with scratch() as folder:
        paths = make_pictures(folder, source, count, TWELVE_MEGAPIXELS if large else SMALL)
        click.echo(f"{count} JPEGs of {np.mean([path.stat().st_size for path in paths]) / 1000:,.0f} KB")
        race(folder, paths, "standard", whole_image_peer)


@main.command("vit-b32")
@count_option(300)
@click.option("--preset", type=click.Choice(["standard", "fast"]), default="fast", show_default=True)
@source_option
def vit_b32(count: int, preset: str, source: Path) -> None:
    """The quick pass against a ViT-B/32 in fp32 ONNX Runtime."""
    with scratch() as folder:
        race(folder, make_pictures(folder, source, count), preset, vit_b32_peer)


@main.command()
@count_option(600)
@click.option("--peer-count", default=40, show_default=True, help="How many of them the peer gets.")
@source_option
def classic(count: int, peer_count: int, source: Path) -> None:
    """`classic` against a direct MiniSom and scikit-image pipeline."""
    with scratch() as folder:
        race(folder, make_pictures(folder, source, count)[:peer_count], "classic", classic_peer)


@main.command("detail")
@count_option(80)
@click.option("--large", is_flag=True, help="12-megapixel files.")
@source_option
def detail_pass(count: int, large: bool, source: Path) -> None:
    """The detail pass against the quick pass."""
    with scratch() as folder:
        make_pictures(folder, source, count, TWELVE_MEGAPIXELS if large else SMALL)
        quick, slow = stage_rates(folder, "standard").values()
    click.echo(f"quick {quick:.1f} images/s, detail {slow:.2f}: {quick / slow:.1f} times as long")


def peak_memory(command: list[Any]) -> tuple[float, float]:
    """The command's own peak, and its largest child's, in MB."""
    peaks: dict[int, int] = {}
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for process in [run, *run.children()]:
                    peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
            time.sleep(0.1)
    if run.returncode:
        raise click.ClickException("The run failed.")
    return peaks.pop(run.pid) / 1e6, max(peaks.values()) / 1e6


@main.command()
@count_option(200)
@click.option("--factor", default=10, show_default=True, help="How many times larger the second folder is.")
@click.option("--preset", type=click.Choice(list(PRESETS)), default="classic", show_default=True)
@source_option
def memory(count: int, factor: int, preset: str, source: Path) -> None:
    """Peak memory at two folder sizes."""
    peaks = []
    for size in (count, count * factor):
        with scratch() as folder, scratch() as store:
            make_pictures(folder, source, size, (128, 96))
            peaks.append(peak_memory([*CBIR, "index", folder, "--preset", preset, "--collection", store]))
        click.echo(f"{size:,} files: writer {peaks[-1][0]:.0f} MB, a worker {peaks[-1][1]:.0f} MB")
    click.echo("ratio: writer {:.2f}, a worker {:.2f}".format(*np.divide(peaks[1], peaks[0])))


def bare_walk(folder: str) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                bare_walk(entry.path)
            else:
                entry.stat()


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@main.command()
@count_option(100_000)
def rerun(count: int) -> None:
    """An unchanged re-run against a bare walk with stat. The files are copies, so set-up only hashes."""
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "PNG")
    with scratch() as folder, scratch() as store:
        for number in range(count):
            (path := folder / str(number // 500) / f"{number}.png").parent.mkdir(exist_ok=True)
            path.write_bytes(picture.getvalue())
            if number == 0:
                index_folders([folder], store, preset="classic")
        click.echo(f"hashing {count:,} copies: {seconds(lambda: index_folders([folder], store)):.1f} s")
        command = [*CBIR, "index", "--collection", str(store)]
        works = (
            lambda: bare_walk(str(folder)),
            lambda: index_folders([folder], store),
            lambda: subprocess.run(command, capture_output=True, check=True),
        )
        walk, ours, whole = np.min([[seconds(work) for work in works] for _ in range(3)], axis=0)
    click.echo(f"cbir {ours:.2f} s ({whole:.2f} s with start-up), walk {walk:.2f} s, ratio {ours / walk:.2f}")


if __name__ == "__main__":
    main()
