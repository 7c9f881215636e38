-- `taken_from` names the source of `taken`, and `is_utc` says that nothing told its time zone. A `migrated` row was
-- read under format 2. It serves until the next indexing run reads the file's metadata again.
ALTER TABLE facts ADD COLUMN taken_from TEXT;
ALTER TABLE facts ADD COLUMN is_utc INTEGER NOT NULL DEFAULT 0;
ALTER TABLE facts ADD COLUMN migrated INTEGER NOT NULL DEFAULT 0;
UPDATE facts SET migrated = 1;
INSERT OR IGNORE INTO unread SELECT path FROM searchable;

-- Each place that a file is from. `within` lists the wider places in JSON, and so tells namesakes apart.
CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    level TEXT NOT NULL,
    name TEXT NOT NULL,
    within TEXT NOT NULL,
    famous INTEGER NOT NULL DEFAULT 0,
    UNIQUE (level, name, within)
);
-- These are a place's names, and the names of the wider places that may follow them, which are qualifiers.
CREATE TABLE place_names (
    key TEXT NOT NULL,
    is_qualifier INTEGER NOT NULL,
    place INTEGER NOT NULL REFERENCES places ON DELETE CASCADE,
    PRIMARY KEY (key, is_qualifier, place)
) WITHOUT ROWID;
CREATE INDEX place_names_by_place ON place_names (place);
ALTER TABLE tags ADD COLUMN place INTEGER REFERENCES places;
CREATE INDEX tags_by_place ON tags (place, fact) WHERE place IS NOT NULL;
CREATE TRIGGER places_unused AFTER DELETE ON tags WHEN old.place IS NOT NULL BEGIN
    DELETE FROM places WHERE id = old.place AND NOT EXISTS (SELECT 1 FROM tags WHERE place = old.place);
END;

INSERT INTO places (level, name, within)
SELECT DISTINCT field, value, '' FROM tags WHERE field IN ('spot', 'town', 'region', 'country');
UPDATE OR IGNORE tags SET
    place = (SELECT id FROM places WHERE level = field AND name = value),
    key = trim(replace(replace(replace(replace(key, '.', ''), '-', ' '), ',', ' '), '  ', ' '))
WHERE field IN ('spot', 'town', 'region', 'country');
INSERT INTO place_names SELECT DISTINCT key, 0, place FROM tags WHERE place IS NOT NULL;
