"""Help with labelling: which rows to label next, and which keywords to add."""
