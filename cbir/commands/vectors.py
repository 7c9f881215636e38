"""`cbir vectors`."""

from pathlib import Path

import click

from cbir.commands.options import collection_option


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--within", metavar="FOLDER", help="Only pictures below this folder.")
@collection_option
def vectors(file: Path, within: str | None, collection: str | None) -> None:
    """Write the pictures' vectors and paths to a NumPy .npz FILE."""
    import numpy as np

    from cbir.collection import Collection
    from cbir.storage.destinations import writing

    with Collection.open(collection) as opened, writing(file, "npz") as out:
        found = opened.vectors(within)
        np.savez(out, **found._asdict())
    click.echo(f"Files: {len(found.paths):,}. Numbers for each: {found.vectors.shape[1]:,}.")
