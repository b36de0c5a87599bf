"""Reproduce the two papers' tables."""
