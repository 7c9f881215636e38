"""Turns pixels into bags, and holds their stored records and their feature spaces."""
