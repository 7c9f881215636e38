-- The next file merges the labels whose names differ only in case or Unicode form. An answer that was
-- withdrawn from one of them must not hide a yes or a no that stands in another.
CREATE TEMP TABLE standing AS
    SELECT label, picture, verdict, folded(name) AS name FROM answers JOIN labels ON labels.id = label
    WHERE answers.id IN (SELECT max(id) FROM answers GROUP BY label, picture);
DELETE FROM answers WHERE (label, picture) IN (
    SELECT withdrawn.label, picture FROM standing AS withdrawn JOIN standing AS kept USING (name, picture)
    WHERE withdrawn.verdict IN ('skip', 'cleared') AND kept.verdict IN ('yes', 'no')
);
DROP TABLE standing;
