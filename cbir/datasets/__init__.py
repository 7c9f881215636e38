"""Reads and writes annotation formats, and turns answers into data sets and back."""
