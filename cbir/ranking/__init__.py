"""A concept applied to the pictures in a scope: what searches and labels share."""
