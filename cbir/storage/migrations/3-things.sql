-- Things have a new layout. The rows up to `former_things` keep the old one, and are converted as they are
-- read until the detail pass has replaced them.
INSERT INTO meta SELECT 'former_things', coalesce(max(id), 0) FROM things;
DELETE FROM pointed;
DELETE FROM spaces WHERE kind = 'things';

-- A concept's fitted models are kept as .npz, so that its results hold still and a restart fits nothing.
-- `stamp` hashes the words and answers. `size` and `detailed` say how far the collection had come.
CREATE TABLE fits (
    concept INTEGER NOT NULL REFERENCES concepts ON DELETE CASCADE,
    by_things INTEGER NOT NULL,
    stamp BLOB NOT NULL,
    size INTEGER NOT NULL,
    detailed INTEGER NOT NULL,
    arrays BLOB NOT NULL,
    UNIQUE (concept, by_things)
);
CREATE INDEX fits_by_stamp ON fits (stamp);
CREATE TRIGGER fits_forgotten AFTER DELETE ON marks WHEN NOT old.undone BEGIN
    DELETE FROM fits WHERE concept = old.concept;
END;

-- A picture whose things are being replaced is in the queue already.
DROP TRIGGER things_deleted;
CREATE TRIGGER things_deleted AFTER DELETE ON things BEGIN
    INSERT OR IGNORE INTO undetailed SELECT digest FROM pictures
    WHERE id = old.picture AND EXISTS (SELECT 1 FROM searchable WHERE picture = old.picture);
END;
