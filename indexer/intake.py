"""Turns changed files into jobs, and their outcomes into rows."""

from cbir.storage import ledger, pictures
from cbir.storage.database import Database
from cbir.storage.files import Stamp
from indexer.jobs import Job, Outcome

_MAX_CONTENTS = 32


class Intake:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.described = self.reused = 0

    def job(self, path: bytes, stamp: Stamp) -> Job:
        """The job carries what the file may turn out to be, so that a worker needs no database.

        Uncompressed files all have one size. There the worker only hashes, and `store` looks that up.
        """
        contents = ledger.contents_of_size(self._db, stamp[0], _MAX_CONTENTS)
        listed = frozenset(contents) if len(contents) < _MAX_CONTENTS else None
        return Job(path, contents=listed, digest=ledger.digest_at(self._db, path), stamp=stamp)

    def store(self, job: Job, outcome: Outcome) -> Job | None:
        if outcome.reason and outcome.passing:
            ledger.postpone(self._db, job.path, outcome.reason)
        elif outcome.reason:
            ledger.settle(self._db, job.path, job.stamp, reason=outcome.reason)
        elif picture := self._picture(job, outcome):
            ledger.settle(self._db, job.path, job.stamp, outcome.content, picture)
        else:
            return Job(job.path, digest=None if outcome.digest else job.digest, stamp=job.stamp)
        return None

    def _picture(self, job: Job, outcome: Outcome) -> int | None:
        if outcome.description:
            self.described += 1
            # A picture that only marks refer to may have a bag that a rebuild made from its thumbnail.
            pictures.drop_fileless_bags(self._db, outcome.description.digest)
            return pictures.add(self._db, outcome.description)
        if outcome.digest:
            picture = pictures.find(self._db, outcome.digest)
        else:
            picture = ledger.picture_of_content(self._db, job.stamp[0], outcome.content)
        self.reused += picture is not None
        return picture
