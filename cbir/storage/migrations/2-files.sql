-- `look` hashes a picture's reduced pixels, and was its digest in format 1. `essence` hashes what its
-- file stores, whichever way up; it is NULL until a picture of format 1 is read again.
CREATE TABLE identities (
    picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE,
    look TEXT NOT NULL,
    essence BLOB
);
INSERT INTO identities SELECT id, digest, NULL FROM pictures;
CREATE INDEX identities_by_look ON identities (look);
CREATE INDEX identities_by_essence ON identities (essence) WHERE essence IS NOT NULL;

-- An `outdated` file was last read by older decoders. It stays searchable, and the next run reads it again.
ALTER TABLE files ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
UPDATE files SET outdated = 1;

-- Where a picture used to be, latest last: to name it when it is gone, and to erase it with its folder.
CREATE TABLE former_paths (
    id INTEGER PRIMARY KEY,
    picture INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
    path BLOB NOT NULL,
    UNIQUE (picture, path)
);
CREATE INDEX former_paths_by_path ON former_paths (path);
CREATE TRIGGER file_deleted AFTER DELETE ON files
WHEN old.path IS NOT NULL AND old.picture IS NOT NULL BEGIN
    INSERT OR REPLACE INTO former_paths VALUES (NULL, old.picture, old.path);
END;
CREATE TRIGGER file_overwritten AFTER UPDATE OF path ON files
WHEN old.path IS NOT NULL AND old.picture IS NOT NULL BEGIN
    INSERT OR REPLACE INTO former_paths VALUES (NULL, old.picture, old.path);
END;

-- The directories below the indexed folders, each with a separator at its end, as they were last seen.
CREATE TABLE directories (path BLOB PRIMARY KEY, inode TEXT NOT NULL, is_mount INTEGER NOT NULL) WITHOUT ROWID;

-- Format 1 kept unnamed searches for ever, so their time starts now.
INSERT INTO meta SELECT 'searches_kept_from', CAST(strftime('%s') AS REAL) FROM searches LIMIT 1;
