"""Pixels to bags."""
