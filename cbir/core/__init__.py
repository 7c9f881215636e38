"""Small values and plumbing that every other package shares."""
