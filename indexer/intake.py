"""Turns changed files into jobs, and their outcomes into rows."""

from cbir.storage import identities, ledger, marks, pictures, whereabouts
from cbir.storage.database import Database
from cbir.storage.files import Stamp
from indexer.jobs import Job, Outcome
from indexer.succession import hand_on

_MAX_CONTENTS = 32


class Intake:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.described = self.reused = self.live_clips = 0

    def job(self, path: bytes, stamp: Stamp) -> Job:
        """The job carries what the file may turn out to be, so that a worker needs no database.

        Uncompressed files all have one size. There the worker only hashes, and `store` looks that up.
        """
        contents = ledger.contents_of_size(self._db, stamp[0], _MAX_CONTENTS)
        listed = frozenset(contents) if len(contents) < _MAX_CONTENTS else None
        return Job(path, contents=listed, look=self._look(ledger.picture_at(self._db, path)), stamp=stamp)

    def _look(self, picture: int | None) -> str | None:
        return identities.of(self._db, picture)[0] if picture else None

    def store(self, job: Job, outcome: Outcome) -> Job | None:
        db = self._db
        if outcome.reason and outcome.passing:
            ledger.postpone(db, job.path, outcome.reason)
            return None
        # What older decoders made of these very bytes, and what the path held before.
        earlier = dict(ledger.shown_by(db, job.stamp[0], outcome.content, outdated=True)).get(None)
        former = whereabouts.last_at(db, job.path)
        if outcome.passed_over:
            ledger.settle(db, job.path, job.stamp)
            self.live_clips += 1
        elif outcome.reason:
            # Stricter decoders do not take a file away from its marks.
            if earlier and marks.any_on(db, earlier):
                ledger.settle(db, job.path, job.stamp, outcome.content, [(None, earlier)])
            else:
                ledger.settle(db, job.path, job.stamp, reason=outcome.reason)
        elif shown := self._shown(job, outcome):
            ledger.settle(db, job.path, job.stamp, outcome.content, shown)
            if still := dict(shown).get(None):
                for old in dict.fromkeys(filter(None, [earlier, former, *identities.left_behind(db, still)])):
                    hand_on(db, old, still, same_file=old == earlier)
        else:
            return Job(
                job.path, look=None if outcome.digest else self._look(earlier) or job.look, stamp=job.stamp
            )
        return None

    def _shown(self, job: Job, outcome: Outcome) -> ledger.Shown:
        if outcome.digest or outcome.frames:
            found = [(time, self._picture(each)) for time, each in outcome.frames or [(None, outcome)]]
            shown: ledger.Shown = [(time, picture) for time, picture in found if picture]
        else:
            shown = ledger.shown_by(self._db, job.stamp[0], outcome.content)
        if outcome.description or outcome.frames:
            self.described += 1
        else:
            self.reused += bool(shown)
        return shown

    def _picture(self, outcome: Outcome) -> int | None:
        db = self._db
        assert outcome.digest
        picture = identities.adopt(db, outcome.digest, outcome.look)
        if outcome.description:
            # A picture that only marks refer to may have a bag that a rebuild made from its thumbnail.
            pictures.drop_fileless_bags(db, outcome.digest)
            picture = pictures.add(db, outcome.description)
        else:
            picture = picture or identities.clone(db, outcome.digest, outcome.look)
        if picture:
            identities.note(db, picture, outcome.look, outcome.essence)
        return picture
