-- A concept is what a person means. A label has a `label`, and a search has a public `key` and, once it is
-- saved, a `name`. `words` are what the learner reads, and `scope` is a Scope as a JSON object. Pictures
-- that score above `line` are its matches; or, if `top` is set, so many in all. Ids are never reused.
CREATE TABLE concepts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT UNIQUE,
    label TEXT UNIQUE,
    name TEXT,
    words TEXT,
    emphasis TEXT NOT NULL DEFAULT 'subject',
    scope TEXT NOT NULL DEFAULT '{}',
    line REAL NOT NULL DEFAULT 0,
    top INTEGER,
    used REAL NOT NULL DEFAULT 0,
    CHECK ((key IS NULL) != (label IS NULL))
);
INSERT INTO concepts (id, label, words) SELECT id, name, name FROM labels;
INSERT INTO concepts (key, name, words, emphasis, scope, line, top, used)
    SELECT id, name, text, emphasis, scope, line, top, used FROM searches ORDER BY rowid;

-- This is the log of answers. Of a picture's rows that are not `undone`, the latest holds all that is known.
-- `boxes` are instances and `refused` are not; both are JSON lists. A yes is `complete` when its boxes are
-- all there are. The verdict 'open' says nothing of the picture, and an `unsure` no may have been about a
-- box. `crop` is the part of an example inside its box, as a picture of its own. Rows with one `step` are
-- undone together, and `action` may name them.
CREATE TABLE log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    concept INTEGER NOT NULL REFERENCES concepts ON DELETE CASCADE,
    picture INTEGER NOT NULL REFERENCES pictures,
    verdict TEXT NOT NULL CHECK (verdict IN ('example', 'yes', 'no', 'open', 'skip', 'cleared')),
    boxes TEXT NOT NULL DEFAULT '[]',
    crop INTEGER REFERENCES pictures,
    complete INTEGER NOT NULL DEFAULT 0,
    refused TEXT NOT NULL DEFAULT '[]',
    unsure INTEGER NOT NULL DEFAULT 0,
    step INTEGER NOT NULL,
    action TEXT,
    undone INTEGER NOT NULL DEFAULT 0
);
INSERT INTO log (id, concept, picture, verdict, boxes, crop, complete, step, action, undone)
    SELECT id, coalesce(label, (SELECT id FROM concepts WHERE key = search)),
        picture, verdict, boxes, crop, complete, step, action, undone
    FROM marks;
UPDATE log SET verdict = 'open', refused = boxes, boxes = '[]' WHERE verdict = 'no' AND boxes != '[]';

-- The page used to show a box and store a no to its picture. Only these two actions never showed one.
UPDATE log SET unsure = 1
WHERE verdict = 'no' AND coalesce(action, '') NOT GLOB 'Importing *' AND action IS NOT 'Marking as complete';

CREATE TABLE questions (
    concept INTEGER NOT NULL REFERENCES concepts ON DELETE CASCADE,
    picture INTEGER NOT NULL,
    PRIMARY KEY (concept, picture)
) WITHOUT ROWID;
INSERT INTO questions SELECT id, picture FROM asked JOIN concepts ON key = search;

DROP TABLE marks;
DROP TABLE asked;
DROP TABLE searches;
DROP TABLE labels;
ALTER TABLE log RENAME TO marks;
ALTER TABLE questions RENAME TO asked;
CREATE INDEX marks_by_concept ON marks (concept, undone, step);
CREATE INDEX marks_by_picture ON marks (picture);
CREATE INDEX marks_by_crop ON marks (crop) WHERE crop IS NOT NULL;

-- A skip no longer erases a yes or a no, so those that did are dropped.
DELETE FROM marks WHERE id IN (
    SELECT id FROM marks AS skip WHERE verdict = 'skip' AND (
        SELECT verdict FROM marks INDEXED BY marks_by_picture
        WHERE picture = skip.picture AND concept = skip.concept AND id < skip.id AND undone <= skip.undone
            AND verdict != 'skip'
        ORDER BY id DESC LIMIT 1
    ) IN ('example', 'yes', 'no', 'open')
);

-- Asking about an outside picture used to store it, although nothing was said of it.
DELETE FROM pictures WHERE id IN (SELECT picture FROM originals)
    AND NOT EXISTS (SELECT 1 FROM files WHERE picture = pictures.id)
    AND NOT EXISTS (SELECT 1 FROM marks WHERE picture = pictures.id)
    AND NOT EXISTS (SELECT 1 FROM marks WHERE crop = pictures.id);
