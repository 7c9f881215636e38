"""`cbir vectors`."""

from pathlib import Path

import click

from cbir.commands.options import collection_option
from cbir.core.atomic import replacing
from cbir.core.errors import StoreError


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--within", metavar="FOLDER", help="Only pictures below this folder.")
@collection_option
def vectors(file: Path, within: str | None, collection: str | None) -> None:
    """Write the pictures' vectors and paths to a NumPy .npz FILE."""
    import numpy as np

    from cbir.collection import Collection

    with Collection.open(collection) as opened:
        found = opened.vectors(within)
    try:
        with replacing(file) as out:
            np.savez(out, **found._asdict())
    except OSError as error:
        raise StoreError(f"Cannot write {file}: {error.strerror}.") from error
    click.echo(f"Files: {len(found.paths):,}. Numbers for each: {found.vectors.shape[1]:,}.")
