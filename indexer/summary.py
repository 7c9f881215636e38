"""What a run did."""

from dataclasses import dataclass, field

from cbir.storage import files
from cbir.storage.database import Database


@dataclass
class Summary:
    """`images` and `skipped` count the whole collection's files; the rest is this run's.

    `reused` files were moved, copied, brought back or edited in their metadata, and needed no model.
    `unreachable` folders were missing or empty, and their pictures were left as they are.
    `detailed` pictures got their things; `no_detail` says why the detail pass could not run.
    `live_clips` were left out as parts of live photos, and `placeholders` because they are only in the cloud.
    `aliases` maps each folder that is another name for an indexed one to that one.
    """

    images: int = 0
    skipped: int = 0
    described: int = 0
    reused: int = 0
    removed: int = 0
    unreachable: list[str] = field(default_factory=list)
    stopped: bool = False
    detailed: int = 0
    no_detail: str | None = None
    live_clips: int = 0
    placeholders: int = 0
    aliases: dict[str, str] = field(default_factory=dict)


def counted(db: Database, summary: Summary) -> Summary:
    summary.images, summary.skipped = files.count(db), files.count_skipped(db)
    return summary
