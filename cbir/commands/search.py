"""`cbir search`."""

import json
import os

import click

from cbir.boxes import checked_box
from cbir.commands.options import collection_option, json_option
from cbir.errors import InvalidInput, NotFound


@click.command()
@click.argument("images", metavar="[IMAGE]...", nargs=-1)
@click.option("--box", metavar="X0,Y0,X1,Y1", help="The part of the first image that matters, in fractions.")
@click.option(
    "--not", "unwanted", metavar="IMAGE", multiple=True, help="An image unlike what you want; repeatable."
)
@click.option("--text", metavar="WORDS", help="Search by words (standard preset only).")
@click.option("--saved", metavar="NAME", help="Run a saved search, by its name or id.")
@click.option("--within", metavar="FOLDER", help="Only files below this folder.")
@click.option("--emphasis", type=click.Choice(["subject", "colour", "texture"]), help="What matters most.")
@click.option("-n", "count", type=click.IntRange(0), default=20, show_default=True, help="How many files.")
@click.option("--matches", is_flag=True, help="Print every likely match instead of a fixed number.")
@json_option
@collection_option
def search(
    images: tuple[str, ...],
    box: str | None,
    unwanted: tuple[str, ...],
    text: str | None,
    saved: str | None,
    within: str | None,
    emphasis: str | None,
    count: int,
    matches: bool,
    as_json: bool,
    collection: str | None,
) -> None:
    """Print the best matching files, one path a line."""
    part = checked_box(None if box is None else box.split(","))
    if saved is not None and (images or part or unwanted or text or emphasis):
        raise InvalidInput("--saved runs a search as it is; it takes no images, words or emphasis.")

    from cbir.collection import Collection

    with Collection.open(collection) as opened:
        if saved is None:
            found = opened.search(*images, box=part, text=text)
        else:
            found = next(
                (each for each in opened.searches() if each.name == saved), None
            ) or opened.open_search(saved)
        try:
            for image in unwanted:
                found.mark(image, relevant=False)
            if emphasis:
                found.emphasis = emphasis
            hits = found.matches(within) if matches else found.results(count, within)
        finally:
            if saved is None:
                found.delete()
        if within is not None and not opened.corpus(within).size:
            raise NotFound(f"No indexed picture lies below {within}.")
    if as_json:
        click.echo(
            json.dumps([{"path": hit.path, "score": hit.score, "box": hit.box} for hit in hits], indent=1)
        )
    else:
        for hit in hits:
            click.echo(os.fsencode(hit.path))
