-- These files are read again by the next run, and keep their marks. Format 2 left transparency, layers and spare
-- bands out of some digests, called some videos damaged, and took others for the clips of live photos. Only
-- large JPEG files and the videos that were indexed are sure to come out the same.
UPDATE files SET outdated = 1
WHERE time IS NULL AND (
    picture IS NULL
    OR NOT (lower(CAST(substr(path, -5) AS TEXT)) LIKE '%.jpg' OR lower(CAST(substr(path, -5) AS TEXT)) = '.jpeg')
    OR EXISTS (
        SELECT 1 FROM identities JOIN pictures ON pictures.id = identities.picture
        WHERE identities.picture = files.picture AND look = digest
    )
);

-- With this, looking up a file's bytes takes no longer when there are many copies of it.
DROP INDEX files_by_content;
CREATE INDEX files_by_content ON files (size, frame, content, outdated) WHERE picture IS NOT NULL;

CREATE INDEX directories_by_inode ON directories (inode);
