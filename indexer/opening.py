"""Opens or creates the collection for a run, once everything that could refuse it has been checked."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from cbir.core.errors import InvalidInput, NotFound
from cbir.core.presets import DEFAULT_PRESET, Preset, preset_named
from cbir.storage.database import Database
from cbir.storage.files import PathLike, folder_key
from cbir.storage.folders import known
from cbir.storage.location import collection_directory
from indexer import folders
from indexer.control import Control
from indexer.executors import prepare_model
from indexer.lock import sole_writer


def open_collection(
    roots: list[bytes],
    collection: PathLike | None,
    preset: str | None,
    control: Control,
    with_model: bool = True,
) -> Database:
    """A preset is taken up only once its model is ready; without `with_model`, at once."""
    prepare = partial(prepare_model, control=control) if with_model else lambda preset: None
    directory, wanted = collection_directory(collection), preset_named(preset) if preset else None
    if folder_key(directory) in roots:
        raise InvalidInput(f"The collection needs a directory of its own, not the pictures' {directory}.")
    try:
        db = Database(directory)
    except NotFound:
        if not roots:
            raise
        db = _create(roots, directory, wanted or preset_named(DEFAULT_PRESET), prepare)
    with ExitStack() as on_error:
        on_error.enter_context(closing(db))
        for root in set(roots) - set(known(db)):
            folders.check_new(root)
        if wanted and wanted != db.preset:
            _refuse_if_filled(db, wanted)
            prepare(wanted)
            adopt(db, wanted, control)
        on_error.pop_all()
    return db


def _create(
    roots: list[bytes], directory: Path, preset: Preset, prepare: Callable[[Preset], None]
) -> Database:
    for root in roots:
        folders.check_new(root)
    prepare(preset)
    return Database(directory, create_as=preset)


def adopt(db: Database, preset: Preset, control: Control) -> None:
    """Give another preset to a collection that has no picture yet, as a failed first run may leave."""
    with sole_writer(db, control), db.transaction():
        _refuse_if_filled(db, preset)
        db.set_preset(preset)


def _refuse_if_filled(db: Database, preset: Preset) -> None:
    from cbir.storage import pictures  # Loads NumPy, which an unchanged run does without.

    if not pictures.is_empty(db):
        raise InvalidInput(
            f"The collection in {db.directory} uses the {db.preset.name} preset. Switch it with "
            f"`cbir rebuild --preset {preset.name}`, or make another with --collection DIR."
        )
