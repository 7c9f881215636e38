-- Counts that triggers keep, so that reading one takes no scan.

-- The searchable files in each directory. Its path ends in a separator, of either system's kind.
CREATE TABLE directory_totals (path BLOB PRIMARY KEY, files INTEGER NOT NULL) WITHOUT ROWID;
-- Those taken in each month, or year, or '' if that is unknown.
CREATE TABLE month_totals (month TEXT PRIMARY KEY, files INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO meta SELECT 'pictures', count(DISTINCT picture) FROM searchable;

-- The searchable pictures that the detail pass has yet to look at.
CREATE TABLE undetailed (digest TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO undetailed SELECT DISTINCT digest FROM searchable JOIN pictures ON pictures.id = picture;
CREATE INDEX things_unread ON things (picture) WHERE length(records) = 0;

-- These two views hold nothing. A row put into one says that a file, or a picture, came (1) or went (-1).
CREATE VIEW file_change (path, change) AS SELECT NULL, NULL WHERE 0;
CREATE TRIGGER file_counted INSTEAD OF INSERT ON file_change BEGIN
    INSERT INTO directory_totals VALUES (
        (
            WITH RECURSIVE cut (size) AS (
                SELECT length(new.path) UNION ALL
                SELECT size - 1 FROM cut WHERE size > 0 AND substr(new.path, size, 1) NOT IN (x'2f', x'5c')
            ) SELECT substr(new.path, 1, min(size)) FROM cut
        ),
        new.change
    ) ON CONFLICT DO UPDATE SET files = files + new.change;
END;
CREATE TRIGGER directory_emptied AFTER UPDATE ON directory_totals WHEN new.files = 0 BEGIN
    DELETE FROM directory_totals WHERE path = new.path;
END;
INSERT INTO file_change SELECT path, 1 FROM searchable;

CREATE VIEW picture_change (picture, change) AS SELECT NULL, NULL WHERE 0;
CREATE TRIGGER picture_counted INSTEAD OF INSERT ON picture_change
WHEN (SELECT count(*) FROM (SELECT 1 FROM searchable WHERE picture = new.picture LIMIT 2)) = (new.change > 0)
BEGIN
    UPDATE meta SET value = value + new.change WHERE key = 'pictures';
    DELETE FROM undetailed WHERE digest = (SELECT digest FROM pictures WHERE id = new.picture);
    INSERT INTO undetailed SELECT digest FROM pictures
    WHERE id = new.picture AND new.change > 0 AND NOT EXISTS (SELECT 1 FROM things WHERE picture = new.picture);
END;

CREATE TRIGGER totals_added AFTER INSERT ON files WHEN new.present AND new.picture IS NOT NULL BEGIN
    INSERT INTO file_change SELECT new.path, 1 WHERE new.frame = 0;
    INSERT INTO picture_change VALUES (new.picture, 1);
END;
CREATE TRIGGER totals_deleted AFTER DELETE ON files WHEN old.present AND old.picture IS NOT NULL BEGIN
    INSERT INTO file_change SELECT old.path, -1 WHERE old.frame = 0;
    INSERT INTO picture_change VALUES (old.picture, -1);
END;
CREATE TRIGGER totals_changed AFTER UPDATE OF present, picture ON files
WHEN iif(old.present, old.picture, NULL) IS NOT iif(new.present, new.picture, NULL) BEGIN
    INSERT INTO file_change SELECT old.path, -1 WHERE old.present AND old.picture AND old.frame = 0;
    INSERT INTO file_change SELECT new.path, 1 WHERE new.present AND new.picture AND new.frame = 0;
    INSERT INTO picture_change SELECT old.picture, -1 WHERE old.present AND old.picture;
    INSERT INTO picture_change SELECT new.picture, 1 WHERE new.present AND new.picture;
END;

CREATE TRIGGER digest_changed AFTER UPDATE OF digest ON pictures BEGIN
    UPDATE undetailed SET digest = new.digest WHERE digest = old.digest;
END;
CREATE TRIGGER things_added AFTER INSERT ON things BEGIN
    DELETE FROM undetailed WHERE digest = (SELECT digest FROM pictures WHERE id = new.picture);
END;
CREATE TRIGGER things_deleted AFTER DELETE ON things BEGIN
    INSERT INTO undetailed SELECT digest FROM pictures
    WHERE id = old.picture AND EXISTS (SELECT 1 FROM searchable WHERE picture = old.picture);
END;

CREATE TRIGGER month_added AFTER INSERT ON facts BEGIN
    INSERT INTO month_totals VALUES (coalesce(substr(new.taken, 1, 7), ''), 1)
    ON CONFLICT DO UPDATE SET files = files + 1;
END;
CREATE TRIGGER month_deleted AFTER DELETE ON facts BEGIN
    UPDATE month_totals SET files = files - 1 WHERE month = coalesce(substr(old.taken, 1, 7), '');
    DELETE FROM month_totals WHERE month = coalesce(substr(old.taken, 1, 7), '') AND files = 0;
END;
