"""Makes sample_images/."""
