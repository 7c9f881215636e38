"""Labels as CSV, or as a training set in COCO, YOLO or Pascal VOC."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath

from cbir.collection import Collection
from cbir.core.errors import InvalidInput, UnreadableImage
from cbir.core.moments import at, time_of
from cbir.datasets import coco, label_csv, splitting, voc, yolo
from cbir.datasets.annotations import DataSet, Files
from cbir.datasets.export_folder import write_folder
from cbir.datasets.label_csv import Fact
from cbir.datasets.portable import is_misread, portable
from cbir.datasets.training_set import Exported, Predicted, flat_names, gather, intact_files
from cbir.ranking.hits import Mark
from cbir.ranking.scope import Scope, Within
from cbir.storage import files, pictures
from cbir.storage.destinations import writing
from cbir.storage.files import PathLike

_WRITERS = {"coco": coco, "yolo": yolo, "voc": voc}
_FORMATS = ("csv", *_WRITERS)


class Export:
    """`report` says what an export will hold. Its bytes come from `chunks` or, if it `is_folder`, `files`.

    `predictions` adds them to the answers, which by default only a CSV does; `complete_only` keeps them out
    of a training set all the same. `split` is the share to set aside for validation. `with_pictures` makes
    COCO a folder with copies of the pictures, as YOLO and VOC are. A COCO file's names start from `root`.
    """

    def __init__(
        self,
        collection: Collection,
        format: str,
        *,
        labels: Iterable[str] | None = None,
        within: Within = None,
        predictions: bool | None = None,
        split: float = 0,
        complete_only: bool = False,
        with_pictures: bool = False,
        root: PathLike | None = None,
    ) -> None:
        if format not in _FORMATS:
            raise InvalidInput(f"The format is one of {', '.join(_FORMATS)}.")
        if not 0 <= split < 1:
            raise InvalidInput("A split is the share for validation, from 0 to under 1, such as 0.2.")
        if format == "csv" and (split or complete_only or with_pictures):
            raise InvalidInput("A CSV lists every answer; a training set is coco, yolo or voc.")
        self._collection, self._format, self._within = collection, format, within
        self._labelling = collection.labelling(
            map(collection.labelling().spelling, labels) if labels else None
        )
        self._predictions = format == "csv" if predictions is None else predictions
        self.is_folder = format in ("yolo", "voc") or bool(split) or with_pictures
        self._answers = {label: self._labelling.answers(label, within) for label in self._labelling.labels}
        if format == "csv":
            self.report = self._list_answers()
            return
        predicted = list(self._predicted()) if self._predictions and not complete_only else None
        # Where predictions stand in, a label needs no box of a person's.
        boxed = {*self._labelling.boxed_labels(), *(each.label for each in predicted or [])}
        self._data, self.report = gather(
            collection.db, self._answers, [label for label in self._answers if label in boxed], predicted
        )
        entries = self._data.pictures
        if split and entries:
            groups = splitting.near_copies(collection.corpus().bags, [each.picture for each in entries])
            splitting.split(entries, groups, split)
            if not (validation := sum(each.part == "val" for each in entries)):
                raise InvalidInput(
                    "Too few pictures are boxed and settled, apart from near copies, to set that share aside."
                )
            self.report = self.report._replace(validation=validation)
        if not self.is_folder and entries:
            if any(time_of(each.name) is not None for each in entries):
                raise InvalidInput(
                    "A frame of a video has no file for COCO to name; export it --with-pictures."
                )
            start = os.fsdecode(files.folder_key(root)) if root else _common(collection.folders())
            self.report = self.report._replace(
                root=start, misread=tuple(each.name for each in entries if is_misread(each.name))
            )

    def _list_answers(self) -> Exported:
        db = self._collection.db
        said = [(label, mark) for label, each in self._answers.items() for mark in each]
        said = [(label, mark) for label, mark in said if mark.verdict != "skip" or mark.refused]
        with db.transaction(write=False):
            ids = {row.digest: row.id for row in pictures.by_digest(db, {mark.picture for _, mark in said})}
            holders = files.holding(db, list(ids.values()), Scope().given(self._within).file_filter(db))
        self._facts = [
            fact
            for label, mark in said
            for file in holders.get(ids.get(mark.picture, 0), [])
            for fact in _facts(file.path, label, mark)
        ]
        boxes = sum(len(mark.boxes) for _, mark in said if mark.path)
        return Exported(len(holders), boxes, intact_files(db, [mark for _, mark in said])[1])

    def _predicted(self) -> Iterator[Predicted]:
        """Yield the boxes of `Labelling.detections` that are not a person's own."""
        if not (found := self._labelling.detections(self._within)):
            return
        corpus = self._collection.corpus(self._within)
        held = {(mark.picture, label): mark for label, said in self._answers.items() for mark in said}
        shown = {
            (file.path, time_of(file.path)): picture
            for picture, holders in corpus.holders(corpus.ids).items()
            for file in holders
            if found.get(file.path)
        }
        rows = pictures.rows(self._collection.db, list(shown.values()))
        for path, detections in sorted(found.items()):
            for each in detections:
                if row := rows.get(shown.get((path, each.time), 0)):  # An indexer may just have removed it.
                    mark = held.get((row.digest, each.label))
                    if not (mark and (mark.settled or each.box in mark.boxes)):
                        place, size = at(str(path), each.time), (row.width, row.height)
                        yield Predicted(place, row.digest, size, each.label, each.box, round(each.score, 4))

    def _rows(self) -> Iterator[Fact]:
        yield from self._facts
        for each in self._predicted() if self._predictions else []:
            yield Fact(each.path, each.picture, each.label, True, each.box, score=each.score)

    def chunks(self) -> Iterator[bytes]:
        if self.is_folder:
            raise InvalidInput("This export is a folder, so it has `files` and no `chunks`.")
        if self._format == "csv":
            return label_csv.chunks(self._rows())
        named = {_relative(each.name, self.report.root or ""): each for each in self._data.pictures}
        return coco.chunks(self._data.labels, named)

    def files(self) -> Files:
        if self._format == "csv":
            raise InvalidInput("This export is one file, so it has `chunks` and no `files`.")
        writer, sources = _WRITERS[self._format], self._data.pictures
        names = flat_names(sources, ".jpg" if writer is voc else None)
        copies = [replace(each, name=name) for each, name in zip(sources, names, strict=True)]
        yield from writer.write(DataSet(self._data.labels, copies))
        for source, copy in zip(sources, copies, strict=True):
            assert source.size
            size = int(source.size[0]), int(source.size[1])
            try:
                data = portable(source.name, source.picture, size, PurePath(copy.name).suffix)
            except (OSError, UnreadableImage) as error:
                raise UnreadableImage(f"Cannot read {source.name}: {error}") from error
            yield writer.picture_path(copy), data

    def save(self, path: PathLike) -> None:
        """Write the export. If that fails, what was at the path stays as it is."""
        if self.is_folder:
            write_folder(Path(path), self.files())
        else:
            with writing(Path(path), "csv" if self._format == "csv" else "json") as file:
                file.writelines(self.chunks())


def _facts(path: str, label: str, mark: Mark) -> Iterator[Fact]:
    """Yield an answer's rows. A no with a box is about that box only."""
    if mark.verdict in ("yes", "no"):
        for box in mark.boxes or [None]:
            yield Fact(path, mark.picture, label, mark.verdict == "yes", box, mark.settled)
    for box in mark.refused:
        yield Fact(path, mark.picture, label, False, box)


def _common(folders: list[str]) -> str:
    """Folders on different drives have nothing in common."""
    anchor = PurePath(folders[0]).anchor
    return os.path.commonpath([each for each in folders if PurePath(each).anchor == anchor])


def _relative(path: str, root: str) -> str:
    same_drive = PurePath(path).anchor == PurePath(root).anchor
    return PurePath(os.path.relpath(path, root) if same_drive else path).as_posix()


def labels_csv(collection: Collection, predictions: bool = True) -> Iterator[bytes]:
    """Return a row for each answer and box, and then for each predicted box; `source` says which."""
    return Export(collection, "csv", predictions=predictions).chunks()


def labels_coco(collection: Collection, predictions: bool = False) -> Iterator[bytes]:
    return Export(collection, "coco", predictions=predictions).chunks()
