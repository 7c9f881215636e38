"""What `cbir search` can do with the files that it finds. Reports go to standard error."""

import os
from pathlib import Path
from typing import BinaryIO

import click

from cbir.collection import Collection
from cbir.core.boxes import Box
from cbir.core.errors import NotFound
from cbir.core.paths import listed_paths
from cbir.features.outline import Thing
from cbir.images import PictureId
from cbir.ranking.hits import Hit
from cbir.ranking.scope import Scope
from cbir.searching import exports
from cbir.searching.marking import Said
from cbir.searching.search import Search
from cbir.storage import listings
from cbir.storage.destinations import writing
from cbir.storage.files import file_key


def listed(search: Search, lines: BinaryIO, within: Scope) -> list[Hit]:
    paths = {os.fsdecode(file_key(path)) for path in listed_paths(lines.read())}
    hits = [hit for hit in search.chosen(dict.fromkeys(paths), within) if hit.path in paths]
    if strays := paths - {hit.path for hit in hits}:
        raise NotFound(f"{min(strays)} is not among the files that this search covers.")
    return hits


def passing(collection: Collection, scope: Scope, count: int | None) -> list[Hit]:
    """The files that pass some filters, as hits of the whole picture with a score of 0."""
    paths, whole = collection.paths(scope), Box(0, 0, 1, 1)
    if count is not None and len(paths) > count:
        click.echo(f"The latest {count:,} of {_count(len(paths), 'file')}; --matches gives all.", err=True)
    entries = listings.at(collection.db, paths[:count])
    return [
        Hit(path, 0.0, whole, [whole], picture, width, height, Thing(whole), [0.0])
        for path, picture, width, height in entries
    ]


def take_away(
    collection: Collection, hits: list[Hit], export: Path | None, copies: Path | None, links: Path | None
) -> None:
    for folder, link in (copies, False), (links, True):
        if folder:
            files, missing = exports.gather(collection.db, hits, folder, link)
            for path in missing:
                click.echo(f"Left out {click.format_filename(path)}: it has gone or changed.", err=True)
            done = "Linked" if link else "Copied"
            click.echo(f"{done} {_count(files, 'file')} into {click.format_filename(folder)}.", err=True)
    if export:
        with writing(export, kind := export.suffix.lower()[1:]) as file:
            file.writelines(exports.chunks(collection.db, hits, kind))


def answer(
    collection: Collection, search: Search, hits: list[Hit], mark: str | None, label: str | None
) -> None:
    """Nobody has seen the boxes, so none is confirmed."""
    pictures = list(dict.fromkeys(PictureId(hit.picture) for hit in hits))
    if mark:
        search.mark_all([Said(each, "yes" if mark == "yes" else "no") for each in pictures], keep_query=True)
        click.echo(f"Marked {_count(len(pictures), 'picture')} {mark}.", err=True)
    if label is not None:
        given = collection.label_hits(search, hits, label)
        click.echo(f"Gave {label!r} {_count(given, 'new answer')}.", err=True)


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
