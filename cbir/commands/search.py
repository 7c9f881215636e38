"""`cbir search`."""

import json
import os
from pathlib import Path
from typing import BinaryIO

import click

from cbir.boxes import checked_box
from cbir.commands.options import collection_option, json_option
from cbir.errors import InvalidInput, NotFound

_FOLDER = click.Path(file_okay=False, path_type=Path)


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
@click.option(
    "--line", type=float, metavar="SCORE", help="The same, with the line at this score for this run."
)
@click.option(
    "--only",
    "listed",
    type=click.File("rb"),
    metavar="LIST",
    help="Take the files named in LIST, a path a line, instead; - is standard input.",
)
@click.option(
    "--mark", type=click.Choice(["yes", "no"]), help="Mark those files in the saved search, as one step."
)
@click.option("--label-as", metavar="LABEL", help="Give a label the marks, and a yes for those files.")
@click.option(
    "--export",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write them to a .csv, .json or .zip file.",
)
@click.option("--copy-to", type=_FOLDER, help="Copy them into a new or empty folder.")
@click.option("--link-to", type=_FOLDER, help="The same, as symbolic links.")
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
    line: float | None,
    listed: BinaryIO | None,
    mark: str | None,
    label_as: str | None,
    export: Path | None,
    copy_to: Path | None,
    link_to: Path | None,
    as_json: bool,
    collection: str | None,
) -> None:
    """Print the best matching files, one path a line.

    It can also mark, label, export, copy or link them.
    """
    part = checked_box(None if box is None else box.split(","))
    if saved is not None and (images or part or unwanted or text or emphasis):
        raise InvalidInput("--saved runs a search as it is; it takes no images, words or emphasis.")
    if mark and saved is None:
        raise InvalidInput("--mark needs a search that is kept: name one with --saved.")
    if export and export.suffix.lower() not in (".csv", ".json", ".zip"):
        raise InvalidInput("--export takes a file that ends in .csv, .json or .zip.")

    from cbir.collection import Collection
    from cbir.commands import acting
    from cbir.searching import exports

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
            if within is not None and not opened.corpus(within).size:
                raise NotFound(f"No indexed picture lies below {within}.")
            if listed:
                hits = acting.listed(found, listed, within)
            elif matches or line is not None:
                hits = found.matches(within, line)
            else:
                hits = found.results(count, within)
            # What can fail comes first, so that a second try does not mark or label twice.
            acting.take_away(opened, hits, export, copy_to, link_to)
            acting.answer(opened, found, hits, mark, label_as)
        finally:
            if saved is None:
                found.delete()
    if as_json:
        click.echo(json.dumps(list(map(exports.as_json, hits)), indent=1))
    else:
        for hit in hits:
            click.echo(os.fsencode(hit.path))
