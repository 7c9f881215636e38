"""The files that other tools read and write. Nothing here knows of a collection."""
