"""Tells which of the files that no reader takes are annotations all the same, and words their refusal."""

import re
from pathlib import Path

from cbir.core.errors import InvalidInput
from cbir.datasets.documents import head

_ANNOTATION_WORDS = re.compile(
    r"""["<](annotations?|b(ounding_?|nd)?box(es)?|box2d|objects?|polygons?|regions|shapes|x_?min)["> ]""",
    re.IGNORECASE,
)
_ROW_OF_NUMBERS = re.compile(r"(^|[\s,;(])(-?[\d.]+[ \t,;()]+){3}-?[\d.]+(?=[\s,;)]|$)")
_RECORDS = (".tfrecord", ".tfrecords", ".record")
_KNOWN = {
    r'"prefix":.*"suffix":': "JSON lines for a language model",
    r'"shape_attributes"': "VGG Image Annotator's JSON",
    r'"items":.*"annotations"|"categories":.*"label_groups"': "Datumaro's JSON",
    r'"classTitle"': "Supervisely's JSON",
}
_ADVICE = "Export the set as COCO, YOLO or Pascal VOC"


def seems_annotations(file: Path) -> bool:
    """Tell a file that annotates pictures from the notes, captions and settings that lie among them."""
    suffix = file.suffix.lower()
    if suffix in (".json", ".xml", ".jsonl", ".odgt", ".manifest"):
        return bool(_ANNOTATION_WORDS.search(head(file)) or _known_as(file))
    if suffix in (".txt", ".csv", ".tsv"):
        start = head(file).splitlines()[:4]
        # A table of numbers, such as a training run's losses, is about pictures only if it names some.
        named = suffix == ".txt" or any(re.search(r"\.(jpe?g|png)\b", line, re.IGNORECASE) for line in start)
        return (
            named and not file.name.lower().startswith("readme") and any(map(_ROW_OF_NUMBERS.search, start))
        )
    return suffix in _RECORDS


def _known_as(file: Path) -> str | None:
    if file.suffix.lower() in _RECORDS:
        return "a TFRecord"
    clues = head(file)[:4000]
    return next((name for pattern, name in _KNOWN.items() if re.search(pattern, clues, re.DOTALL)), None)


def not_understood(file: Path, format: str | None = None, beside: str = "") -> InvalidInput:
    known = _known_as(file)
    what = f"is {known}, which is not read" if known else "is not annotations in a layout that is read"
    if format and not known:
        what = f"is not in the format {format}"
    rest = f", or pass it over with --format {beside}" if beside else ""
    return InvalidInput(f"{file} {what}. {_ADVICE}{rest}.")


def without_classes(file: Path) -> InvalidInput:
    return InvalidInput(
        f"{file} has rows of boxes. For YOLO, import a folder that has a `data.yaml` or `classes.txt` "
        "to name its classes; export any other layout as COCO."
    )
