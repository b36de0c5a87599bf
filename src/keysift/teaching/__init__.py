"""Learning from label names, keywords and unlabelled texts."""
