"""The file in which a labelling project is kept."""
