"""`cbir labels export --format xmp`."""

from typing import TYPE_CHECKING, Any

import click

from cbir.core.errors import CbirError, InvalidInput

if TYPE_CHECKING:
    from cbir.collection import Collection


def export_xmp(
    collection: Collection,
    path: str,
    labels: tuple[str, ...],
    within: str | None,
    predictions: bool | None,
    **others: Any,
) -> None:
    from cbir.labels.sidecars import write_sidecars

    if path == "-" or any(others.values()):
        raise InvalidInput(
            "XMP takes a folder, and none of a training set's options. Name the pictures' own folder to "
            "write sidecars beside them, or another to write them there."
        )
    labelling = collection.labelling(map(collection.labelling().spelling, labels) if labels else None)
    changed, unchanged, problems = write_sidecars(
        collection.db, labelling, path, within, bool(predictions), not labels
    )
    click.echo(f"Sidecars written: {changed:,}. Up to date: {unchanged:,}.")
    for line in problems:
        click.echo(click.format_filename(line), err=True)
    if problems:
        raise CbirError("Some files did not get their keywords.")
