"""Compares folders with the collection. Both sides stream in path order, so memory stays flat."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import batched, islice
from typing import NamedTuple

from cbir.decoding import placeholders
from cbir.decoding.signatures import HEAD_BYTES, looks_like_image
from cbir.storage import directories, facts, files, ledger
from cbir.storage.database import Database
from cbir.storage.files import Stamp
from indexer import folders, live_photos
from indexer.aliases import Aliases
from indexer.control import Control
from indexer.mounts import Mounts, is_unplugged
from indexer.walk import Found, Placeholder, Status, is_named_like_picture, parts, walk_at

_PAGE = 1000


class _Difference(NamedTuple):
    """`found` is None for a file that has gone. `returned` means that it is back, unchanged."""

    path: bytes
    found: Status | None
    returned: bool = False


class Scan:
    """Records at once what needs no decoding, and queues the other files."""

    def __init__(self, db: Database, control: Control) -> None:
        self._db, self._control = db, control
        self.queue = ledger.Queue(db)
        self.returned = self.removed = self.placeholders = 0
        self.aliases: dict[str, str] = {}
        self._aliases = Aliases(db)
        self.unreachable: list[str] = []
        self._live_stems: set[bytes] = set()

    def run(self, roots: list[bytes], changed: list[bytes] | None = None) -> None:
        """Given the paths that have `changed`, it looks only at them and below them."""
        db, meter = self._db, self._control.meter("Looking for changes")
        self.unreachable = unreachable(db, roots)
        for root in roots:
            inner = tuple(os.path.join(each, b"") for each in folders.inner(db, root))
            if os.fsdecode(root) in self.unreachable:
                ledger.forget_skipped(db, root)
                continue
            excludes = folders.excludes(db, root)
            for part in [root] if changed is None else parts(root, changed, excludes):
                mounts = Mounts(db, part, inner)
                on_disk = walk_at(part, excludes, partial(self._visit, mounts), follow=part == root)
                stored = (row for row in ledger.rows_at(db, part) if not row[0].startswith(inner))
                compared = _compare(on_disk, stored)
                while page := list(islice(compared, _PAGE)):
                    self._control.check()
                    self._apply([each for each in page if each and not each.path.startswith(mounts.away)])
                    meter.advance(len(page))
                mounts.save()
                self.unreachable += [os.fsdecode(path[:-1]) for path in mounts.away]
        self._drop_aliases()
        for stem in self._live_stems:  # Last, when their own rows are up to date.
            for clip in self._clips(stem):
                self.queue.append(*clip)

    def _visit(self, mounts: Mounts, path: bytes, looks_empty: bool) -> bool:
        if is_claimed := self._aliases.claim(path):
            mounts.visit(path, looks_empty)
        return is_claimed

    def _drop_aliases(self) -> None:
        """Take out what was indexed under an alias, which may lie outside the folders that were scanned."""
        outer: tuple[bytes, ...] = ()
        for alias, folder in sorted(self._aliases.found.items()):
            if not alias.startswith(outer):
                outer = (alias,)
                self.aliases[os.fsdecode(alias[:-1])] = os.fsdecode(folder[:-1])
                for rows in batched(ledger.rows_below(self._db, alias), _PAGE, strict=False):
                    self._apply([gone for row in rows for gone in _gone(row)])
                directories.update(self._db, {}, directories.below(self._db, alias))

    def _clips(self, stem: bytes) -> list[tuple[bytes, Stamp]]:
        named = ledger.present_named_like(self._db, stem)
        return [each for each in named if os.fsdecode(each[0][len(stem) :]).lower() in live_photos.CLIPS]

    def _note_companions(self, path: bytes) -> None:
        """A sidecar speaks of other files, and a still decides whether its clip is indexed."""
        facts.doubt_beside(self._db, path)
        stem, suffix = os.path.splitext(path)
        if os.fsdecode(suffix).lower() in live_photos.STILLS and self._clips(stem):
            self._live_stems.add(stem)

    def _apply(self, differences: list[_Difference]) -> None:
        if not differences:
            return
        # Files are opened before the transaction, so that a slow drive keeps no mark waiting.
        worth_decoding = [_is_worth_decoding(difference) for difference in differences]
        with self._db.transaction():
            for difference, queue in zip(differences, worth_decoding, strict=True):
                self._record(difference, queue)

    def _record(self, difference: _Difference, queue: bool) -> None:
        path, found, returned = difference
        self._note_companions(path)
        if found is None:
            self.removed += ledger.mark_gone(self._db, path)
        elif isinstance(found, str):
            ledger.postpone(self._db, path, found)
        elif isinstance(found, Placeholder):
            self.placeholders += 1
            ledger.postpone(self._db, path, placeholders.REASON)
        elif returned:
            ledger.revive(self._db, path)
            self.returned += 1
        elif queue:
            self.queue.append(path, found)
        else:
            ledger.settle(self._db, path, found)


def unreachable(db: Database, roots: list[bytes]) -> list[str]:
    """The folders that had pictures and look unplugged."""
    return [os.fsdecode(root) for root in roots if is_unplugged(db, root) and files.any_below(db, root)]


def _compare(on_disk: Iterator[Found], stored: Iterator[ledger.Row]) -> Iterator[_Difference | None]:
    """A merge of the two; None stands for a file that is as it was."""
    row = next(stored, None)
    for path, found in on_disk:
        while row and row[0] < path:
            yield from _gone(row)
            row = next(stored, None)
        if row and row[0] == path:
            # A file that was indexed and has since been moved to the cloud stays searchable.
            same = (
                row[2] == found.mtime_ns and row[4] if isinstance(found, Placeholder) else row[1:4] == found
            )
            yield None if same and row[4] else _Difference(path, found, bool(same) and row[5] is not None)
            row = next(stored, None)
        else:
            yield _Difference(path, found)
    while row:
        yield from _gone(row)
        row = next(stored, None)


def _gone(row: ledger.Row) -> list[_Difference]:
    return [_Difference(row[0], None)] if row[5] is None else []


def _is_worth_decoding(difference: _Difference) -> bool:
    if isinstance(difference.found, Placeholder | str | None) or difference.returned:
        return False
    if is_named_like_picture(difference.path):
        return True
    try:
        with open(difference.path, "rb", buffering=0) as file:
            return looks_like_image(file.read(HEAD_BYTES))
    except PermissionError:  # Nothing says that it is a picture, and a new permission will change its stamp.
        return False
    except OSError:  # A failing drive: a worker will report it, and the next run will try again.
        return True
