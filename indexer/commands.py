"""`cbir index`, `cbir remove` and `cbir rebuild`. Each imports what it needs when it runs."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from cbir.commands.options import collection_option
from cbir.core.presets import DEFAULT_PRESET, PRESETS
from indexer.progress import OnProgress

model_dir_option = click.option(
    "--model-dir", metavar="DIR", help="A copy of the models, to use instead of a download."
)
detail_option = click.option(
    "--detail/--no-detail",
    default=None,
    help="Whether a second, slower pass finds small things; remembered. Default: on under standard.",
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS|local", help="Work on a Dask cluster: its scheduler's address, or `local`."
)
workers_option = click.option(
    "--workers",
    metavar="N",
    type=click.IntRange(1),
    help="How many pictures to work on at once. Default: $CBIR_WORKERS, else one for each core.",
)


@contextmanager
def _running() -> Iterator[OnProgress]:
    """Show progress, and end tidily at Ctrl-C or SIGTERM."""
    from indexer import display

    # Dask's client logs a page of traceback for a lost scheduler, which the run reports in one line.
    logging.getLogger("distributed.client").disabled = True
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with display.showing_progress() as show:
            yield show
    except KeyboardInterrupt:
        click.echo("Stopped. What was done is saved; run the command again to carry on.", err=True)
        raise click.exceptions.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, before)


@click.command()
@click.argument("folders", metavar="[FOLDER]...", nargs=-1)
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help=f"How pictures are described. Default: the collection's own, else {DEFAULT_PRESET}.",
)
@click.option(
    "--exclude",
    "excludes",
    metavar="PATTERN",
    multiple=True,
    help="Leave out files and folders that match, such as '*.gif' or 'scans/old'; repeatable, remembered.",
)
@click.option("--reset-excludes", is_flag=True, help="Forget the folders' earlier --exclude patterns.")
@click.option("--watch", is_flag=True, help="Keep running, and follow changes.")
@detail_option
@model_dir_option
@cluster_option
@workers_option
@collection_option
def index(watch: bool, **options: Any) -> None:
    """Index folders of pictures; with no FOLDER, the known ones again."""
    from indexer import display, index_folders

    with _running() as show:
        if watch:
            from indexer.watch import watch_folders

            watch_folders(**options, on_progress=show, on_summary=display.report)
            return
        summary = index_folders(**options, on_progress=show)
    display.report(summary)


@click.command()
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True)
@click.option("--forget-marks", is_flag=True, help="Also delete the marks and label answers on its pictures.")
@collection_option
def remove(**options: Any) -> None:
    """Forget a folder's pictures. No file is touched, and marks are kept."""
    from indexer import display
    from indexer.remove import remove_folders

    with _running() as show:
        summary = remove_folders(**options, on_progress=show)
    display.report(summary)


@click.command()
@click.option("--preset", type=click.Choice(list(PRESETS)), required=True, help="The preset to switch to.")
@model_dir_option
@cluster_option
@workers_option
@collection_option
def rebuild(**options: Any) -> None:
    """Switch to another preset, keeping marks, labels and searches."""
    from indexer import display
    from indexer.rebuild import rebuild_collection

    with _running() as show:
        summary = rebuild_collection(**options, on_progress=show)
    display.report(summary)
