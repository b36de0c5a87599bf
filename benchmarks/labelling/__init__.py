"""The labelling loop, with the true labels standing in for a person."""
