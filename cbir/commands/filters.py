"""The options that narrow a command to some files, and `cbir counts`."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from cbir.commands.options import collection_option, json_option
from cbir.core.errors import NotFound

if TYPE_CHECKING:
    from cbir.collection import Collection
    from cbir.ranking.scope import Scope

_OPTIONS = [
    click.option("--within", metavar="FOLDER", help="Only files below this folder."),
    click.option("--taken", metavar="DATES", help="Only those taken in 2017, May 2017 or 2017-06-01..2018."),
    click.option("--place", metavar="NAME", help="Only those from Wien, USA or 'London, England'."),
    click.option("--keyword", metavar="WORD", help="Only those with this keyword."),
    click.option("--camera", metavar="TEXT", help="Only those whose camera has this in its name."),
    click.option("--kind", type=click.Choice(["photo", "raw", "video"]), help="Only this kind of file."),
    click.option("--name", metavar="TEXT", help="Only those with this in their file name."),
]


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def narrowed(collection: Collection, scope: Scope, filters: dict[str, Any]) -> Scope:
    """Return a scope in which the filters that were given as options replace its own."""
    from cbir.browsing.places import check_place
    from cbir.storage import facts, files

    given = {name: value for name, value in filters.items() if value is not None}
    within, db = given.pop("within", None), collection.db
    if within is not None and not files.any_below(db, files.stored_folder(db, within)):
        raise NotFound(f"No indexed picture lies below {within}.")
    scope = replace(scope.given(within), **given)
    if scope.facts() and (unread := facts.count_missing(db)):
        click.echo(
            f"The filters leave out {unread:,} files whose facts are not read yet; run `cbir index`.",
            err=True,
        )
    elif "place" in given and (remark := check_place(db, given["place"])):
        click.echo(remark, err=True)
    return scope


@click.command()
@click.argument("by", type=click.Choice(["taken", "place", "keyword", "camera", "kind"]))
@filter_options
@json_option
@collection_option
def counts(by: str, as_json: bool, collection: str | None, **filters: Any) -> None:
    """Count the files of each month, place, keyword, camera or kind."""
    from cbir.collection import Collection
    from cbir.ranking.scope import Scope

    with Collection.open(collection) as opened:
        found = opened.counts(by, narrowed(opened, Scope(), filters))
    if as_json:
        click.echo(json.dumps(found, indent=1))
    else:
        for value, files in found.items():
            click.echo(f"{files:>9,}  {value or 'no date'}")
