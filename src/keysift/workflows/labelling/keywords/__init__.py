"""Propose more keywords for the labels."""
