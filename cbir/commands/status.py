"""`cbir status`."""

import json
import os

import click

from cbir.commands.options import collection_option, json_option


@click.command()
@json_option
@collection_option
def status(as_json: bool, collection: str | None) -> None:
    """Show what is indexed, and what was skipped and why."""
    from cbir.features.describe import device_of
    from cbir.storage import files, things
    from cbir.storage.database import Database
    from cbir.storage.folders import known
    from cbir.storage.location import collection_directory

    db = Database(collection_directory(collection))
    images, folders, skipped = files.count(db), list(map(os.fsdecode, known(db))), files.skipped(db)
    device = device_of(db.preset)
    if as_json:
        report = {
            "collection": str(db.directory),
            "preset": db.preset.name,
            "device": device,
            "images": images,
            "detailed": things.count_files(db),
            "folders": folders,
        }
        click.echo(json.dumps({**report, "skipped": [each._asdict() for each in skipped]}, indent=1))
        return
    shown = click.format_filename
    click.echo(
        f"Collection: {shown(db.directory)}\nPreset:     {db.preset.name}"
        f"\nDevice:     {device}\nImages:     {images:,}"
    )
    if db.preset.finds_things:
        click.echo(
            f"Detailed:   {things.count_files(db):,}" + ("" if things.is_wanted(db) else " (turned off)")
        )
    for folder in folders:
        click.echo(f"Folder:     {shown(folder)}")
    for path, reason in skipped:
        click.echo(f"Skipped:    {shown(path)}: {reason}")
