"""What a person means: the answers, the model fitted to them, its questions and its boxes."""
