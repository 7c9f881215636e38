"""What a file and its sidecars say of a picture: when, where, with what, and in which words."""
