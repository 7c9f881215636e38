"""Labels as CSV, or as a training set in COCO, YOLO or Pascal VOC."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath

from cbir.collection import Collection
from cbir.core.atomic import replacing
from cbir.core.errors import InvalidInput, StoreError, UnreadableImage
from cbir.core.moments import time_of
from cbir.datasets import coco, label_csv, splitting, voc, yolo
from cbir.datasets.annotations import DataSet, Files
from cbir.datasets.export_folder import write_folder
from cbir.datasets.label_csv import Fact
from cbir.datasets.portable import portable
from cbir.datasets.training_set import Exported, flat_names, gather, intact_files
from cbir.ranking.scope import Scope, Within
from cbir.storage import files, pictures
from cbir.storage.files import PathLike

_WRITERS = {"coco": coco, "yolo": yolo, "voc": voc}
_FORMATS = ("csv", *_WRITERS)


class Export:
    """What an export will hold, in `report`; then its bytes, from `chunks` or, if it `is_folder`, `files`.

    predictions: add them to the answers; by default only a CSV does. split: the share to set aside for
    validation. complete_only: leave out pictures that may show more than is boxed. with_pictures: make COCO
    a folder with copies of them, as YOLO and VOC are. root: where the names in a COCO file start.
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
        if format == "csv":
            self.report = self._list_answers()
            return
        self._data, self.report = gather(
            collection.db, self._labelling, within, self._predictions, complete_only
        )
        entries = self._data.pictures
        if split and entries:
            groups = splitting.near_copies(collection.corpus().bags, [each.picture for each in entries])
            splitting.split(entries, groups, split)
            if not (validation := sum(each.part == "val" for each in entries)):
                raise InvalidInput(
                    "Too few pictures are boxed, apart from near copies, to set that share aside."
                )
            self.report = self.report._replace(validation=validation)
        if not self.is_folder and entries:
            if any(time_of(each.name) is not None for each in entries):
                raise InvalidInput(
                    "A frame of a video has no file for COCO to name; export it --with-pictures."
                )
            start = os.fsdecode(files.folder_key(root)) if root else _common(collection.folders())
            self.report = self.report._replace(root=start)

    def _list_answers(self) -> Exported:
        db, labelling, within = self._collection.db, self._labelling, self._within
        with db.transaction(write=False):
            said = [(label, mark) for label in labelling.labels for mark in labelling.answers(label, within)]
            said = [(label, mark) for label, mark in said if mark.verdict in ("yes", "no")]
            ids = {row.digest: row.id for row in pictures.by_digest(db, {mark.picture for _, mark in said})}
            holders = files.holding(db, list(ids.values()), Scope().given(within).file_filter(db))
        self._facts = [
            Fact(file.path, mark.picture, label, mark.verdict == "yes", box, mark.complete)
            for label, mark in said
            for file in holders.get(ids[mark.picture], [])
            for box in mark.boxes or [None]
        ]
        boxes = sum(len(mark.boxes) for _, mark in said if mark.path)
        return Exported(len(holders), boxes, intact_files(db, [mark for _, mark in said])[1])

    def _rows(self) -> Iterator[Fact]:
        yield from self._facts
        for label in self._labelling.labels if self._predictions and len(self._collection) else []:
            for hit in self._labelling.predicted(label, self._within):
                score = round(hit.score, 4)
                yield from (Fact(hit.path, hit.picture, label, True, box, score=score) for box in hit.boxes)

    def chunks(self) -> Iterator[bytes]:
        if self._format == "csv":
            return label_csv.chunks(self._rows())
        named = {_relative(each.name, self.report.root or ""): each for each in self._data.pictures}
        return coco.chunks(self._data.labels, named)

    def files(self) -> Files:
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
        """What was at the path stays as it is if this fails."""
        try:
            if self.is_folder:
                write_folder(Path(path), self.files())
            else:
                with replacing(Path(path)) as file:
                    file.writelines(self.chunks())
        except OSError as error:
            raise StoreError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from error


def _common(folders: list[str]) -> str:
    """Folders on different drives have nothing in common."""
    anchor = PurePath(folders[0]).anchor
    return os.path.commonpath([each for each in folders if PurePath(each).anchor == anchor])


def _relative(path: str, root: str) -> str:
    same_drive = PurePath(path).anchor == PurePath(root).anchor
    return PurePath(os.path.relpath(path, root) if same_drive else path).as_posix()


def labels_csv(collection: Collection, predictions: bool = True) -> Iterator[bytes]:
    """A row for each answer and box, then for each predicted one; `source` says which."""
    return Export(collection, "csv", predictions=predictions).chunks()


def labels_coco(collection: Collection, predictions: bool = False) -> Iterator[bytes]:
    return Export(collection, "coco", predictions=predictions).chunks()
