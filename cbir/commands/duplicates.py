"""`cbir duplicates`."""

import json
import os

import click

from cbir.commands.options import collection_option, json_option

_HEADINGS = {
    "exact": "Exact copies",
    "resized": "Resized or recompressed",
    "edited": "Edited",
    "pair": "RAW and JPEG",
    "burst": "Burst",
}


@click.command()
@click.argument("folder", required=False)
@click.option("--against", metavar="FOLDER", help="Only groups with files in both, such as train and test.")
@json_option
@collection_option
def duplicates(folder: str | None, against: str | None, as_json: bool, collection: str | None) -> None:
    """List copies, edits, RAW pairs and bursts, the best file first. It deletes nothing."""
    from rich.console import Console
    from rich.filesize import decimal
    from rich.progress import Progress

    from cbir.collection import Collection
    from cbir.duplicates.sweep import totals

    console = Console(stderr=True)
    with (
        Collection.open(collection) as opened,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task("Comparing pictures", total=None)
        groups = opened.find_duplicates(
            folder, against, lambda done, total: bar.update(task, completed=done, total=total)
        )
    if as_json:
        click.echo(json.dumps([{"kind": each.kind, "files": each.files} for each in groups], indent=1))
        return
    for group in groups:
        click.echo(f"{_HEADINGS[group.kind]}; all but the first take {decimal(group.spare)}")
        click.echo(b"".join(b"  " + os.fsencode(path) + b"\n" for path in group.files))
    for kind, count, others, spare in totals(groups):
        click.echo(f"{_HEADINGS[kind]}. Groups: {count:,}. Other files: {others:,}, taking {decimal(spare)}.")
    if not groups:
        click.echo("No duplicates.")
