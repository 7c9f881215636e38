"""Shows a run's progress and its summary on stderr."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import click
from rich import progress as bars
from rich.console import Console

from indexer.progress import OnProgress, Progress
from indexer.summary import Summary

_LOG_SECONDS = 10


def figures(progress: Progress) -> str:
    if not progress.total:
        return f"{progress.done:,} {progress.unit or 'files'}" if progress.done else ""
    text = f"{progress.done:,} of {progress.total:,} {progress.unit}".rstrip()
    if progress.seconds_left is None:
        return text
    return f"{text}, {progress.rate:,.1f} a second, {timedelta(seconds=round(progress.seconds_left))} left"


class Log:
    """A line for each stage, and then one now and then: fit for a file or a container's log."""

    def __init__(self) -> None:
        self._stage, self._written = "", 0.0

    def __call__(self, progress: Progress) -> None:
        now, text = time.monotonic(), figures(progress)
        if progress.stage != self._stage or (text and now - self._written >= _LOG_SECONDS):
            self._stage, self._written = progress.stage, now
            click.echo(f"{progress.stage}: {text}" if text else progress.stage, err=True)


@contextmanager
def _bar(console: Console) -> Iterator[OnProgress]:
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=20),
        bars.TextColumn("{task.fields[figures]}"),
    )
    bar = bars.Progress(*columns, console=console, transient=True, refresh_per_second=4)
    bar.add_task("", figures="")
    stage = ""

    def show(progress: Progress) -> None:
        nonlocal stage
        if text := figures(progress):
            if progress.stage != stage or not bar.live.is_started:
                bar.remove_task(bar.task_ids[0])
                bar.add_task(progress.stage, total=progress.total or None, figures="")
            bar.update(bar.task_ids[0], completed=progress.done, figures=text)
            bar.start()
        elif progress.stage != stage:
            bar.live.stop()
            click.echo(progress.stage, err=True)
        stage = progress.stage

    try:
        yield show
    finally:
        bar.live.stop()


@contextmanager
def showing_progress() -> Iterator[OnProgress]:
    console = Console(stderr=True)
    if console.is_interactive:
        with _bar(console) as show:
            yield show
    else:
        yield Log()


def report(summary: Summary) -> None:
    for folder in summary.unreachable:
        click.echo(
            f"{click.format_filename(folder)} is missing or empty, so its pictures are kept as they were. "
            "If they are gone for good, use `cbir remove`.",
            err=True,
        )
    for alias, folder in summary.aliases.items():
        alias, folder = map(click.format_filename, (alias, folder))
        click.echo(f"{alias} is the same folder as {folder}, so its pictures are indexed there.", err=True)
    if summary.live_clips:
        click.echo(
            f"Clips of live photos left out, as their stills are indexed: {summary.live_clips:,}.", err=True
        )
    if summary.placeholders:
        click.echo(
            f"Files not read, as they are only in the cloud: {summary.placeholders:,}. "
            "Make them available offline to index them.",
            err=True,
        )
    if summary.no_detail:
        click.echo(
            f"{summary.no_detail} Searches work, but will miss small things until a run can get that model.",
            err=True,
        )
    counts = {
        "described": summary.described,
        "reused": summary.reused,
        "removed": summary.removed,
        "detailed": summary.detailed,
    }
    changes = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count) or "nothing changed"
    skipped = f" {summary.skipped:,} skipped; `cbir status` says why." if summary.skipped else ""
    click.echo(f"{summary.images:,} images ({changes}).{skipped}")
