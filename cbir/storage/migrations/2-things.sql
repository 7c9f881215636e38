-- What the detail pass found in a picture: packed records, or none if it could not be read. Ids are never
-- reused, so readers can tell what is new. `meta.things` names the models that made them all.
CREATE TABLE things (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    picture INTEGER NOT NULL UNIQUE REFERENCES pictures ON DELETE CASCADE,
    records BLOB NOT NULL
);

-- Such records for what a person pointed at: a box, or with '[]' an example that has no things yet.
CREATE TABLE pointed (
    picture INTEGER NOT NULL REFERENCES pictures ON DELETE CASCADE,
    boxes TEXT NOT NULL,
    records BLOB NOT NULL,
    UNIQUE (picture, boxes)
);
