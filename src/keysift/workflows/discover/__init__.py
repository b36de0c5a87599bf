"""Propose categories for texts that have no labels."""
