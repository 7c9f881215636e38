CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;

-- One row per distinct picture, however many files hold it. `digest` hashes the decoded pixels, so
-- it outlives a move or a change of metadata. Ids are never reused: the faiss index relies on that.
CREATE TABLE pictures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    fingerprint BLOB NOT NULL
);

-- A picture has two bags only while the collection is being rebuilt under another preset.
CREATE TABLE bags (
    picture INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
    preset TEXT NOT NULL,
    whole BLOB NOT NULL,
    regions BLOB NOT NULL,
    UNIQUE (picture, preset)
);

CREATE TABLE thumbnails (picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE, data BLOB NOT NULL);

-- The pixels of examples that came from outside the indexed folders, as PNG.
CREATE TABLE originals (picture INTEGER PRIMARY KEY REFERENCES pictures ON DELETE CASCADE, data BLOB NOT NULL);

-- Paths are the file system's bytes. `excludes` is a JSON list of patterns.
CREATE TABLE folders (path BLOB PRIMARY KEY, excludes TEXT NOT NULL DEFAULT '[]') WITHOUT ROWID;

-- A file has a picture, or the reason it was skipped, or neither if it is no image. `content` hashes
-- its bytes. A row with `present` 0 keeps its last picture, so that the file's return costs nothing:
-- it has a `reason` if the file failed for now, and else a `gone_at`, in Unix time. A version that
-- was overwritten has no path, and stays until the run ends in case it turns up under another name.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB UNIQUE,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    ctime_ns INTEGER NOT NULL DEFAULT 0,
    content BLOB,
    picture INTEGER REFERENCES pictures,
    reason TEXT,
    present INTEGER NOT NULL DEFAULT 1,
    gone_at REAL
);
CREATE INDEX files_by_picture ON files (picture, present);
CREATE INDEX files_by_content ON files (size, content) WHERE picture IS NOT NULL;
CREATE INDEX files_skipped ON files (path) WHERE reason IS NOT NULL;
CREATE INDEX files_gone ON files (gone_at) WHERE gone_at IS NOT NULL;
CREATE VIEW searchable AS SELECT id, path, picture FROM files WHERE present AND picture IS NOT NULL;

CREATE TABLE searches (
    id TEXT PRIMARY KEY,
    name TEXT,
    text TEXT,
    emphasis TEXT NOT NULL DEFAULT 'subject',
    used REAL NOT NULL
);

-- A log: a picture's latest row holds, and undo deletes the last row. `box` is JSON. `crop` is the
-- part of an example inside its box, as a picture of its own.
CREATE TABLE marks (
    id INTEGER PRIMARY KEY,
    search TEXT NOT NULL REFERENCES searches ON DELETE CASCADE,
    picture INTEGER NOT NULL REFERENCES pictures,
    verdict TEXT NOT NULL CHECK (verdict IN ('example', 'yes', 'no', 'skip', 'cleared')),
    box TEXT,
    crop INTEGER REFERENCES pictures
);
CREATE INDEX marks_by_search ON marks (search);
CREATE INDEX marks_by_picture ON marks (picture);
CREATE INDEX marks_by_crop ON marks (crop) WHERE crop IS NOT NULL;

CREATE TABLE asked (
    search TEXT NOT NULL REFERENCES searches ON DELETE CASCADE,
    picture INTEGER NOT NULL,
    PRIMARY KEY (search, picture)
) WITHOUT ROWID;

CREATE TABLE labels (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE);

-- A log, like `marks`.
CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label INTEGER NOT NULL REFERENCES labels ON DELETE CASCADE,
    picture INTEGER NOT NULL REFERENCES pictures,
    verdict TEXT NOT NULL CHECK (verdict IN ('yes', 'no', 'skip', 'cleared')),
    box TEXT
);
CREATE INDEX answers_by_label ON answers (label);
CREATE INDEX answers_by_picture ON answers (picture);
