-- A yes is `complete` when its boxes are all that the picture has of the label.
ALTER TABLE marks ADD COLUMN complete INTEGER NOT NULL DEFAULT 0;
