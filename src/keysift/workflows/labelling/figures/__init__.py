"""Accuracy, counts and when to stop, from the texts that were drawn at random."""
