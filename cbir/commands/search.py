"""`cbir search`."""

import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import click

from cbir.commands.filters import filter_options, narrowed
from cbir.commands.options import collection_option, json_option
from cbir.core.boxes import checked_box
from cbir.core.errors import InvalidInput
from cbir.core.text import checked_text

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("images", metavar="[IMAGE]...", nargs=-1)
@click.option("--box", metavar="X0,Y0,X1,Y1", help="The part of the first image that matters, in fractions.")
@click.option(
    "--not", "unwanted", metavar="IMAGE", multiple=True, help="An image unlike what you want; repeatable."
)
@click.option(
    "--text",
    metavar="WORDS",
    help='Such as "horses in Budapest 2017". They find captions and keywords and, under the standard '
    "preset, what pictures show.",
)
@click.option("--saved", metavar="NAME", help="Run a saved search, by its name or id.")
@filter_options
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
    **filters: str | None,
) -> None:
    """Print the best matching files, one path a line. Filters alone list files, the latest first.

    It can also mark, label, export, copy or link them.
    """
    part = checked_box(None if box is None else box.split(","))
    if saved is not None and (images or part or unwanted or text or emphasis):
        raise InvalidInput("--saved runs a search as it is; it takes no images, words or emphasis.")
    if mark and saved is None:
        raise InvalidInput("--mark needs a search that is kept: name one with --saved.")
    if export and export.suffix.lower() not in (".csv", ".json", ".zip"):
        raise InvalidInput("--export takes a file that ends in .csv, .json or .zip.")

    from cbir.browsing.phrases import understand
    from cbir.collection import Collection
    from cbir.commands import acting
    from cbir.ranking.scope import Scope
    from cbir.searching import exports
    from cbir.storage.destinations import check_destination

    if export:
        check_destination(export, export.suffix.lower()[1:])
    for folder in filter(None, (copy_to, link_to)):
        check_destination(folder, "folder")

    with Collection.open(collection) as opened, ExitStack() as afterwards:
        words, worded = understand(opened.db, checked_text(text, "A text query")) if text else (text, {})
        if worded:
            click.echo("Filters: " + ", ".join(f"{name} {value}" for name, value in worded.items()), err=True)
        if saved is None and not images and words is None and (worded or any(filters.values())):
            if part or unwanted or emphasis or line is not None or listed or label_as is not None:
                raise InvalidInput("With filters alone nothing is searched for: add an image or some words.")
            hits = acting.passing(
                opened, narrowed(opened, Scope(**worded), filters), None if matches else count
            )
            acting.take_away(opened, hits, export, copy_to, link_to)
        else:
            if saved is None:
                found = opened.search(*images, box=part, text=text)
                afterwards.callback(found.delete)
            else:
                named = (each for each in opened.searches() if each.name == saved)
                found = next(named, None) or opened.open_search(saved)
            for image in unwanted:
                found.mark(image, relevant=False)
            if emphasis:
                found.emphasis = emphasis
            scope = narrowed(opened, found.scope, filters)
            if listed:
                hits = acting.listed(found, listed, scope)
            elif matches or line is not None:
                hits = found.matches(scope, line)
            else:
                hits = found.results(count, scope)
            # What can fail comes first, so that a second try does not mark or label twice.
            acting.take_away(opened, hits, export, copy_to, link_to)
            acting.answer(opened, found, hits, mark, label_as)
    if as_json:
        click.echo(json.dumps(list(map(exports.as_json, hits)), indent=1))
    else:
        for hit in hits:
            click.echo(os.fsencode(hit.path))
