-- One log for the marks of searches and the answers to labels. Of a picture's rows that are not
-- `undone`, the latest holds. Rows with one `step` are undone together, and `action` may name them.
-- `boxes` is a JSON list. `crop` is the part of an example inside its box, as a picture of its own.
CREATE TABLE log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    search TEXT REFERENCES searches ON DELETE CASCADE,
    label INTEGER REFERENCES labels ON DELETE CASCADE,
    picture INTEGER NOT NULL REFERENCES pictures,
    verdict TEXT NOT NULL CHECK (verdict IN ('example', 'yes', 'no', 'skip', 'cleared')),
    boxes TEXT NOT NULL DEFAULT '[]',
    crop INTEGER REFERENCES pictures,
    step INTEGER NOT NULL,
    action TEXT,
    undone INTEGER NOT NULL DEFAULT 0,
    CHECK ((search IS NULL) != (label IS NULL))
);
INSERT INTO log (search, picture, verdict, boxes, crop, step)
    SELECT search, picture, verdict, '[' || coalesce(box, '') || ']', crop, 0 FROM marks ORDER BY id;

-- Labels whose names differ only in case or Unicode form become the oldest of them.
CREATE TEMP TABLE merged AS SELECT id, min(id) OVER (PARTITION BY folded(name)) AS oldest FROM labels;
INSERT INTO log (label, picture, verdict, boxes, step)
    SELECT oldest, picture, verdict, '[' || coalesce(box, '') || ']', 0
    FROM answers JOIN merged ON merged.id = label ORDER BY answers.id;
UPDATE log SET step = id;
DROP TABLE marks;
DROP TABLE answers;
DELETE FROM labels WHERE id NOT IN (SELECT oldest FROM merged);
DROP TABLE merged;

ALTER TABLE log RENAME TO marks;
CREATE INDEX marks_by_search ON marks (search, undone) WHERE search IS NOT NULL;
CREATE INDEX marks_by_label ON marks (label, undone) WHERE label IS NOT NULL;
CREATE INDEX marks_by_picture ON marks (picture);
CREATE INDEX marks_by_crop ON marks (crop) WHERE crop IS NOT NULL;

-- The search's Scope, as a JSON object.
ALTER TABLE searches ADD COLUMN scope TEXT NOT NULL DEFAULT '{}';
