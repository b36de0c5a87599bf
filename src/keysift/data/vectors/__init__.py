"""Word vectors and the sentence encoder."""
