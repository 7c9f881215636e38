-- The feature spaces of a small collection, as .npz, kept so that a command need not fit them again.
-- `stamp` hashes all that one depends on.
CREATE TABLE spaces (kind TEXT PRIMARY KEY, stamp BLOB NOT NULL, arrays BLOB NOT NULL);
