-- A yes is `complete` when its boxes are all that the picture has of the label.
ALTER TABLE marks ADD COLUMN complete INTEGER NOT NULL DEFAULT 0;

-- Every click asks for the labels' last step, and an import may have brought a million rows.
DROP INDEX marks_by_label;
CREATE INDEX marks_by_label ON marks (label, undone, step) WHERE label IS NOT NULL;
