"""`cbir labels`."""

import json
import os
from typing import Any

import click

from cbir.commands.options import collection_option, json_option
from cbir.commands.sidecars import export_xmp
from cbir.core.errors import InvalidInput


@click.group()
def labels() -> None:
    """Add, import, export and list labels."""


@labels.command("add")
@click.argument("name")
@click.option(
    "--describe", metavar="WORDS", help="What it looks like, if its name does not say (standard preset)."
)
@collection_option
def add_label(name: str, describe: str | None, collection: str | None) -> None:
    """Make a label, or describe one that exists. It predicts from its words until it has answers."""
    from cbir.collection import Collection

    with Collection.open(collection) as opened:
        labelling = opened.labelling()
        before = labelling.labels
        labelling.add(name, describe=describe)
        name = labelling.spelling(name)
    if name not in before:
        click.echo(f"Added the label {name!r}.")
    else:
        click.echo(f"Described the label {name!r}." if describe else f"The label {name!r} exists already.")


@labels.command("list")
@json_option
@collection_option
def list_labels(as_json: bool, collection: str | None) -> None:
    """Show each label's answers, about how many pictures have it, and how far to trust that."""
    from cbir.collection import Collection

    with Collection.open(collection) as opened:
        report = opened.labelling().progress()
    if as_json:
        click.echo(json.dumps([each._asdict() for each in report], indent=1))
    elif not report:
        click.echo(
            "There are no labels; make some on the Labels page, or with `cbir labels add` or `import`."
        )
    else:
        rows = [
            (*each[:5], *(f"{share:.0%}" if each.predicted else "" for share in each[5:])) for each in report
        ]
        for label, *counts in [report[0]._fields, *rows]:
            click.echo("".join(f"{count:>10}" for count in counts) + f"  {label}")


@labels.command("import")
@click.argument("source", metavar="FILE_OR_FOLDER")
@click.option("--root", metavar="FOLDER", help="Where the names of the pictures start. Default: beside it.")
@click.option(
    "--complete/--partial",
    "--exclusive",
    default=None,
    help="Its pictures show no more of its labels than it lists. Default: for a data set or class folders.",
)
@click.option("--replace", is_flag=True, help="Withdraw the answers to its labels that it does not list.")
@click.option("--dry-run", is_flag=True, help="Report what would change, and change nothing.")
@click.option(
    "--format",
    type=click.Choice(
        ["csv", "coco", "yolo", "voc", "cvat", "labelme", "labelstudio", "vott", "createml", "folders"]
    ),
    metavar="NAME",
    help="csv, coco, yolo, voc, cvat, labelme, labelstudio, vott, createml or folders. Default: recognised.",
)
@click.option("--encoding", metavar="NAME", help="A CSV's, if not UTF-8, UTF-16 or Windows-1252.")
@collection_option
def import_labels(source: str, collection: str | None, **options: Any) -> None:
    """Take answers from a CSV, an annotation tool's export or class folders, zipped or not."""
    from cbir import label_import
    from cbir.collection import Collection

    with Collection.open(collection) as opened:
        done = label_import.import_labels(opened, source, **options)
    click.echo(
        f"Labels: {len(done.labels):,}. Boxes: {done.boxes:,}. New answers: {done.added:,}. "
        f"Changed: {done.changed:,}. Withdrawn: {done.withdrawn:,}. Known: {done.unchanged:,}."
    )
    if done.noes:
        click.echo(f"Of the new and changed answers, noes: {done.noes:,}.")
    if done.predictions:
        click.echo(
            f"Predictions ignored: {done.predictions:,}. "
            "To accept one, set its source to `answer`, or in YOLO take its confidence off."
        )
    if done.unlisted and not options["replace"]:
        click.echo(
            f"Earlier answers that it does not list: {done.unlisted:,}. They stay; --replace withdraws them."
        )
    for line in done.ignored:
        click.echo(click.format_filename(f"Ignored: {line}"))
    if options["dry_run"]:
        click.echo("This was a dry run: nothing was changed.")


@labels.command("export")
@click.argument("path", default="-")
@click.option(
    "--format",
    type=click.Choice(["csv", "coco", "yolo", "voc", "xmp"]),
    help="Default: coco for a .json file, else csv.",
)
@click.option("--label", "labels", metavar="NAME", multiple=True, help="Only this label; may be repeated.")
@click.option("--within", metavar="FOLDER", help="Only pictures below this folder.")
@click.option(
    "--predictions/--answers-only",
    default=None,
    help="Add predictions to the answers. Default: only in a CSV.",
)
@click.option(
    "--split", metavar="SHARE", default=0.0, help="Set this share aside for validation, such as 0.2."
)
@click.option("--complete-only", is_flag=True, help="Take only settled pictures, even with --predictions.")
@click.option("--with-pictures", is_flag=True, help="Make COCO a folder with copies of the pictures.")
@click.option(
    "--root", metavar="FOLDER", help="Where a COCO file's names start. Default: the indexed folder."
)
@collection_option
def export_labels(path: str, format: str | None, collection: str | None, **options: Any) -> None:
    """Write the labels to PATH or standard output. YOLO, VOC and a split COCO set are folders.

    XMP adds keywords to the sidecars of the pictures below PATH, and withdraws those that cbir added and that
    no longer hold. A PATH with no pictures gets copies of the sidecars instead.
    """
    from cbir.collection import Collection
    from cbir.label_export import Export

    format = format or ("coco" if path.lower().endswith(".json") else "csv")
    options["with_pictures"] |= format == "coco" and os.path.isdir(path)
    with Collection.open(collection) as opened:
        if format == "xmp":
            export_xmp(opened, path, **options)
            return
        export = Export(opened, format, **options)
        if path != "-":
            export.save(path)
        elif export.is_folder:
            raise InvalidInput("This export is a folder; give it a PATH.")
        else:
            for chunk in export.chunks():
                click.echo(chunk, nl=False)
    report, lines = export.report, export.report.notes()
    if path != "-":
        aside = f" ({report.validation:,} for validation)" if report.validation else ""
        click.echo(f"Pictures: {report.pictures:,}{aside}. Boxes: {report.boxes:,}.")
    if report.root:
        lines.append(f"The file names start from {report.root}")
    for line in lines:
        click.echo(click.format_filename(line), err=True)
