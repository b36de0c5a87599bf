"""Train sift. `steps.py` runs the rest."""
