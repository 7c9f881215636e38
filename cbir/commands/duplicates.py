"""`cbir duplicates`."""

import json
import os

import click

from cbir.commands.options import collection_option, json_option

_HEADINGS = {
    "exact": "Exact copies",
    "metadata": "Same pixels, other metadata",
    "resized": "Resized or recompressed",
    "edited": "Edited",
    "pair": "RAW and JPEG",
    "burst": "Burst",
}
_WITHOUT_BEST = {"exact": "Keep any one.", "burst": "Each is an original."}
_UNKNOWN = "The files do not show which is the original."


@click.command()
@click.argument("folder", required=False)
@click.option("--against", metavar="FOLDER", help="Only groups with files in both, such as train and test.")
@json_option
@collection_option
def duplicates(folder: str | None, against: str | None, as_json: bool, collection: str | None) -> None:
    """List copies, edits, RAW pairs and bursts, and name the original where it shows. It deletes nothing."""
    from rich.console import Console
    from rich.filesize import decimal
    from rich.progress import Progress

    from cbir.collection import Collection
    from cbir.duplicates.groups import totals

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
        listed = [{"kind": each.kind, "best": each.best, "files": each.files} for each in groups]
        click.echo(json.dumps(listed, indent=1))
        return
    for group in groups:
        advice = "The first is the best." if group.best else _WITHOUT_BEST.get(group.kind, _UNKNOWN)
        click.echo(f"{_HEADINGS[group.kind]}. {advice} All but the first take {decimal(group.spare)}.")
        click.echo(b"".join(b"  " + os.fsencode(path) + b"\n" for path in group.files))
    for kind, count, others, spare in totals(groups):
        click.echo(f"{_HEADINGS[kind]}. Groups: {count:,}. Other files: {others:,}, taking {decimal(spare)}.")
    if not groups:
        click.echo("No duplicates.")
