-- Unmarked pictures that score above `line` are the search's matches; or, if `top` is set, so many in all.
ALTER TABLE searches ADD COLUMN line REAL NOT NULL DEFAULT 0;
ALTER TABLE searches ADD COLUMN top INTEGER;
