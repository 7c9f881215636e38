"""Many concepts at once, taught by answers."""
