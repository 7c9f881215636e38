"""One concept, taught by marks."""
