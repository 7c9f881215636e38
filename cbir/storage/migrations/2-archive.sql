-- A video has a row for each frame that is kept: `frame` counts them from 0, and `time` is in seconds. Its
-- rows are alike in all else, and come and go together.
CREATE TABLE framed (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    ctime_ns INTEGER NOT NULL DEFAULT 0,
    content BLOB,
    picture INTEGER REFERENCES pictures,
    reason TEXT,
    present INTEGER NOT NULL DEFAULT 1,
    gone_at REAL,
    frame INTEGER NOT NULL DEFAULT 0,
    time REAL,
    UNIQUE (path, frame)
);
INSERT INTO framed SELECT id, path, size, mtime_ns, ctime_ns, content, picture, reason, present, gone_at, 0, NULL FROM files;
DROP VIEW searchable;
DROP TABLE files;
ALTER TABLE framed RENAME TO files;
CREATE INDEX files_by_picture ON files (picture, present, frame);
CREATE INDEX files_by_content ON files (size, content) WHERE picture IS NOT NULL;
CREATE INDEX files_skipped ON files (path) WHERE reason IS NOT NULL;
CREATE INDEX files_gone ON files (gone_at) WHERE gone_at IS NOT NULL;
CREATE VIEW searchable AS SELECT id, path, picture, frame, time FROM files WHERE present AND picture IS NOT NULL;

-- What is known of each searchable file. `name` is the last part of its path, folded. No position is kept.
CREATE TABLE facts (
    id INTEGER PRIMARY KEY,
    file BLOB NOT NULL UNIQUE,
    name TEXT NOT NULL,
    taken TEXT,
    rating INTEGER,
    caption TEXT
);
CREATE INDEX facts_by_time ON facts (taken, file);

-- `field` is kind, camera, keyword, or a level of place. `key` is what is compared of `value`.
CREATE TABLE tags (
    fact INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    field TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (fact, field, key)
);
CREATE INDEX tags_by_key ON tags (field, key, fact);

-- The searchable files whose facts are still to be read, or may have changed.
CREATE TABLE unread (file BLOB PRIMARY KEY) WITHOUT ROWID;
INSERT INTO unread SELECT path FROM searchable;
CREATE TRIGGER facts_wanted AFTER INSERT ON files WHEN new.present AND new.picture IS NOT NULL BEGIN
    INSERT INTO unread VALUES (new.path) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER facts_changed AFTER UPDATE OF present ON files WHEN new.present AND new.picture IS NOT NULL BEGIN
    INSERT INTO unread VALUES (new.path) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER facts_hidden AFTER UPDATE OF present ON files WHEN NOT new.present BEGIN
    DELETE FROM facts WHERE file = old.path;
    DELETE FROM unread WHERE file = old.path;
END;
CREATE TRIGGER facts_deleted AFTER DELETE ON files BEGIN
    DELETE FROM facts WHERE file = old.path;
    DELETE FROM unread WHERE file = old.path;
END;
