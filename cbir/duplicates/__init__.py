"""Finds the files that are copies or edits of one another."""
