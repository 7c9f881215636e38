-- A full-text index of each file's caption and keywords. Its rowid is the id in `facts`.
CREATE VIRTUAL TABLE captions USING fts5 (caption, keywords, tokenize = 'porter unicode61 remove_diacritics 2');
-- Without this, the words of a deleted row would stay in the index until it was next merged.
INSERT INTO captions (captions, rank) VALUES ('secure-delete', 1);
INSERT INTO captions (rowid, caption, keywords)
SELECT * FROM (
    SELECT id, caption, (SELECT group_concat(value, ', ') FROM tags WHERE fact = id AND field = 'keyword') AS keywords
    FROM facts
) WHERE coalesce(caption, keywords) IS NOT NULL;
CREATE TRIGGER captions_deleted AFTER DELETE ON facts BEGIN
    DELETE FROM captions WHERE rowid = old.id;
END;
